"""Kernels that users write: ElementwiseKernel, ReductionKernel, RawKernel, RawModule and fuse."""
