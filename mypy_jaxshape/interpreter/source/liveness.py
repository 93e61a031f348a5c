"""Which variables of a loop hand nothing from one round to the next."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from mypy_jaxshape.interpreter.source.effects import effects_of
from mypy_jaxshape.interpreter.source.syntax import assigned_names, body_of, nodes_in, once_per_node

LoopStatement = ast.For | ast.AsyncFor | ast.While


def _loaded(node: ast.AST) -> set[str]:
    names = {one.id for one in nodes_in(node, ast.Name) if type(one.ctx) is not ast.Store}
    return names | counters(node)


def _stored(node: ast.AST) -> set[str]:
    return {one.id for one in nodes_in(node, ast.Name) if type(one.ctx) is ast.Store}


def counters(node: ast.AST) -> set[str]:
    """The variables that it adds to, as in `step += 1`."""
    return {one.target.id for one in nodes_in(node, ast.AugAssign) if isinstance(one.target, ast.Name)}


def _targets(*targets: ast.expr) -> set[str]:
    inner = (_targets(*one.elts) for one in targets if isinstance(one, (ast.Tuple, ast.List)))
    return {one.id for one in targets if isinstance(one, ast.Name)}.union(*inner)


def _follow(statements: Sequence[ast.stmt], assigned: set[str], live: set[str]) -> set[str]:
    """Add to `live` what may be read before it is assigned. Gives what is then certainly assigned."""
    for node in statements:
        if isinstance(node, ast.If):
            live |= _loaded(node.test) - assigned
            assigned = _follow(node.body, assigned, live) & _follow(node.orelse, assigned, live)
        elif isinstance(node, ast.For):
            live |= (_loaded(node.iter) | _loaded(node.target)) - assigned
            _follow(node.body, assigned | _targets(node.target), live)
            _follow(node.orelse, assigned, live)
        elif isinstance(node, (ast.With, ast.Try, ast.While)):
            live.update(*(_loaded(part) - assigned for part in ast.iter_child_nodes(node) if part not in node.body))
            _follow(node.body, assigned, live)
        else:
            live |= _loaded(node) - assigned
            assigned = assigned | _targets(*node.targets) if isinstance(node, ast.Assign) else assigned
    return assigned


@once_per_node
def _overwritten(loop: LoopStatement) -> set[str]:
    live = _loaded(loop.test if isinstance(loop, ast.While) else loop.target)
    _follow(loop.body, set() if isinstance(loop, ast.While) else _targets(loop.target), live)
    return _stored(loop) - live


@once_per_node
def closed_over(definition: ast.AST) -> set[str]:
    """At least the outer variables that it reads."""
    if not isinstance(definition, (ast.FunctionDef, ast.Lambda)):
        return _loaded(definition)
    own = assigned_names(body_of(definition)) - effects_of(definition).rebound
    return _loaded(definition) - own - {one.arg for one in nodes_in(definition.args, ast.arg)}


def dead_variables(loop: LoopStatement, scope: ast.AST) -> set[str]:
    """Those that each round assigns before it reads them, and that no function from outside the loop reads."""
    kinds: tuple[type[ast.AST], ...] = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)
    closures = {one for kind in kinds for one in nodes_in(scope, kind) if one not in nodes_in(loop, kind)} - {scope}
    return _overwritten(loop).difference(*map(closed_over, closures))
