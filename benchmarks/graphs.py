"""The cost of replaying a graph of small kernels, beside running the same step from Python."""

import numpy as np

KERNELS = 100


def step(x):
    for _ in range(KERNELS):
        x += 1


def replay_and_eager(library):
    """Return a function that replays the step, and one that runs it."""
    x = library.upload(np.zeros(1000, np.float32))
    step(x)
    if library.name == "PyTorch":
        import torch

        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step(x)
        replay = graph.replay
    else:
        with library.namespace.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            step(x)
            replay = stream.end_capture().launch
    replay()
    assert (library.download(x) == 2 * KERNELS).all()
    return replay, lambda: step(x)
