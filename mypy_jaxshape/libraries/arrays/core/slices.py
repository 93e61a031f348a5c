"""How long a slice of an axis is."""

from __future__ import annotations

from mypy_jaxshape.interpreter.narrowing.shapes import as_tracer
from mypy_jaxshape.libraries.advice.tracers import to_make_known
from mypy_jaxshape.libraries.arrays.core.axes import at_most, not_negative, smaller, some_size
from mypy_jaxshape.libraries.arrays.core.inputs import traced_as
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.values import Array, Dim, Kind, Size, Value, lower_bound

# `x[..., :3]` picks components, so an axis of unknown size is taken to have them. `x[:100]` only caps it.
_SURELY_THERE = 4


def _bound(op: Op, bound: Value) -> Dim | None:
    bound = as_tracer(op.run, bound)
    if isinstance(bound, Array) and bound.kind is Kind.TRACED:
        repair = "use lax.dynamic_slice for a traced start, or mask with jnp.where for a traced length"
        change = to_make_known(op.run, bound)
        raise traced_as("the bound of a slice", bound, f"{change}; or {repair}" if change else repair, "IndexError")
    return None if bound is None else op.run.index(bound)


def _position(bound: Dim, size: Dim, *, assume_fits: bool) -> Dim | None:
    """Where a bound falls on an axis."""
    if isinstance(bound, int) and bound < 0:
        return not_negative(size + bound)
    if isinstance(bound, int) and isinstance(size, Size) and (assume_fits or bound <= _SURELY_THERE):
        return bound
    if at_most(bound, size) and (isinstance(bound, int) or bound.symbol or at_most(0, bound + 1)):
        return bound
    return smaller(size, bound) if at_most(0, bound) else None


def slice_size(op: Op, where: slice, size: Dim) -> Dim:
    start, stop, step = (_bound(op, bound) for bound in (where.start, where.stop, where.step))
    if step == 0:
        raise op.fail("cannot take steps of 0")
    known = _worked_out(start, stop, step, size)
    return op.run.state(_unknown_sizes).setdefault((start, stop, step, size), some_size()) if known is None else known


def _unknown_sizes() -> dict[tuple[Dim | None, ...], Size]:
    """By bounds and axis, so that `x[:cut]` and `y[:cut]` have as many rows."""
    return {}


def _worked_out(start: Dim | None, stop: Dim | None, step: Dim | None, size: Dim) -> Dim | None:
    if isinstance(step, Size):
        return None
    if isinstance(size, int) and not isinstance(start, Size) and not isinstance(stop, Size):
        first, last, stride = slice(start, stop, step).indices(size)
        return max(0, -((first - last) // stride))
    stride = step or 1
    if start is None and stop is None:
        span: Dim | None = size
    elif stride < 0:
        span = None
    else:
        span = _span(start or 0, stop, size)
    if span is None:
        return None
    return span // abs(stride) if span % abs(stride) == 0 else (span + abs(stride) - 1) // abs(stride)


def _span(start: Dim, stop: Dim | None, size: Dim) -> Dim | None:
    if isinstance(start, Size) and stop is not None:
        # A window that moves along the axis is taken to lie within it.
        width = stop - start
        if isinstance(width, int):
            return width if width >= 0 and (isinstance(size, Size) or width <= size) else None
        if (lower_bound(width) or 0) > 0:
            return width
    if isinstance(start, int) and start < -_SURELY_THERE:
        return smaller(size, -start) if stop is None else None
    first = _position(start, size, assume_fits=True)
    last = size if stop is None else _position(stop, size, assume_fits=False)
    return None if first is None or last is None else not_negative(last - first)
