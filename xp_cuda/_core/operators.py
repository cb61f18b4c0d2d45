"""Python's binary operators. Every step here shows in the cost of a call on small arrays.

An operator serves operands whose like its ufunc has planned, and that need no preparing. It
leaves all else to `ufunc._operate`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

# Attributes of these two are looked up when an operator is called.
import xp_cuda as xp
import xp_cuda._core.array as arrays
from xp_cuda._core import pending
from xp_cuda._core.backend import Identity, Op
from xp_cuda._core.deferring import pending_array
from xp_cuda._core.dtypes import scalar_cast
from xp_cuda._core.layout import Layout, Role
from xp_cuda._core.storage import LOCK
from xp_cuda._core.writing import store

Operator = Callable[["arrays.ndarray", Any], "arrays.ndarray"]

_SCALAR = Role.SCALAR


class Plan:
    """Promotion and broadcasting, settled for operands given as Layouts and scalar types."""

    __slots__ = ("convert", "fusable", "in_place", "layout", "op", "takes_elements")

    def __init__(self, op: Op, layout: Layout, operands: tuple[Any, ...]) -> None:
        self.op = op
        self.layout = layout
        self.convert: list[Any] = []  # for each scalar, a cast to its dtype; None for an array
        self.fusable: list[int] = []  # for each array, the most that it may weigh while pending
        self.takes_elements = False
        for x, dtype in zip(operands, op.inputs, strict=True):
            if type(x) is Layout:
                self.convert.append(None)
                self.fusable.append(pending.fusable_weight(x, layout))
                self.takes_elements |= x.role is _SCALAR
            else:
                self.convert.append(scalar_cast(x, dtype))
                self.fusable.append(0)
        first = operands[0]
        self.in_place = (
            type(first) is Layout and first.dtype is layout.dtype and first.shape == layout.shape
        )


plain_plans: defaultdict[str, dict[tuple[Any, ...], Plan]] = defaultdict(dict)
"""By a ufunc's name and its operands, the plans of calls that need no look at any value."""


def forward_operator(name: str) -> Operator:
    plans = plain_plans[name]

    def forward(self: arrays.ndarray, other: Any, /) -> arrays.ndarray:
        x, _, first = left = self._view
        if type(other) is arrays.ndarray:
            y, _, second = right = other._view
            plan = plans.get((first, second))
            weight = x.weight + y.weight
            if (
                plan is not None
                and weight < pending.max_weight
                and x.backend is y.backend
                and (x.op is None or (x.layout is first and x.weight <= plan.fusable[0]))
                and (y.op is None or (y.layout is second and y.weight <= plan.fusable[1]))
            ):
                if not plan.takes_elements:
                    return pending_array(x.backend, plan.op, [left, right], plan.layout, weight + 1)
                with LOCK:  # or another thread's write could pass between the two readers
                    args = [
                        x.args[0] if type(x.op) is Identity else left,
                        y.args[0] if type(y.op) is Identity else right,
                    ]
                    return pending_array(x.backend, plan.op, args, plan.layout, weight + 1)
        elif (
            (plan := plans.get((first, type(other)))) is not None
            and x.weight < pending.max_weight
            and (x.op is None or x.layout is first)
        ):
            try:
                args = [left, plan.convert[1](other)]
            except OverflowError:  # no error for a comparison
                pass
            else:
                return pending_array(x.backend, plan.op, args, plan.layout, x.weight + 1)
        result: arrays.ndarray = getattr(xp, name)._operate(self, other)
        return result

    return forward


def operators(name: str) -> tuple[Operator, Operator, Operator]:
    """Return the forward, reflected and in-place operators of an arithmetic ufunc."""
    plans, forward = plain_plans[name], forward_operator(name)

    def reflected(self: arrays.ndarray, other: Any, /) -> arrays.ndarray:
        y, _, second = right = self._view
        if (
            (plan := plans.get((type(other), second))) is not None
            and y.weight < pending.max_weight
            and (y.op is None or y.layout is second)
        ):
            args = [plan.convert[0](other), right]
            return pending_array(y.backend, plan.op, args, plan.layout, y.weight + 1)
        result: arrays.ndarray = getattr(xp, name)._operate(other, self)
        return result

    def in_place(self: arrays.ndarray, other: Any, /) -> arrays.ndarray:
        view = self._view
        if view[2].role is _SCALAR:
            return forward(self, other)
        is_array = type(other) is arrays.ndarray
        plan = plans.get((view[2], other._view[2] if is_array else type(other)))
        if plan is not None and plan.in_place:
            store(view, plan.op, [view, other._view if is_array else plan.convert[1](other)])
            return self
        result: arrays.ndarray = getattr(xp, name)._operate(self, other, self)
        return result

    return forward, reflected, in_place
