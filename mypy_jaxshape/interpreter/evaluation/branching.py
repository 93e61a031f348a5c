"""Following both sides of a condition whose answer is not known."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from mypy_jaxshape.interpreter.diagnostics import verdicts
from mypy_jaxshape.interpreter.evaluation.inlining import holds_array
from mypy_jaxshape.interpreter.narrowing import shapes
from mypy_jaxshape.interpreter.narrowing.assumptions import is_flag, rests_on_probe
from mypy_jaxshape.interpreter.state.frames import UNREACHABLE, Junction
from mypy_jaxshape.interpreter.state.splitting import Abandoned
from mypy_jaxshape.values import Array, Failure, Unknown, Value

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run

Arm = Callable[[], Value]


def attempt(run: Run, arm: Arm, *, suppressed: bool = True, under_flag: bool = False) -> Value:
    """Run something that may not happen. A failure is given back, not raised."""
    path = run.path
    suppressed |= path.splits.committed
    path.shift_branch(+1, suppressed, under_flag)
    try:
        return arm()
    except Failure as failure:
        if not (run.frame.checked and verdicts.settle(run, failure)):
            path.note_blind_spot()
            path.note_dead_end()
        return failure.with_traceback(None)  # which would tie all the frames into a cycle
    finally:
        path.shift_branch(-1, suppressed, under_flag)


def _picks_by_kind(run: Run, condition: Value) -> bool:
    """Whether a function sorts out cases, of which this run may meet only one.

    It does where it asks what an unknown value is. A test has no data, so there any unknown condition is such.
    """
    outermost = run.frames[0]
    in_test = outermost.calls_test and run.frame.scope.source is outermost.scope.source
    return len(run.frames) > 1 and (rests_on_probe(condition) or (in_test and type(condition) is Unknown))


def _may_be_tied_to_arguments(run: Run, condition: Value) -> bool:
    """Whether a callee may be choosing the arm that suits what it was given. A program's data and counters do not."""
    if len(run.frames) == 1:
        return False
    if not run.whole_program:
        return True
    function, variables = run.frame.function, run.frame.scope.cells
    is_stored_flag = type(condition) is Array and isinstance(run.frame.node, (ast.Name, ast.Attribute))
    names = function.parameters.positional if function and (type(condition) is Unknown or is_stored_flag) else ()
    return any(holds_array(variables.get(name)) for name in names)


def fork(run: Run, condition: Value, then: Arm, otherwise: Arm) -> Value:
    """The result of the arm that `condition` picks, or else the join of both. An arm may give UNREACHABLE."""
    answer = run.truth(condition)
    if answer is not None:
        return then() if answer else otherwise()
    by_kind, returned = run.frame.checked and _picks_by_kind(run, condition), len(run.frame.returns.arrivals)
    suppressed = not run.frame.checked or by_kind or _may_be_tied_to_arguments(run, condition)
    run.budget.fork(run.path.branch_depth, run.frame.scope.source.first_party)
    committed, flags = run.path.splits.committed, (is_flag(condition, True), is_flag(condition, False))
    junction, start = Junction(), run.heap.snapshot()
    run.assume(condition, True)
    first = attempt(run, then, suppressed=suppressed, under_flag=flags[0])
    if first is not UNREACHABLE and not isinstance(first, Failure):
        junction.arrive(run, first)
    run.heap.restore(start)
    run.assume(condition, False)
    second = attempt(run, otherwise, suppressed=suppressed, under_flag=flags[1])
    if isinstance(first, Failure) and isinstance(second, Failure):
        raise min(second, first, key=lambda failure: (failure.silent, failure.plain, failure.thrown is not None))
    if first is UNREACHABLE or second is UNREACHABLE:
        if committed and len(run.frames) == 1:
            raise Abandoned  # what follows is under this condition too
        run.frame.left_under_flag |= flags[first is UNREACHABLE]
        run.frame.left_by_kind |= by_kind and run.whole_program and len(run.frame.returns.arrivals) > returned
    run.path.splits.blurred = False
    return junction.close(run, UNREACHABLE if isinstance(second, Failure) else second)


def branch(run: Run, test: ast.expr, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    run.frame.compared = None
    condition = run.evaluate(test)
    run.at(test, (condition,))
    answer = run.truth(condition)
    if answer is not None:
        return then() if answer else otherwise()

    def taught(answer: bool, arm: Callable[[], Value]) -> Value:
        shapes.from_truth(run, test, answer)
        return arm()

    return run.fork(condition, lambda: taught(True, then), lambda: taught(False, otherwise))
