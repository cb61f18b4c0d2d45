"""The primitives that look at an element's neighbours. Their regions are real and C-contiguous."""

from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from xp_cuda._core.dtypes import DType
from xp_cuda._core.layout import Layout, Shape
from xp_cuda._engine import Expression, Memory

_Region: TypeAlias = tuple[Memory, int, Layout]  # as in backend.py, which imports this

Border = Literal["constant", "nearest", "reflect", "mirror", "wrap"]
"""What lies past the end of `a b c`: `k k`, `c c`, `c b`, `b a` or `a b`."""

WindowName = Literal["sum", "minimum", "maximum", "rank"]


class Window(NamedTuple):
    """A reduction over each element's neighbours, which are called its taps.

    It starts from the last tap, and then takes the others in order. A sum is of float64 products,
    each rounded. With `pairing`, it starts from the middle tap, and each tap before that is first
    added to its mirror image (1), or has that subtracted (-1).

    The values of a minimum or a maximum, if it has any, are added to the elements: the last in
    float64, and the others in the elements' dtype. A rank counts NaN as the largest.
    """

    name: WindowName
    steps: np.ndarray  # int64: a row for each tap, which leads from the element to it
    values: np.ndarray | None  # float64: one for each tap
    border: Border
    fill: float  # for a constant border; cast to the elements' dtype, unless this is a sum
    line: int | None = None  # an axis, if the taps are consecutive along it
    pairing: int = 0
    divisor: float = 1.0  # of a sum
    rank: int = 0
    is_for_single: bool = False  # if a float64 sum is only a step towards a float32


class Spline(NamedTuple):
    """A B-spline over some axes of an array of coefficients, and where to evaluate it.

    Along any other axis, a result keeps its own index. Unless coordinates are given, those of the
    result at `index` are `offset + matrix @ (index + lead)`, summed from the left.
    """

    order: int
    axes: Shape
    border: Border  # of the coefficients
    beyond: Literal["extend", "fill", "fold", "cycle"]
    """What becomes of a coordinate outside the array. It stays, or gives `fill`, or is folded as
    the border is, or goes round with the last element standing for the first."""
    fill: float
    margin: int  # added to each coordinate first
    matrix: np.ndarray
    lead: np.ndarray
    offset: np.ndarray


class ImagePrimitives(Protocol):
    """A part of `Backend`. Where doubles are slow, float32 results may come from pairs instead."""

    def reduce_windows(self, source: _Region, out: _Region, *, window: Window) -> None:
        """Reduce the window around each element, and cast the result."""

    def reduce_fused_windows(
        self, source: Expression, element: DType, out: _Region, *, window: Window
    ) -> bool:
        """Do so on an expression's result; or return False, if that is better stored first."""

    def resample(self, source: _Region, out: _Region, *at: _Region, spline: Spline) -> None:
        """Evaluate in float64, perhaps `at` float coordinates, stacked along a first axis."""

    def find_components(self, mask: _Region, roots: _Region, *, steps: np.ndarray) -> None:
        """Give each true element the flat index of the first one that it is joined to; others -1.

        `steps` has a row of -1, 0 and 1 for each link to an earlier element.
        """

    def find_fused_components(
        self, mask: Expression, element: DType, roots: _Region, *, steps: np.ndarray
    ) -> bool:
        """Do so on an expression's result; or return False, if that is better stored first."""

    def lower_envelope(
        self,
        heights: _Region,
        out: _Region,
        places: _Region,
        *,
        axis: int,
        spacing: float,
        keeps: bool,
    ) -> None:
        """Minimise `heights[j] + ((i - j) * spacing) ** 2` over `j`, for each `i` along an axis.

        The heights are float64 and not negative, or a mask that is true for infinity. If it `keeps`
        them, `places` gets the first best `j` as an int32, or -1 if the minimum is infinite.
        """
