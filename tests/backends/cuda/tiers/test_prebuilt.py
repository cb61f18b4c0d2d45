"""The kernels that are built with the package: they are found, and everyday calls need no other."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, run_python, sample
from xp_cuda._backends.cuda import prebuilding
from xp_cuda._backends.cuda.algorithms.join import join_source
from xp_cuda._backends.cuda.runtime import cache, compiler
from xp_cuda._backends.cuda.runtime.launches import Kernels


@pytest.mark.skipif(compiler.nvrtc_version() < (12, 8), reason="this NVRTC has no sm_120")
def test_what_is_built_is_found_on_later_gpus_of_its_generation(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PREBUILT", tmp_path / "prebuilt")
    monkeypatch.setenv("XP_CUDA_CACHE_DIR", str(tmp_path / "cache"))
    old, new = [compiler.Recipe(join_source, (size,)) for size in (2, 16)]
    prebuilding.build([old], ["sm_80"])
    prebuilding.build([new], ["sm_80", "sm_120"])

    def found(recipe):
        targets = "sm_75", "sm_80", "sm_89", "sm_90", "sm_121"
        return [x for x in targets if compiler.stored_cubin(recipe.source(), x, compiler.OPTIONS)]

    assert (found(old), found(new)) == ([], ["sm_80", "sm_89", "sm_121"])


def test_an_nvrtc_whose_math_is_unknown_uses_only_what_it_built():
    paths = [cache.prebuilt_path("", "sm_90", (13, minor)) for minor in (0, 5, 98, 99)]
    assert paths[0] == paths[1] and len(set(paths)) == 3


def test_the_build_needs_only_what_its_environment_has():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['nvmath', 'cuda.core', 'platformdirs']));"
        "from xp_cuda._backends.cuda import prebuilding;"
        "print(all(recipe.source() for recipe in prebuilding.recipes()))"
    )
    assert run_python("-c", script).stdout == "True\n"


def test_the_architectures_can_be_named(monkeypatch):
    for text, expected in ("sm_86  sm_100", ["sm_86", "sm_100"]), ("", []):
        monkeypatch.setenv("XP_CUDA_ARCHITECTURES", text)
        assert prebuilding.architectures() == expected
    monkeypatch.setenv("XP_CUDA_ARCHITECTURES", "8.6")
    with pytest.raises(ValueError, match="XP_CUDA_ARCHITECTURES must be like"):
        prebuilding.architectures()


@pytest.fixture
def not_built(monkeypatch):
    """The recipes that are asked for, and would have to be compiled."""
    built, named, others = set(prebuilding.recipes()), Kernels.named, set()

    def noted(self, name, recipe):
        others.update({recipe} - built)
        return named(self, name, recipe)

    monkeypatch.setattr(Kernels, "named", noted)
    return others


def _add_at(np, a, index):
    np.add.at(a, index, a[::-1].copy())


EVERYDAY = {
    "sort": lambda np, a, index: np.sort(a * 2),
    "argsort of rows": lambda np, a, index: np.argsort(a.reshape(4, -1), stable=True),
    "cumsum": lambda np, a, index: (np.cumsum(a + 1), np.cumsum(a.reshape(-1, 8) * 2, 0)),
    "cumsum of rows": lambda np, a, index: np.cumsum(a.reshape(-1, 8) * 2, 1),
    "mask": lambda np, a, index: (a[a > 0], np.nonzero(a)[0]),
    "scatter": lambda np, a, index: a.__setitem__(index, a[::-1].copy()),
    "add.at": _add_at,
    "statistics": lambda np, a, index: (np.median(a), np.std(a), np.unique(index)),
    "add.at of a number": lambda np, a, index: np.add.at(a, index, 1),
    "other scans": lambda np, a, index: (np.cumprod(np.sign(a)), np.maximum.accumulate(a)),
    "partition": lambda np, a, index: np.partition(a, 7)[7],
    "bincount": lambda np, a, index: np.bincount(index),
    "permutation": lambda np, a, index: np.sort(np.random.default_rng(0).permutation(index)),
}


@pytest.mark.kernels
@pytest.mark.tape(True)
@pytest.mark.tier("interpreted")
@pytest.mark.parametrize("program", EVERYDAY.values(), ids=EVERYDAY)
@pytest.mark.parametrize(
    ("dtype", "size"),
    [
        ("float64", 40_000),
        *[
            pytest.param(dtype, size, marks=pytest.mark.gpu)
            for dtype in ("float32", "float64", "int32", "int64")
            for size in (1000, 3_000_000)
        ],
    ],
)
def test_everyday_calls_need_no_other(program, dtype, size, not_built):
    index = np.random.default_rng(0).integers(0, size, size)
    agree(program, sample(size, dtype), index, ulps=2000, scale=100)
    xp.synchronize()
    assert not not_built


@pytest.mark.kernels
@pytest.mark.tape(True)
@pytest.mark.tier("interpreted")
def test_reduceat_compiles_one_kernel_for_all_its_folds(not_built):
    starts = np.array([0, 3, 200, 9000, 39_000])
    agree(lambda np, a, starts: np.add.reduceat(a, starts), sample(40_000, "int64"), starts)
    assert len(not_built) == 1
