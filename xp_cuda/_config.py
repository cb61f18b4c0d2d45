"""`show_config`: versions, devices, and what to do about whatever is missing."""

import platform
import sys
import warnings
from collections.abc import Iterator

from xp_cuda._core.device import backend_for, backend_package

_PACKAGES = ("numpy", "cuda-bindings", "cuda-core", "nvmath-python")


def _entries() -> Iterator[tuple[str, str]]:
    from importlib.metadata import PackageNotFoundError, version

    yield "xp_cuda", sys.modules["xp_cuda"].__version__
    yield "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    for package in _PACKAGES:
        try:
            yield package, version(package)
        except PackageNotFoundError:
            yield package, f"missing: run pip install {package}"
    yield from backend_package("cuda").describe()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield "default device", backend_for(None).name
    except (RuntimeError, ValueError) as error:
        yield "default device", f"unusable: {error}"


def show_config() -> None:
    """Print versions and devices, and the fix for anything that is missing."""
    for name, value in list(_entries()):
        print(f"{name:<16}{value}")
