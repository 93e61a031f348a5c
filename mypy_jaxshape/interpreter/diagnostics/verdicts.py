"""Whether a failure is a finding. `judge` alone decides, from the failure's evidence and from the path."""

from __future__ import annotations

import ast
from enum import Enum
from typing import TYPE_CHECKING

from mypy_jaxshape.findings import Finding
from mypy_jaxshape.interpreter.diagnostics.repeats import is_repeated
from mypy_jaxshape.interpreter.diagnostics.wording import named_parts, operands_of, worded
from mypy_jaxshape.interpreter.state.rounds import early_rounds
from mypy_jaxshape.values import (
    Array,
    Cause,
    Code,
    Failure,
    Grounds,
    Instance,
    List,
    Origin,
    Setting,
    Size,
    Value,
    array_view,
    base_symbols,
    together,
)
from mypy_jaxshape.values.evidence import RecordedNumber

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run
    from mypy_jaxshape.interpreter.state.frames import Frame

_DEEPEST = 3


class Verdict(Enum):
    DEAD_END = "the program may never get here, or may catch it: the path ends"
    MOOT = "it tells nothing new or certain: the path goes on after the statement"
    FINDING = "it is reported, and the path goes on after the statement"


def judge(run: Run, failure: Failure, finding: Finding) -> Verdict:
    path, frame = run.path, run.frame
    # A loop's typical round need not stop at what its first round has reported.
    if path.suppression_depth > path.trial_depth * run.report.has(finding) or _may_have_stopped(run):
        return Verdict.DEAD_END
    if any(early.withholds(path.branch_depth) for early in run.state(early_rounds)):
        return Verdict.DEAD_END
    # Programs test for Python's own errors, and for what is None or empty, in ways that are not followed.
    is_python = failure.plain and not failure.inside
    if path.branch_depth and (is_python or any(map(_is_unfilled, failure.values))):
        return Verdict.DEAD_END
    is_filled_elsewhere = not run.whole_program and any(value is None for value in failure.values)
    is_guarded = is_python and bool(frame.returns.arrivals or is_filled_elsewhere)
    # What follows a failure gets the unknowns that it has left behind.
    is_consequence = is_python and path.failures > 0
    is_consequence |= path.note_failure(frame)
    return Verdict.MOOT if failure.silent or is_guarded or is_consequence else Verdict.FINDING


def settle(run: Run, failure: Failure) -> bool:
    """Deal with a failure in the project's own code. False means that it must go on ending its path."""
    if failure.silent:
        return False
    if failure.finding is None:
        prepare(run, failure)
        failure.silent = failure.plain and not _concerns_jax(run, failure)
    verdict = judge(run, failure, failure.finding) if failure.finding else Verdict.DEAD_END
    if verdict is Verdict.FINDING:
        _record(run, failure)
    return verdict is not Verdict.DEAD_END


def warn(run: Run, failure: Failure) -> None:
    """Report something that does not stop the program."""
    if run.path.suppression_depth or (run.path.branch_depth and any(map(_is_unfilled, failure.values))):
        return run.path.note_dead_end()
    if failure.finding is None:
        prepare(run, failure)
    _record(run, failure)


def prepare(run: Run, failure: Failure) -> None:
    """Word a failure here and now, for a later `warn` if it turns out to matter."""
    if any(frame.origin for frame in run.frames):
        failure.rests_on = _grounds(run, failure)
        failure.finding = worded(run, failure, failure.rests_on)


def _record(run: Run, failure: Failure) -> None:
    is_meant = any(map(_is_meant_to_fail, (frame.origin for frame in run.frames)))
    if failure.finding and not is_meant and not is_repeated(run, failure, failure.finding):
        run.report.record(failure.finding)


def _is_meant_to_fail(place: Origin | None) -> bool:
    return bool(place and place.file.notebook and place.file.notebook.is_meant_to_fail(place.line))


def _grounds(run: Run, failure: Failure) -> Grounds:
    """A failure rests on whatever the facts that clash rest on. Whether an array is traced rests on no annotation."""
    grounds = failure.rests_on
    if failure.cause in (Cause.MISSING_ARGUMENT, Cause.UNKNOWN_KEYWORD):
        return grounds
    for values in (
        ([*failure.values, *failure.clashing], _operand_values(run)) if failure.code is not Code.TRACE else ()
    ):
        parts = [part for value in values for _, part in named_parts("", value, _DEEPEST)]
        shaped = [one for part in parts if (one := part if isinstance(part, Size) else array_view(part)) is not None]
        for one in shaped:
            grounds = together(grounds, one.rests_on if isinstance(one, Array) else ())
            for size in one.dims if isinstance(one, Array) else (one,):
                for symbol in base_symbols(size) if isinstance(size, Size) else ():
                    grounds = together(grounds, symbol.rests_on)
        if shaped:
            break
    if not grounds and failure.code is Code.SHAPE:
        grounds = _of_sliced_shapes(run)
    return together(grounds, _recorded(run, failure)) if any(run.project.recollections.values()) else grounds


def _of_sliced_shapes(run: Run) -> Grounds:
    """`x.shape[:-1]` passes on the rank of `x`, which none of its sizes tells of."""
    frame, grounds = next(frame for frame in reversed(run.frames) if frame.origin), Grounds()
    line = getattr(frame.node, "lineno", 0)
    for node in ast.walk(frame.function.node) if frame.function else ():
        match node:
            case ast.Subscript(ast.Attribute(owner, "shape"), ast.Slice()) if node.lineno <= line:
                array = _held(frame, owner)
                grounds = together(grounds, array.rests_on if isinstance(array, Array) else ())
    return grounds


def _held(frame: Frame, node: ast.expr) -> Value:
    """What a variable or a field holds, or None."""
    if isinstance(node, ast.Attribute):
        owner = _held(frame, node.value)
        return owner.cells.get(node.attr) if isinstance(owner, Instance) else None
    return frame.scope.cells.get(node.id) if isinstance(node, ast.Name) else None


def _recorded(run: Run, failure: Failure) -> Grounds:
    """Sizes lose their grounds, as in a layer's parameters, so all that the calls on the way were given counts."""
    numbers = [number for value in (*failure.values, *failure.clashing) for number in _numbers_in(value)]
    found = [one.assumption for number in numbers for one in number.sources if isinstance(one, RecordedNumber)]
    if failure.code in (Code.SHAPE, Code.TREE):
        trees = [value for frame in run.frames if frame.origin for _, value in operands_of(frame)]
        parts = [part for tree in trees for _, part in named_parts("", tree, _DEEPEST)]
        found += [one for part in parts if isinstance(part, Array) for one in part.rests_on if one.recorded]
    return tuple(dict.fromkeys(found))


def _numbers_in(value: Value) -> list[Setting]:
    parts = value.dims if isinstance(value, Array) else value if isinstance(value, tuple) else (value,)
    return [part for part in parts if type(part) is Setting]


def _operand_values(run: Run) -> list[Value]:
    frame = next(frame for frame in reversed(run.frames) if frame.origin)
    return [value for _, value in operands_of(frame)]


def _is_unfilled(value: Value) -> bool:
    return (
        value is None or (isinstance(value, List) and not value.items) or (isinstance(value, Array) and 0 in value.dims)
    )


def _concerns_jax(run: Run, failure: Failure) -> bool:
    """Python's own errors are mypy's business, unless arrays or an array library are involved."""
    operands: dict[ast.AST | None, Value] = dict(operands_of(run.frame))
    receiver = operands.get(getattr(getattr(run.frame.node, "func", None), "value", run.frame.node))
    if any(map(_may_be_no_array, (*failure.values, receiver))):
        return False
    values = [*failure.values, *operands.values()]
    return bool(failure.inside or run.tracing.depth) or any(
        isinstance(part, Array) for value in values for _, part in named_parts("", value, _DEEPEST)
    )


def _may_be_no_array(value: Value) -> bool:
    """What is computed from unknown values may be of any class that has the operators, and `int` is often false."""
    if isinstance(value, Size):
        return value.symbol is not None and value.symbol.setting
    return isinstance(value, Array) and not value.ranked and len(value.dims) == 1 and not value.dtype.exact


def _may_have_stopped(run: Run) -> bool:
    """Whether a generator may be left before this, or a callee may have returned.

    Away from the whole program, a callee's condition may be tied to its arguments, as in `fork`.
    """
    if any(frame.left_by_kind or (frame.yields and frame.yields.may_be_abandoned) for frame in run.frames):
        return True
    return not (run.whole_program or run.path.failures) and any(frame.returns.arrivals for frame in run.frames[1:])
