"""Single statements on small arrays, each timed in a long loop, and their targets."""

from typing import NamedTuple

from measuring import Trial

import xp_cuda

TURNS = 1000
_PEERS = "CuPy", "PyTorch", "NumPy"
_LOOP = """
def loop(s, z, big, grid):
    d = r = xp.copy(grid)
    s = xp.copy(s)
    for i, j, k, n in turns:
        {body}
    return s, d, s[0] * r  # an array, even if `r` is a float
"""


class Statement(NamedTuple):
    source: str
    limit: float | None = None  # on our time over the least of the rivals'
    rivals: tuple[str, ...] = ("NumPy",)
    rival_source: str | None = None  # what they run, if not the same
    is_lazy: bool = False  # we would not compute a result that is dropped

    def body(self, library):
        if "=" in self.source:
            return self.source
        return f"r = {self.source}" + ("; launch(r)" if self.is_lazy and library.launch else "")

    def function(self, library):
        turns = [(t % 10, t // 10 % 10, t // 100, 500 + t) for t in range(TURNS)]
        scope = {"xp": library.namespace, "launch": library.launch, "turns": turns}
        exec(_LOOP.format(body=self.body(library)), scope)
        return scope["loop"]

    def trial(self):
        facts = {"turns": TURNS, "limit": self.limit, "rivals": self.rivals}
        facts["rival_row"] = self.rival_source or self.source
        return Trial(self.source, _inputs, self.function, _PEERS, facts)


def _inputs():
    rng = xp_cuda.random.default_rng(0)
    return [rng.random(shape) for shape in (1000, 2000, 20_000, (10, 10))]


_FIXED_DOT, _LARGE_SUM = "z[:1000] @ z[:1000]", "big + big"
STATEMENTS = [
    Statement("s + s", 1.5, is_lazy=True),
    Statement("xp.sqrt(s * s + s * s) * 2.0 + xp.exp(-s)", 1.0, is_lazy=True),
    Statement("s[1:-1]", 2),
    Statement("s[i] += s[j] * 0.001", 5),
    Statement("if d[i, j] > d[i, k] + d[k, j]: d[i, j] = d[i, k] + d[k, j]", 4),
    Statement("float(s @ s)", 0.65, ("CuPy", "PyTorch")),
    Statement(_FIXED_DOT),
    Statement("z[:n] @ z[:n]", 1.25, ("xp_cuda",), _FIXED_DOT),
    Statement(_LARGE_SUM, is_lazy=True),
    Statement("big * big + 2.0 * big", 0.7, ("PyTorch",), _LARGE_SUM, is_lazy=True),
]


def trials(toy):
    return [statement.trial() for statement in STATEMENTS]
