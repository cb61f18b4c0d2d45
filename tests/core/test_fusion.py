"""Deferral: what it fuses, and that it never shows in the values."""

import threading

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, assert_same, kernels_run_by, run_python, sample
from xp_cuda._core.device import backend_for
from xp_cuda._engine import SETTINGS


@pytest.fixture
def a():
    return xp.asarray(sample(1000, "float32"))


@pytest.fixture
def b():
    return xp.asarray(sample(1000, "float32", 1))


def test_a_chain_is_one_kernel_and_allocates_only_its_result(a, b):
    xp.synchronize()
    before = xp.counters()
    result = xp.sqrt(a * a + b * b) * 2.0 + xp.exp(-a)
    assert xp.counters() == before
    xp.evaluate(result)
    assert xp.counters().kernels == before.kernels + 1
    assert xp.counters().bytes_in_use == before.bytes_in_use + result.nbytes


def test_consumers_fuse_with_their_input(a, b):
    assert kernels_run_by(lambda: xp.sum((a - b) ** 2)) == 1
    assert kernels_run_by(lambda: xp.cumsum(a * b + 1)) == 1
    assert kernels_run_by(lambda: xp.argmax((a[:, None] - b[:4]) ** 2, axis=1)) == 1
    assert kernels_run_by(lambda: xp.add(a * a, b / 2, out=b)) == 1
    assert kernels_run_by(lambda: a.__iadd__(b * a)) == 1
    assert kernels_run_by(lambda: a.__iadd__(xp.roll(a, 1) - xp.roll(a, -1))) == 1
    assert kernels_run_by(lambda: a.__setitem__(slice(500), a[500:] * 2 + b[:500])) == 1
    assert kernels_run_by(lambda: a.__setitem__(a > 0, 0)) == 1


def test_arrays_evaluated_together_share_a_kernel(a, b):
    def both():
        shared = xp.exp(a) + b
        xp.evaluate(shared * 2, shared - 1)

    assert kernels_run_by(both) == 1


def test_synchronize_launches_everything(a):
    held, viewed = a + 1, (a + 2)[1:]
    xp.synchronize()
    assert kernels_run_by(lambda: (held.get(), viewed.get())) == 0


def test_a_second_call_compiles_nothing(a):
    def run(x, scale):
        return float(xp.sum(xp.tanh(x) * scale))

    run(a, 2.0)
    before = xp.counters().compiles
    run(a[:700], 3.0)
    assert xp.counters().compiles == before


def test_errors_are_raised_at_the_call(a):
    with pytest.raises(ValueError, match="broadcast"):
        (a + 1) + a[:3]
    with pytest.raises(TypeError):
        (a + 1) & a


HAZARDS = [
    "b = a + 1; a[::2] = 0",
    "b = a[::-1] * 2; a += 1",
    "b = a * 2; v = a[2:]; v[...] = 7",
    "b = a + 1; c = b * 2; b[0] = 9; b = c",
    "b = a + 1; b += b * b",
    "b = a + 1; b[::-1] += b",
    "b = a.copy(); a[a > 0] = 5",
    "b = a[[1, 2, 2]]; a[[2, 1]] = a[:2]",
    "i = np.asarray([3, 1]); b = a[i]; i[0] = 0",
    "b = np.asarray([2, 0, 1]); b[...] = b[b]",
    "b = np.asarray([2, 0, 1]); b[b] = b[::-1]",
    "t = a[4:] * 2; u = t + 1; a[4:] = u; a[5] = 0; b = [t, u]",
    "t = a[4:] * 2; v = t[::-1]; b = t - 1; a[4:] = t + 1; b = [b, v]",
    "t = a[4:] + a[:-4]; b = a[4:] * 3; a[4:] = t",
    "b = a[3]; a[3] += 1; a[3] *= b; a[3] -= b",
    "m = a.reshape(4, 4); b = m[1] * m; m[1] = m[1] - 1",
    "m = a.reshape(4, 4); b = m[:, 1:].T * 2; m[:, 1:].T[...] = b + 1",
    "m = a.reshape(4, 4); b = m[:, 1] + 1; m[:, 0] = 0; m[2] = 5",
    "b = a[::2] + 1; a.view('float32')[1::4] = 0",
    "b = np.roll(a, 3); a[0] = 0; a[2:] = np.roll(a[2:], 1); a += np.roll(a, -1)",
    "b = a[3] * a[4]; a[3] = b; a[3] = 0; a[4] += b",
    "b = a[:4] * 2; a[:4] = b; c = b + 1; a[:4] = c; a[1] = 7; b[0] = 5; b = [b, c]",
    "b = a[2] * a[2]; v = b[...]; a[2] = b; a[2] *= a[2]; b = v",
    "b = a[:1] * 2; a[:1] = b[0]; a[:4] = b; a[0] = 1",
    "a[1:] = a[:-1]",
    "a[:-1] += a[1:] * a[:-1]",
    "a[...] = a[::-1]",
    "m = a.reshape(4, 4); m += m.T",
    "m = a.reshape(4, 4); m -= m[0]",
    "m = a.reshape(4, 4); b = m + 0; m @= m",
    "a[0], a[5] = a[5], a[0]",
    "b = a[3]; a *= 2",
    "a /= a[0]",
    "np.add(a[:-1], 1, out=a[1:], where=a[1:] > 0)",
    "b = a + 0; np.cumsum(a[::-1], out=a)",
    "b = [a[k:] + k for k in range(12)]; a[-1] = 0",
    "z = a.view('complex128'); b = z * 2; z.imag = z.real[::-1]",
    "b = np.zeros(3); c = b + 1; b[1] = 4; b = [b, c]",
]


@pytest.mark.parametrize("smallest_moved", [SETTINGS.smallest_moved, 0])
@pytest.mark.parametrize("source", HAZARDS)
def test_writes_do_not_reach_earlier_results(source, smallest_moved, monkeypatch):
    monkeypatch.setattr(SETTINGS, "smallest_moved", smallest_moved)

    def program(np, a):
        names = {"np": np, "a": a}
        exec(source, names)
        return names.get("b")

    agree(program, sample(16, "int8") + 0.5)


def test_a_long_unread_loop_runs_in_flat_memory_with_few_kernels():
    x, expected = xp.ones(1000), np.ones(1000)
    xp.synchronize()
    before, peak = xp.counters(), 0
    for k in range(100_000):
        x, expected = x * 0.5 + k, expected * 0.5 + k
        if k % 97 == 0:
            peak = max(peak, xp.counters().bytes_in_use)
    assert_same(x, expected)
    assert peak <= before.bytes_in_use + 2 * x.nbytes
    assert xp.counters().compiles - before.compiles < 10


@pytest.mark.kernels
@pytest.mark.parametrize("watched", [False, True])
def test_coupled_loops_settle_into_a_few_kernels(watched):
    def program(np, x, v):
        for _ in range(400):
            x, v = x + v * 0.01, v - x * 0.01
            if watched:
                np.max(x * x + v * v)
        return x, v

    before = xp.counters().compiles
    agree(program, sample(100), sample(100, seed=1))
    assert xp.counters().compiles - before < 20


def test_small_pending_results_do_not_pin_large_inputs(monkeypatch):
    monkeypatch.setattr(SETTINGS, "sweep_interval", 1 << 20)
    monkeypatch.setattr(xp.empty(0)._storage.backend, "sweep_above", 0)
    before = xp.counters().bytes_in_use
    firsts = [xp.asarray(np.full(1 << 17, k))[0] for k in range(200)]
    assert xp.counters().bytes_in_use < 2 * before + (8 << 20)
    assert [int(x) for x in firsts] == list(range(200))


def test_fusion_can_be_switched_off():
    code = "from xp_cuda import *; x = asarray([1.0]); (x * 2 + 1 - x).get(); print(counters()[0])"
    assert run_python("-c", code, XP_CUDA_FUSION=0, XP_CUDA_TAPE=0).stdout == "3\n"
    assert run_python("-c", code, XP_CUDA_FUSION=None, XP_CUDA_TAPE=0).stdout == "1\n"


def test_threads_share_arrays(a):
    results = {}

    def work(k):
        for _ in range(30):
            results[k] = (shared * k + a).get()

    shared = a * 2
    threads = [threading.Thread(target=work, args=(k,)) for k in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for k in range(8):
        np.testing.assert_array_equal(results[k], a.get() * 2 * k + a.get())


def intrude(patch, action, launched):
    """Do something in the middle of the next launch: before the kernel starts, or just after."""
    backend = backend_for(None)
    owner, name = backend, "map"
    if backend.name != "cpu":
        owner, name = backend.runtime.kernels, "start_with_care"
        patch.setattr(backend.runtime.context, "debug", True)
    launch = getattr(owner, name)

    def intruding(*args):
        patch.undo()
        if launched:
            launch(*args)
        action()
        if not launched:
            launch(*args)

    patch.setattr(owner, name, intruding)


def test_an_element_keeps_its_value_while_another_thread_writes():
    def start_reading():
        reader.start()
        reader.join(0.1)  # it must wait for the write, or be looked after by it

    a, results = xp.asarray([1.0, 2.0]), []
    element = a[0]
    reader = threading.Thread(target=lambda: results.append(element + element))
    with pytest.MonkeyPatch.context() as patch:
        intrude(patch, start_reading, launched=False)
        a[0] = 5
    reader.join()
    assert float(results[0]) == 2


@pytest.mark.parametrize("launched", [False, True])
@pytest.mark.parametrize("value_is_only_reader", [False, True])
def test_an_interrupted_store_spares_earlier_results(launched, value_is_only_reader):
    def interrupt():
        raise KeyboardInterrupt

    m = xp.asarray(np.ones((2, 3)))
    saved, value = m[0].copy(), m[0] + 1
    if value_is_only_reader:
        xp.evaluate(saved)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        intrude(patch, interrupt, launched)
        m[0] = value
    assert_same([saved, value, m[0]], [np.full(3, x) for x in (1.0, 2.0, 1.0 + launched)])


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
@pytest.mark.parametrize(
    ("shape", "statement", "kernels"),
    [
        ((50,), "a[1:] = a[:-1]", 2),
        ((50,), "a[2:-1] += a[3:]", 3),
        ((30, 31), "t = a[2:, 1:-1] + a[1:-1, :-2]; a[1:-1, 1:-1] += t * 2", 3),
        ((30, 31), "a = a.T; t = a[1:] * 2; a[:-1] = t + a[:-1]", 3),
        ((20, 21, 22), "t = a[1:, 1:, 1:] - a[:-1, 1:, :-1]; a[:-1, :-1, 1:] = t", 5),
        ((30, 31), "t = a[1:] + 1; a[-2::-1] = t", 2),
    ],
)
def test_a_large_stencil_in_place_needs_no_temporary(shape, statement, kernels, dtype, monkeypatch):
    def program(np, a):
        names = {"np": np, "a": a}
        exec(statement, names)
        return names.get("t")

    monkeypatch.setattr(SETTINGS, "smallest_moved", 0)
    agree(program, sample(shape, "int8").astype(dtype))
    a = xp.asarray(np.ones(shape, dtype))
    assert kernels_run_by(lambda: program(xp, a) is None) == kernels


def test_a_median_does_not_pin_its_sorted_copy(a):
    xp.synchronize()
    before = xp.counters().bytes_in_use
    result = xp.median(a)
    assert xp.counters().bytes_in_use == before + result.nbytes
