"""Faults that need a process of their own."""

import textwrap

import pytest

from tests.oracle import run_python

pytestmark = pytest.mark.gpu


@pytest.fixture
def run(tmp_path):
    def run(code, **environment):
        script = tmp_path / "script.py"
        script.write_text("import numpy as np, threading, xp_cuda as xp\n" + textwrap.dedent(code))
        return run_python(script, **environment)

    return run


@pytest.mark.parametrize(
    "daemon_work", ["float((a @ a).sum())", "(a + 1).astype(next(dtypes)).sum()"]
)
def test_exit_is_clean(run, daemon_work, tmp_path):
    result = run(
        f"""
        import itertools, time
        a, stream = xp.ones((64, 64)), xp.cuda.Stream().use()
        with xp.cuda.capture() as graph:
            b = xp.fft.fft(a @ a)
        graph.launch()
        pinned = xp.cuda.empty_pinned(a.shape)
        a.get(stream, out=pinned)
        cycle = [a, b, b + 1, stream, stream.record(), graph, pinned, xp.linalg.inv(xp.eye(3))]
        cycle += [a.__dlpack__(), b.__dlpack__(max_version=(1, 0)), xp.empty(1 << 22), cycle]
        dtypes = itertools.cycle("bhilBHILefdFD")
        def work():
            with xp.cuda.Stream():
                while True:
                    {daemon_work}
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.3)
        print("done")
        """,
        XP_CUDA_CACHE_DIR=tmp_path / "cache",
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "done\n", "")


def test_sixteen_threads_share_inputs_and_compile_each_kernel_once(run, tmp_path):
    result = run(
        """
        from concurrent.futures import ThreadPoolExecutor
        host = np.arange(1 << 16)
        shared, barrier = xp.asarray(host), threading.Barrier(16)
        def work(k):
            with xp.cuda.Stream(non_blocking=True) if k % 2 else xp.cuda.Stream.null:
                barrier.wait(60)
                totals = {int(xp.sum(xp.cumsum(shared) - k)) for _ in range(20)}
                return totals == {(host.cumsum() - k).sum()}
        with ThreadPoolExecutor(16) as pool:
            print(all(pool.map(work, range(16))), xp.counters().compiles)
        """,
        XP_CUDA_CACHE_DIR=tmp_path / "cache",
        XP_CUDA_TIER="compiled",
    )
    entries = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert (result.stdout, result.stderr) == (f"True {len(entries)}\n", "")


def test_a_second_process_starts_with_the_kernels_that_the_first_earned(run, tmp_path):
    code = """
        a = xp.asarray(np.ones(1 << 20))
        xp.evaluate(xp.sin(a) * a)
        print(xp.wait_for_compiles(), xp.counters().compiles, xp.counters().interpreted)
    """
    options = {"XP_CUDA_CACHE_DIR": tmp_path / "cache", "XP_CUDA_TIER": "auto"}
    first, second = [run(code, **options).stdout for _ in range(2)]
    # Where the interpreter was not built with the package, it is compiled too, and too late.
    assert first in ("True 1 1\n", "True 2 0\n")
    assert second == "True 0 0\n"


def test_arrays_work_in_an_exit_handler(run):
    result = run(
        """
        import atexit
        atexit.register(lambda: print((a + 1).get().sum()))
        a = xp.ones(1 << 23, int)
        """
    )
    assert (result.stdout, result.stderr) == (f"{1 << 24}\n", "")


def test_spawned_children_work(run):
    result = run(
        """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        def double(a):
            return a * 2
        if __name__ == "__main__":
            a = xp.arange(3) + 1
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(pool.submit(double, a).result() + a)
        """
    )
    assert (result.stdout, result.stderr) == ("[3 6 9]\n", "")


CRASH = """
kept = [xp.fft.fft(xp.ones(8)), xp.empty(1 << 22), xp.cuda.Stream(), xp.cuda.Event()]
wild = xp.RawKernel('extern "C" __global__ void wild(int* p) { p[1LL << 45] = 1; }', "wild")
wild(1, 1, (kept[1],))
kept[0].get()
"""


def test_a_crashed_kernel_gives_one_clear_error(run):
    result = run(CRASH)
    assert result.returncode == 1 and result.stderr.count("Traceback") == 1
    assert "Exception ignored" not in result.stderr
    assert (
        "ContextLostError" in result.stderr and "context is lost" in result.stderr.splitlines()[-1]
    )


def test_debug_mode_names_the_kernel_and_the_line(run):
    last_line = run(CRASH, XP_CUDA_DEBUG=1).stderr.splitlines()[-1]
    assert "kernel 'wild'" in last_line and "script.py:5" in last_line


@pytest.mark.large
def test_a_million_mixed_operations_leave_memory_flat(run):
    result = run(
        """
        import resource
        pool, streams = xp.get_default_memory_pool(), [xp.cuda.Stream() for _ in range(2)]
        a, m = xp.ones(1000), xp.eye(8)
        def run(turns):  # of twenty operations each
            for k in range(turns):
                with streams[k % 2]:
                    n = 2 + k % 900
                    b = xp.sqrt(a[:n] * 2 + k) - a[-n:]
                    a[1:n] = b[1:] / b.max() * 0.5
                    c = (m @ m)[k % 8] + xp.zeros(8)
                    if k % 50 == 0:
                        float(b[b > 0].cumsum().sum() + c[0]), xp.cuda.Stream().record()
            xp.synchronize()
            host_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            return host_mib, pool.used_bytes(), pool.total_bytes()
        early, late = run(3600), run(54_000)
        print(late[0] - early[0] <= 8, late[1:] == early[1:], early, late)
        """
    )
    assert result.stdout.startswith("True True"), result


def test_a_launch_finds_its_context_whichever_is_current(run):
    result = run(
        """
        from cuda.bindings import driver
        a = xp.asarray([1.0, 2.0])
        for _ in range(3):
            xp.evaluate(a + a)
        parameters = (None,) if driver.CUDA_VERSION >= 13000 else ()
        other = driver.cuCtxCreate(*parameters, 0, driver.cuDeviceGet(0)[1])[1]
        for context in (other, driver.CUcontext(0)):
            driver.cuCtxSetCurrent(context)
            a += a
            print(a.tolist())
        """
    )
    assert result.stdout == "[2.0, 4.0]\n[4.0, 8.0]\n", result.stderr


def test_a_crash_ends_a_wait_for_the_tape(run):
    code = "a = xp.ones(3)\nfloat(a @ a)" + CRASH.replace("kept[0].get()", "float(a @ a)")
    assert "ContextLostError" in run(code).stderr.splitlines()[-1]


def test_a_forked_child_can_use_the_cpu_and_is_told_about_the_gpu(run):
    result = run(
        """
        import multiprocessing, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        def on_the_cpu(n):
            total = xp.arange(n, device="cpu").sum() + 1
            xp.synchronize()
            return int(total)
        def double(a):
            return float((a * 2).sum())
        a = xp.asarray([1.0, 2.0])
        a += 1
        pending = a * 2
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map_async(on_the_cpu, [4]).get(60))
            try:
                pool.map_async(double, [a]).get(60)
            except xp.cuda.CudaError as error:
                print("forked" in str(error), pending)
        """
    )
    assert (result.stdout, result.stderr) == ("[7]\nTrue [4. 6.]\n", "")
