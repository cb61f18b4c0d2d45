"""What `show_config` says of CUDA."""

from collections.abc import Iterator

from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

from xp_cuda._backends.cuda.runtime import driver
from xp_cuda._backends.cuda.runtime.cache import cache_directory
from xp_cuda._core.errors import CudaError, DeviceUnavailableError

_LIBRARIES = {
    "NVRTC": "nvrtc",
    "nvJitLink": "nvJitLink",
    "CUDA runtime": "cudart",
    "cuBLAS": "cublas",
    "cuSOLVER": "cusolver",
    "cuFFT": "cufft",
    "cuSPARSE": "cusparse",
    "cuDSS": "cudss",
    "NCCL": "nccl",
    "cuDNN": "cudnn",
}
# Each of these is an extra, of the library's name.
_ONLY_FOR = {
    "cudss": "sparse direct solves",
    "nccl": "xp_cuda.distributed",
    "cudnn": "cudnn_handle",
}


def _if_missing(name: str, cuda: int) -> str:
    if name not in _ONLY_FOR:
        return f"missing: run {driver.install_command(cuda)}"
    return f"missing, and only for {_ONLY_FOR[name]}: {driver.install_command(cuda, name)}"


def describe() -> Iterator[tuple[str, str]]:
    cuda = driver.OLDEST_DRIVER
    try:
        yield "driver", f"CUDA {driver.version_text(driver.start())}"
        gpus = [driver.Gpu(ordinal) for ordinal in range(driver.device_count())]
        for gpu in gpus:
            facts = f"{gpu.name}, {gpu.architecture}, {gpu.memory / 2**30:.1f} GiB"
            facts += ", no memory pools" * (not gpu.has_memory_pools)
            yield f"cuda:{gpu.ordinal}", facts + ", too old for xp_cuda" * gpu.is_too_old
        if usable := [gpu for gpu in gpus if not gpu.is_too_old]:
            cuda = min(gpu.newest_cuda for gpu in usable)
            yield "extra that fits", driver.install_command(cuda)
    except DeviceUnavailableError as error:
        yield "driver", f"{error}: to use a GPU, {driver.UPDATE_DRIVER}"
    except CudaError as error:
        yield "driver", str(error)
    for title, name in _LIBRARIES.items():
        try:
            yield title, load_nvidia_dynamic_lib(name).abs_path or "loaded"
        except DynamicLibNotFoundError:
            yield title, _if_missing(name, cuda)
        except (OSError, RuntimeError) as error:
            yield title, f"cannot be loaded: {error}"
    yield "kernel cache", cache_directory()
