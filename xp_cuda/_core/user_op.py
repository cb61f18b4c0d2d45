"""An operation whose code the user wrote. Only a GPU can run one."""

from collections.abc import Mapping
from typing import NamedTuple

from xp_cuda._core.backend import Op, op_of
from xp_cuda._core.dtypes import BOOL, DType

USER_OUTPUT = op_of("user_output", (BOOL,), BOOL)


class Parameter(NamedTuple):
    name: str
    dtype: DType
    is_output: bool
    raw_rank: int | None  # of an array that the code indexes itself


class UserOp(Op):
    """Its arguments are, for each parameter, a value (or a table, its size and its shape), and then
    `i` and the size of the loop; for a reduction, the sizes of the input and of the output.

    Each USER_OUTPUT step after it gives the next output that is not raw.
    """

    __slots__ = ("parameters", "placeholders", "reduction", "sections")

    def __init__(
        self,
        name: str,
        sections: Mapping[str, str],
        placeholders: tuple[tuple[str, DType], ...],
        parameters: tuple[Parameter, ...],
        reduction: tuple[tuple[Parameter, ...], int] | None,  # the outputs, and which to produce
    ) -> None:
        super().__init__(name, (), BOOL)
        self.sections = sections
        self.placeholders = placeholders
        self.parameters = parameters
        self.reduction = reduction

    def __setstate__(self, state: object) -> None:
        """0.1.0 pickled a kernel's cache of these, which is dropped as it is opened."""
