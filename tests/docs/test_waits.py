"""What `help` says about waiting for the GPU is what the calls do."""

import contextlib
from collections import defaultdict
from fnmatch import fnmatchcase

import pytest

import xp_cuda as xp
from docs.reference.names import members, synonyms
from docs.reference.texts import is_function, wait_of, written_waits
from tests.differential.case import Case, all_cases
from tests.differential.running import inputs_for
from tests.docs.calls import NOT_WAITING, ON_A_GPU, WAITING
from tests.docs.waiting import calls_in, counting_waits, driver_waits
from xp_cuda._engine import SETTINGS

# The simulator has no graphs or managed memory, and loads no raw kernel. `profile` and
# `stand_in_for_cupy` have tests of their own.
NOT_RUN = {
    "profile",
    *("cuda.malloc_managed", "stand_in_for_cupy"),
    *("RawKernel.compile", "RawModule.compile", "RawModule.get_function", "RawModule.get_global"),
    *("cuda.capture", "cuda.Graph.launch", "cuda.Stream.begin_capture", "cuda.Stream.end_capture"),
    *[member.path for member in members() if member.module == "distributed"],  # nor has it NCCL
}


def last_call(source, waits):
    case = Case(source)
    return calls_in(case, *next(inputs_for(case)), waits)[-1]


def first_names():
    return [group[0] for group in synonyms().values() if not group[0].is_attribute]


@pytest.fixture(scope="module")
def calls_by_name():
    found = defaultdict(list)
    with pytest.MonkeyPatch.context() as patch, counting_waits(patch) as waits:
        patch.setattr(SETTINGS, "tape", False)  # with which the host keeps values that it has read
        for case in all_cases():
            for inputs in inputs_for(case):
                with contextlib.suppress(Exception):  # the table's own tests judge the errors
                    for call in calls_in(case, *inputs, waits):
                        found[call.path].append(call)
        for source in WAITING + NOT_WAITING:
            call = last_call(source, waits)
            found[call.path].append(call)
    return found


@pytest.mark.tape(False)
def test_the_conditions_that_make_a_call_wait(monkeypatch):
    with counting_waits(monkeypatch) as waits:
        assert [source for source in WAITING if not last_call(source, waits).waited] == []
        assert [source for source in NOT_WAITING if last_call(source, waits).waited] == []


def test_what_is_said_not_to_wait_never_does(calls_by_name):
    quiet = [member.path for member in first_names() if not wait_of(member)]
    assert {x.path: x.source for path in quiet for x in calls_by_name[path] if x.waited} == {}


def test_what_is_said_to_wait_always_does(calls_by_name):
    always = [member.path for member in first_names() if (wait := wait_of(member)) and wait.always]
    calls = [x for path in always for x in calls_by_name[path]]
    calls = [x for x in calls if not x.inputs.startswith(("empty", "0-d"))]
    assert {x.path: (x.source, x.inputs) for x in calls if not x.waited} == {}


def test_each_statement_has_its_evidence(calls_by_name):
    """Add what is missing to calls.py: for a wait with a condition, a call on each side of it."""
    lacking = []
    for member in first_names():
        wait, path = wait_of(member), member.path
        seen = {call.waited for call in calls_by_name[path]}
        seen |= {waits for name, _, waits in ON_A_GPU if name == path}
        wanted = {True} if wait and wait.always else {True, False} if wait else {False}
        if wait and "to make a plan" in wait.reason:
            wanted = {True}  # only cuFFT has plans to use again
        if (wait or is_function(member)) and path not in NOT_RUN and not wanted <= seen:
            lacking.append(path)
    assert lacking == []


def test_every_key_names_something():
    paths = [member.path for member in members()]
    assert [key for key, _ in written_waits() if not any(fnmatchcase(x, key) for x in paths)] == []


@pytest.mark.kernels
@pytest.mark.tape(False)
@pytest.mark.parametrize(("path", "source", "expected"), ON_A_GPU)
def test_calls_that_need_a_gpu(path, source, expected, monkeypatch):
    call = last_call(source, driver_waits(monkeypatch))
    assert (call.path, call.waited) == (path, expected)


@pytest.mark.kernels
def test_a_profile_waits_when_it_ends(monkeypatch):
    a = xp.asarray([1.0, 2.0])
    waits = driver_waits(monkeypatch)
    with xp.profile():
        a.sum()
        assert not waits
    assert waits


@pytest.mark.kernels
@pytest.mark.tape(False)
@pytest.mark.parametrize(
    "source",
    [
        *("a.sum()", "a.cumsum()", "np.sort(a)", "np.median(np.ones(40_000))", "a.take(i)"),
        *("np.flatnonzero(a)", "np.matmul(i[:, None], i[None])", "a.item(0)", "a.get()"),
        *("np.linalg.inv(a[:, :3])", "np.linalg.det(a[:, :3])", "np.array([1.0] * 8192)"),
        *("np.linalg.qr(a)", "np.linalg.svd(np.stack([a, a]))"),
        *("np.array([1.0] * 8193)", "np.sparse.csr_array(a).dot(b.T)"),
    ],
)
def test_a_gpu_waits_where_the_cpu_device_is_taken_to(source, monkeypatch):
    with counting_waits(monkeypatch) as waits:
        expected = last_call(source, waits).waited
    assert last_call(source, driver_waits(monkeypatch)).waited == expected
