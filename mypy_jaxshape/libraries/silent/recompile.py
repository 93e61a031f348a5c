"""`jax-recompile`: jit keeps its work by function object, so a fresh function is compiled again."""

from __future__ import annotations

import ast

from mypy_jaxshape.interpreter import Function, Run
from mypy_jaxshape.interpreter.source.effects import names_read
from mypy_jaxshape.interpreter.source.syntax import body_of, bound_names, nodes_in, once_per_node, root_name, walk_scope
from mypy_jaxshape.interpreter.state.frames import Frame
from mypy_jaxshape.interpreter.state.observers import WORTH_FOLLOWING
from mypy_jaxshape.interpreter.state.rounds import Loop
from mypy_jaxshape.libraries.python.functions import PARTIAL
from mypy_jaxshape.libraries.silent import repetition
from mypy_jaxshape.libraries.silent.reporting import Place, chain_of, report
from mypy_jaxshape.libraries.silent.uses import History
from mypy_jaxshape.values import Bound, Code, Dict, External, Instance, Keywords, Rule, Store, Unknown, Value

COMPILING = frozenset(["jit", "pmap", "filter_jit", "pjit"])
_CACHING = frozenset(["cache", "lru_cache", "cached_property"])


def _compiles(node: ast.AST) -> bool:
    return not COMPILING.isdisjoint(names_read(node))


def _unconditional(statements: list[ast.stmt], loop: Loop) -> list[ast.stmt]:
    """What stands under an `if` may be there to fill a cache."""
    found = list(statements)
    for statement in found:
        is_around = statement.lineno < getattr(loop.node, "lineno", 0) <= (statement.end_lineno or 0)
        if isinstance(statement, (ast.For, ast.While, ast.With)) or (
            is_around and isinstance(statement, (ast.If, ast.Try))
        ):
            found += [*statement.body, *getattr(statement, "orelse", ())]
    return found


def _is_factory(frame: Frame, call: ast.Call) -> bool:
    name = root_name(call.func) if isinstance(call.func, ast.Name) else None
    maker = frame.scope.holder(name).cells.get(name) if name else None
    if not isinstance(maker, Function) or not _compiles(maker.node):
        return False
    return not any(isinstance(node, (ast.If, ast.Try)) for node in walk_scope(body_of(maker.node)))


def _making(frame: Frame, loop: Loop) -> ast.AST | None:
    """Where the function that a frame is calling was compiled, if the frame does that anew each time."""
    called = getattr(frame.node, "func", None)
    if isinstance(called, ast.Name):
        body = body_of(frame.definition) if frame.definition else frame.scope.source.tree.body
        simple = [one for one in _unconditional(body, loop) if isinstance(one, (ast.Assign, ast.FunctionDef))]
        before = [one for one in simple if one.lineno < called.lineno and called.id in bound_names(one)]
        binder = max(before, key=lambda one: one.lineno, default=None)
        if isinstance(binder, ast.FunctionDef):
            return next(filter(_compiles, binder.decorator_list), None)
        called = binder and binder.value
    if isinstance(called, ast.Call) and (_compiles(called.func) or _is_factory(frame, called)):
        return called
    return None


def _is_steady(value: Value, loop: Loop, depth: int = 6) -> bool:
    """Whether a function is made only of what was there before the loop."""
    if isinstance(value, Bound):
        return _is_steady(value.function, loop) and _is_steady(value.receiver, loop)
    if not isinstance(value, Store) or not depth:
        return isinstance(value, External) or (type(value) is Unknown and _is_held_outside(value, loop))
    if value.born < loop.began_in_heap:
        return not isinstance(value, Dict)  # a sweep changes its config in place
    if isinstance(value, Rule):
        return _is_steady(value.wraps, loop, depth - 1)
    if isinstance(value, Function):
        own = {*value.parameters.positional, *(name for one in body_of(value.node) for name in bound_names(one))}
        holders = {name: value.scope.holder(name) for name in _variables(value.node) - own}
        local = [scope.cells[name] for name, scope in holders.items() if scope.parent and name in scope.cells]
        is_swept = isinstance(loop.node, ast.For) and not names_read(loop.node.target).isdisjoint(holders)
        return not is_swept and all(one is value or _is_steady(one, loop, depth - 1) for one in local)
    return False


def _is_held_outside(value: Value, loop: Loop) -> bool:
    """Whether it is a variable's that the loop never assigns."""
    assigned = bound_names(loop.node) if isinstance(loop.node, ast.stmt) else ()
    return any(held is value and name not in assigned for name, held in loop.frame.scope.cells.items())


def _is_written_for_a_step(value: Value, making: ast.AST, frame: Frame, loop: Loop) -> bool:
    """A function that a factory makes, or that holds the number of the round, may be meant to be another each time."""
    while isinstance(value, Rule):
        value = value.wraps
    if isinstance(value, Function) and value.scope is not frame.scope:
        return False
    code = value.node if isinstance(value, Function) else making
    return not (frame is loop.frame and repetition.reads_item(loop, code))


@once_per_node
def _variables(node: ast.AST) -> set[str]:
    return {one.id for one in nodes_in(node, ast.Name)}


def called(run: Run, function: Value) -> None:
    """`function` is about to be traced and compiled."""
    # Equinox's transforms give trees, which are told apart by the function that they hold.
    while isinstance(function, Rule) and function.name.startswith(("nnx.traced", "equinox.filter_")):
        function = function.wraps
    is_made = isinstance(function, (Function, Rule)) or (isinstance(function, Instance) and function.cls is PARTIAL)
    if not is_made or not isinstance(function, Store) or any(run.tracing.transforms) or not run.frame.checked:
        return
    around = [loop for loop in run.path.loops if 0 < loop.began_in_heap < function.born and loop.may_repeat]
    if not around or not isinstance((loop := around[-1]).node, ast.stmt) or not (making := _making(run.frame, loop)):
        return
    chain, definition = chain_of(run), run.frame.definition
    if any(place.is_in_test for place in chain) or any(
        not _CACHING.isdisjoint(names_read(one)) for one in getattr(definition, "decorator_list", ())
    ):
        return
    # A function that serves a whole inner loop, or holds an item of a sweep, may be meant to be another each time.
    is_once, is_counted = loop is run.path.loops[-1], repetition.is_counted(loop)
    is_steady = _is_steady(function, loop) and not repetition.is_sweep(loop, chain)
    is_whole_training = run.state(History).last_seeding > loop.round_began
    if not (is_once or (is_steady and is_counted and not is_whole_training)):
        return
    # A benchmark compiles anew for each size that it measures.
    calls = chain[repetition.depth_in(chain, loop) or 0 :]
    is_measured = not is_counted and (repetition.is_timing(loop, calls) or chain[-1].serves_tests)
    is_step = is_counted and not repetition.is_search(loop) and not repetition.is_occasional(loop, chain)
    is_needless = is_steady or (is_step and _is_written_for_a_step(function, making, run.frame, loop))
    here = Place(chain[-1].source, making)
    start = repetition.start_of(loop)
    report(
        run,
        (*chain[:-1], here),
        Code.RECOMPILE,
        "A new function is made and compiled in every round of a loop",
        "jit knows a function by its identity: make it once, outside the loop, and pass what changes as arguments",
        [start.note(f"the loop is on {start.line(here)}", "each round compiles again")],
        is_sure=is_needless and not is_measured and not repetition.is_in_one_round(loop, chain),
    )


def _may_compile(run: Run, function: Function, variables: Keywords) -> bool:
    return bool(run.path.loops) and any(map(_compiles, body_of(function.node)))


WORTH_FOLLOWING.append(_may_compile)
