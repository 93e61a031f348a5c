"""Where the result of an operation goes in its function, by the names that it is given."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from mypy_jaxshape.interpreter.source.liveness import closed_over
from mypy_jaxshape.interpreter.source.syntax import last_name, nodes_in, once_per_node, root_name, walk_scope
from mypy_jaxshape.libraries.silent.reporting import Place

_SELECTING = ("where", "select", "cond", "switch", "select_n")
_SHOWING = ("print", "format", "str", "repr", "float", "int", "item", "tolist", "block_until_ready")


def _written(node: ast.AST) -> list[ast.expr]:
    """What a statement assigns to, or the object that it adds to."""
    if isinstance(node, ast.Expr):
        called = getattr(node.value, "func", None)
        return [called.value] if isinstance(called, ast.Attribute) and called.attr in ("append", "extend") else []
    targets = [*getattr(node, "targets", ()), *filter(None, [getattr(node, "target", None)])]
    for target in targets:
        targets += getattr(target, "elts", ())
    return targets


@once_per_node
def _users(scope: ast.AST) -> dict[ast.AST, list[ast.AST]]:
    """What is computed from each node. A nested definition is one operation, on the variables that it closes over."""
    body = getattr(scope, "body", [])
    nodes = walk_scope(body) if isinstance(body, list) else walk_scope([body])
    reads: dict[str | None, list[ast.AST]] = {}
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            reads.setdefault(node.id, []).append(node)
        for name in closed_over(node) if isinstance(node, (ast.FunctionDef, ast.Lambda)) else ():
            reads.setdefault(name, []).append(node)
    users: dict[ast.AST, list[ast.AST]] = {node: [] for node in nodes}
    for node in nodes:
        for child in ast.iter_child_nodes(node):
            if child in users and not isinstance(child, ast.stmt):
                users[child].append(node)
        names = [node.name] if isinstance(node, ast.FunctionDef) else map(root_name, _written(node))
        users[node] += [read for name in names for read in reads.get(name, ())]
        if isinstance(node, ast.Return) or node is body:
            users[node].append(scope)
    return users


def _indexed(node: ast.expr) -> ast.expr | None:
    """`x` for `x[i]` and for `x.ravel().at[i].set(y)`."""
    found = None
    while isinstance(node, (ast.Subscript, ast.Attribute, ast.Call)):
        is_indexed = found is not None or isinstance(node, ast.Subscript)
        node = node.func if isinstance(node, ast.Call) else node.value
        found = node if is_indexed else None
    return found


def _conditions(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return [side for side in (node.left, node.right) if isinstance(side, ast.Compare)]
    return node.args[:1] if isinstance(node, ast.Call) and last_name(node.func) in _SELECTING else []


def _arms(scope: ast.AST) -> Iterator[tuple[str, bool, list[ast.AST]]]:
    """Each with its condition, and the answer that leads to it."""
    for node in nodes_in(scope, ast.If):
        test, answer = node.test, True
        while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, answer = test.operand, not answer
        yield ast.dump(test), answer, walk_scope(node.body)
        body = getattr(scope, "body", [])
        rest = body[body.index(node) + 1 :] if isinstance(node.body[-1], ast.Return) and node in body else []
        yield ast.dump(test), not answer, walk_scope([*node.orelse, *rest])


def _excluded_by(scope: ast.AST, operation: ast.AST) -> set[ast.AST]:
    """What stands under the opposite of a condition that an operation is under."""
    arms = list(_arms(scope))
    opposite = {(test, not answer) for test, answer, nodes in arms if operation in nodes}
    return {node for test, answer, nodes in arms if (test, answer) in opposite for node in nodes}


class Destinations:
    """With another operation `beside` it, only on the paths that have both."""

    def __init__(self, place: Place, beside: ast.AST | None = None) -> None:
        self._origin, self._scope = place.node, place.scope
        excluded = _excluded_by(place.scope, beside) if beside else ()
        self._reached, pending, users = set[ast.AST](), [place.node], _users(place.scope)
        while pending:
            if (node := pending.pop()) not in self._reached and node not in excluded:
                self._reached.add(node)
                pending += users.get(node, ())

    @property
    def leaves(self) -> bool:
        """Whether the function's caller gets it, or something that it has decided."""
        is_acted_on = any(isinstance(node, (ast.Yield, ast.If)) for node in self._reached)
        is_stored = any(isinstance(one, ast.Attribute) for node in self._reached for one in _written(node))
        return self._scope in self._reached or is_acted_on or is_stored

    @property
    def rearranges(self) -> bool:
        """Whether an array is replaced by its own items, as in `x = x[order]` or `x = permutation(key, x)`."""
        for node in self._reached:
            if isinstance(node, ast.Assign):
                sources = getattr(node.value, "args", ()) if node.value is self._origin else [_indexed(node.value)]
                if not {*map(ast.unparse, filter(None, sources))}.isdisjoint(map(ast.unparse, _written(node))):
                    return True
        return False

    @property
    def drops_a_part(self) -> bool:
        """Whether it is unpacked into variables, of which one is never read."""
        unpacking = [node for node in self._reached if isinstance(node, ast.Assign) and node.value is self._origin]
        read = {one.id for one in nodes_in(self._scope, ast.Name) if isinstance(one.ctx, ast.Load)}
        return any(isinstance(one, ast.Name) and one.id not in read for node in unpacking for one in _written(node))

    @property
    def is_an_option(self) -> bool:
        """Whether it is among the values that `where` or a mask chooses from, and has no say in the choice."""
        conditions = [condition for node in self._reached for condition in _conditions(node)]
        return bool(conditions) and self._reached.isdisjoint(conditions)

    @property
    def is_an_example(self) -> bool:
        """Whether a model is initialized on it, for which only its shape counts."""
        calls = (node for node in self._reached if isinstance(node, ast.Call) and last_name(node.func) == "init")
        return any(not self._reached.isdisjoint(call.args[1:]) for call in calls)

    @property
    def is_computed_with(self) -> bool:
        """Whether a call gets it, other than to print it."""
        called = {last_name(node.func) for node in self._reached - {self._origin} if isinstance(node, ast.Call)}
        return not called.issubset(_SHOWING)

    @property
    def is_only_shown(self) -> bool:
        return not (self.is_computed_with or self.leaves)

    @property
    def is_fed_back(self) -> bool:
        """Whether it has a part in its own operands, as it can have in a loop."""
        return not self._reached.isdisjoint({*walk_scope([self._origin], nested=True)} - {self._origin})

    def is_only_collected(self, loop: ast.AST) -> bool:
        """Whether the loop adds it to a list or a total, and otherwise at most prints it."""
        reached = self._reached.intersection(walk_scope([loop], nested=True)) - {self._origin}
        called = {last_name(node.func) for node in reached if isinstance(node, ast.Call)}
        is_summed = any(isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add) for node in reached)
        return (is_summed or "append" in called) and called.issubset(("append", *_SHOWING)) and not self.is_fed_back
