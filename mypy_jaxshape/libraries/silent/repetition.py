"""What a loop is for, as far as its code tells. Sweeps, timings and evaluations repeat things on purpose."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from mypy_jaxshape.interpreter.source.effects import names_read
from mypy_jaxshape.interpreter.source.syntax import bound_names, last_name, nodes_in, root_name, walk_scope
from mypy_jaxshape.interpreter.state.rounds import Loop
from mypy_jaxshape.libraries.silent.destinations import Destinations
from mypy_jaxshape.libraries.silent.reporting import Chain, Place
from mypy_jaxshape.libraries.silent.spelling import CLOCKS, names_called

_STEPS = ("update", "step", "apply_gradients")  # an optimizer that is an object takes one


def start_of(loop: Loop) -> Place:
    node = loop.node
    head = node.iter if isinstance(node, ast.For) else node.test if isinstance(node, ast.While) else node
    assert head is not None
    return Place(loop.frame.scope.source, head)


def depth_in(chain: Chain, loop: Loop) -> int | None:
    """The place in the chain of the operation that is written in the loop's body."""
    depth = next((depth for depth, place in enumerate(chain) if place.frame is loop.frame), None)
    return None if depth is None else min(depth + loop.is_traced, len(chain) - 1)


def is_counted(loop: Loop) -> bool:
    """Whether its rounds are steps, and not the items of a collection."""
    if loop.is_traced or isinstance(loop.node, ast.While):
        return True
    names = names_called(start_of(loop).node)
    return not names.isdisjoint(("range", "trange", "count")) and "len" not in names


def ignores_item(loop: Loop) -> bool:
    if isinstance(loop.node, ast.For):
        return all(names_read(loop.node.target).isdisjoint(names_read(statement)) for statement in loop.node.body)
    for node in walk_scope([loop.frame.definition or loop.frame.scope.source.tree], nested=True):
        if isinstance(node, (ast.ListComp, ast.GeneratorExp)) and node.generators[-1].iter is loop.node:
            return names_read(node.generators[-1].target).isdisjoint(names_read(node.elt))
    return False


def has_trials(loop: Loop) -> bool:
    """Whether its rounds compute with their items, and do not just count them."""
    if not isinstance(loop.node, ast.For):
        return False
    return Destinations(Place(loop.frame.scope.source, loop.node.target, loop.frame)).is_computed_with


def reads_item(loop: Loop, call: ast.AST) -> bool:
    return isinstance(loop.node, ast.For) and not names_read(loop.node.target).isdisjoint(names_read(call))


def _conditions(loop: Loop, chain: Chain) -> list[ast.expr]:
    """Those under which the loop makes these calls."""
    if not isinstance(loop.node, ast.stmt) or (depth := depth_in(chain, loop)) is None:
        return []
    conditionals = (one for one in walk_scope([loop.node]) if isinstance(one, ast.If))
    return [one.test for one in conditionals if chain[depth].node in walk_scope(one.body)]


def is_occasional(loop: Loop, chain: Chain) -> bool:
    """Whether the loop makes these calls only under a condition, as a training does to evaluate or to log."""
    return bool(_conditions(loop, chain))


def is_in_one_round(loop: Loop, chain: Chain) -> bool:
    """As under `if step == 0`."""
    for test in _conditions(loop, chain):
        match test:
            case ast.Compare(ast.Name() as item, [ast.Eq()]) if reads_item(loop, item):
                return True
    return False


def is_timing(loop: Loop, calls: Chain) -> bool:
    """Training loops are timed too, but they go through data, and seldom wait for results."""
    names = names_called(loop.frame.definition or loop.frame.scope.source.tree)
    waits = "block_until_ready" in names
    is_timed = (waits and ignores_item(loop)) if loop.last_gradient else (waits or not CLOCKS.isdisjoint(names))
    helpers = [place.frame.definition for place in calls[1:] if place.frame and place.frame.definition]
    is_timed |= not is_counted(loop) and any(not CLOCKS.isdisjoint(names_called(helper)) for helper in helpers)
    return is_timed and not loop.is_traced


def _updates(code: list[ast.AST]) -> Iterator[ast.AST]:
    """The calls whose result is assigned to one of their own arguments, as in `x = step(x)`."""
    for statement in walk_scope(code, nested=True):
        if isinstance(statement, ast.Assign) and isinstance(call := statement.value, ast.Call):
            targets = {ast.unparse(part) for one in statement.targets for part in getattr(one, "elts", [one])}
            arguments = (*call.args, *(keyword.value for keyword in call.keywords))
            if not targets.isdisjoint(map(ast.unparse, arguments)):
                yield call


def feeds_itself(place: Place) -> bool:
    return place.node in _updates([place.scope])


def _carries(body: list[ast.stmt]) -> bool:
    """Whether a call is given something that the round before has assigned."""
    unassigned, assigned = set[str](), set[str]()
    for statement in body:
        unassigned.update(*(names_read(call) - assigned for call in nodes_in(statement, ast.Call)))
        assigned.update(bound_names(statement))
    return not unassigned.isdisjoint(assigned)


def only_repeats(loop: Loop, call: ast.AST) -> bool:
    """Whether the call is the same in each round, or a step from one to the next. An evaluation gets fresh data."""
    body = loop.node.body if isinstance(loop.node, ast.For) else []
    fresh = {name for statement in body for name in bound_names(statement)}
    return ignores_item(loop) and (fresh.isdisjoint(names_read(call)) or _carries(body))


def _changes_in_place(code: Sequence[ast.AST]) -> bool:
    return any(
        (isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.Expr) and last_name(getattr(node.value, "func", None)) in _STEPS)
        for node in walk_scope(code, nested=True)
    )


def learns_from(loop: Loop, calls: Chain) -> bool:
    """Whether the call has a part in what its gradients change. An analysis, a sweep or a log only collects results."""
    if is_sweep(loop, calls):
        return False
    if loop.node is None or not Destinations(calls[0]).is_only_collected(loop.node):
        return True
    return loop.stepping is calls[0].node and _changes_in_place([place.scope for place in calls[1:]])


def goes_on(loop: Loop) -> bool:
    """Whether a round builds on the one before. Those of a sweep start afresh."""
    return is_counted(loop) or any(_updates(getattr(loop.node, "body", [])))


def is_search(loop: Loop) -> bool:
    """Whether it goes on until something is found, and hands nothing from one call to the next."""
    return isinstance(loop.node, ast.While) and not loop.last_step and not any(_updates([*loop.node.body]))


def is_sweep(loop: Loop, chain: Chain) -> bool:
    """Whether its items are written out, or those of a dict or a grid, or the models that it calls."""
    depth = depth_in(chain, loop)
    called = getattr(chain[depth].node, "func", None) if depth is not None else None
    if isinstance(loop.node, ast.For) and called and root_name(called) in names_read(loop.node.target):
        return True
    head = start_of(loop).node
    is_written_out = any(isinstance(node, (ast.List, ast.Tuple)) for node in walk_scope([head]))
    return is_written_out or not names_called(head).isdisjoint(("items", "values", "product"))
