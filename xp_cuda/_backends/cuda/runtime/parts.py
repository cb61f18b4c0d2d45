"""The parts that one GPU's work is done with. Each knows only those that are made before it."""

from xp_cuda._backends.cuda.runtime.blocks import Blocks
from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import Gpu
from xp_cuda._backends.cuda.runtime.launches import Kernels
from xp_cuda._backends.cuda.runtime.memory import Pool
from xp_cuda._backends.cuda.runtime.scheduler import Scheduler
from xp_cuda._backends.cuda.runtime.tiers import Tiers
from xp_cuda._backends.cuda.runtime.transfers import Transfers


class Runtime:
    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.context = Context(gpu)
        self.blocks = Blocks(self.context)
        self.scheduler = Scheduler(self.context, self.blocks)
        self.pool = Pool(self.scheduler, self.blocks)
        self.kernels = Kernels(self.scheduler)
        self.tiers = Tiers(self.scheduler, self.kernels)
        self.transfers = Transfers(self.scheduler)
