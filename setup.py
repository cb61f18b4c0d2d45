"""Builds the engine. The rest of the package's description is in pyproject.toml."""

from Cython.Build import cythonize
from setuptools import Extension, setup

engine = Extension(
    "xp_cuda._engine.compiled",
    ["xp_cuda/_engine/compiled.pyx"],
    # Integers wrap and floats round as they do in the kernels, whose bits the host must match.
    extra_compile_args=["-O2", "-g0", "-fwrapv", "-ffp-contract=off", "-fno-strict-aliasing"],
)
setup(ext_modules=cythonize([engine], build_dir="build"))
