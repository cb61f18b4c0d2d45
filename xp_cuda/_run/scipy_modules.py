"""The modules that `xp_cuda.scipy` has, by name: importing it to ask would need SciPy."""

SCIPY_MODULES = (
    *("fft", "integrate", "interpolate", "linalg", "ndimage", "optimize", "signal", "sparse"),
    *("sparse.csgraph", "sparse.linalg", "spatial", "spatial.distance", "special", "stats"),
)
