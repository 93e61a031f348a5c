"""Where a loop's carry comes from, and where in the body it changes. Either may be the mistake."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import TypeAlias

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.values import Array, Failure, Origin, Unsure, Value, dtypes_differ

_LONGEST_TRAIL = 12
_Values: TypeAlias = dict[ast.AST, Array]


def point_at_change(run: Run, failure: Failure, before: Array, after: Array, body: Callable[[], Value]) -> None:
    """Note both ends. `body` runs the loop's body again, without lasting effects."""
    start, end = run.report.own_origin(before), run.report.own_origin(after)
    if start and not isinstance(start.node, ast.Name):
        failure.note_at(start, f"it starts as {before}, from {{place.name}} on {{place}}")
    is_promoted = dtypes_differ(before.dtype, after.dtype)
    trait: Callable[[Array], object] = _precision if is_promoted else attrgetter("dims")
    if trait(before) == trait(after):
        trait = attrgetter("dtype")
    values = _values_in(run, body) if end else {}
    if end and (change := _first_change(run, values, end, trait(before), trait)):
        place, cause = change
        verb = "is promoted" if is_promoted else "changes its shape"
        culprit = f'"{ast.unparse(cause)}"' if len(ast.unparse(cause)) < 30 else "the other operand"
        failure.note_at(place, f"it {verb} in {{place.name}} on {{place}}, where {culprit} is {values[cause]}")
    elif end and not isinstance(end.node, ast.Name):
        failure.note_at(end, f"the body gives {after}, from {{place.name}} on {{place}}")


def _precision(array: Array) -> object:
    """A float keeps it on its way through complex numbers."""
    dtype = array.dtype
    return f"float{dtype.bits // 2}" if dtype.bits and dtype.within("c") else dtype.name


def _values_in(run: Run, body: Callable[[], Value]) -> _Values:
    report = run.report
    settings, mark = (report.every_expression, report.watched), report.mark()
    report.every_expression, report.watched = True, None
    try:
        with suppress(Failure, Unsure):
            body()
        return {node: value for _, node, value, _ in report.observations[mark:] if isinstance(value, Array)}
    finally:
        report.every_expression, report.watched = settings
        report.rewind(mark)


def _first_change(
    run: Run, values: _Values, place: Origin | None, kept: object, trait: Callable[[Array], object]
) -> tuple[Origin, ast.AST] | None:
    """Back along the arrays that are unlike the carry: the earliest operation that mixes one with an array like it."""
    found = None
    for _ in range(_LONGEST_TRAIL):
        if place is None or place.node not in values:
            break
        operands = [node for node in _operands(place.node) if node in values]
        unlike = [node for node in operands if trait(values[node]) != kept]
        given = trait(values[place.node])
        unlike = [node for node in unlike if trait(values[node]) == given] or unlike
        if not unlike:
            break
        if len(unlike) < len(operands):
            found = place, unlike[0]
        place = run.report.own_origin(values[unlike[0]])
    return found


def _operands(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Call):
        return [getattr(node.func, "value", node.func), *node.args, *(keyword.value for keyword in node.keywords)]
    return list(ast.iter_child_nodes(node))
