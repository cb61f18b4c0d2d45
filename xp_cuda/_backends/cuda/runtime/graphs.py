"""Recording launches as a CUDA graph, and replaying them."""

from typing import Any

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._backends.cuda.runtime.scheduler import unfilled_error


class Recording:
    """Starts a capture. It goes to a stream of its own, which nothing else can disturb."""

    _executable: Any = None

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._queue = runtime.scheduler.new_queue(non_blocking=True)
        # Relaxed, because allocations and module loads go on outside the graph meanwhile.
        relaxed = cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        with runtime.context:
            check(cu.cuStreamBeginCapture(self._queue.lend(), relaxed))
        self._capture = runtime.scheduler.start_capturing(self._queue)

    def finish(self, keep: bool) -> None:
        with self._runtime.context:
            self._finish(keep)

    def _finish(self, keep: bool) -> None:
        runtime = self._runtime
        ended = cu.cuStreamEndCapture(self._capture.lend())
        runtime.scheduler.stop_capturing()
        runtime.scheduler.idle_queues.append(self._queue)
        try:
            if keep:
                self._executable = check(cu.cuGraphInstantiate(check(ended), 0))
                capture = self._capture
                for memory in capture.memories:
                    memory.fixed = True
                capture.written = {memory for memory in capture.written if not memory.unfilled}
        finally:
            if not ended[0]:
                cu.cuGraphDestroy(ended[1])

    def upload(self) -> None:
        with self._runtime.context:
            check(cu.cuGraphUpload(self._executable, self._runtime.scheduler.launch_queue.lend()))

    def launch(self) -> None:
        runtime, capture = self._runtime, self._capture
        for memory in capture.needs:
            if memory.unfilled:
                raise unfilled_error()
        runtime.scheduler.order((), capture.memories)
        with runtime.kernels.launching("graph") as stream:
            check(cu.cuGraphLaunch(self._executable, stream))
        while capture.fills:
            capture.fills.pop().unfilled = False
        for memory in capture.written:
            memory.replays += 1

    def __del__(self) -> None:
        if (executable := self._executable) is not None:
            destroy = self._runtime.context.driver.cuGraphExecDestroy
            self._runtime.context.finalize(lambda: destroy(executable))
