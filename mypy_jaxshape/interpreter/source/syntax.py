"""Questions about syntax trees."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


N = TypeVar("N", bound=ast.AST)


Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


NESTED_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)

# The lists that may hold something other than nodes.
_MIXED_LISTS = frozenset(["keys", "kw_defaults", "names", "kwd_attrs"])


def once_per_node(compute: Callable[[N], T]) -> Callable[[N], T]:
    """The answer is kept on the node, so that no cache keeps the tree of an edited file alive."""
    key = compute.__name__

    def remembered(node: N) -> T:
        kept: dict[str, T] = node.__dict__
        if key not in kept:
            kept[key] = compute(node)
        return kept[key]

    return remembered


@once_per_node
def default_expressions(node: Definition) -> dict[str, ast.expr]:
    args = node.args
    positional = [*args.posonlyargs, *args.args][len(args.posonlyargs) + len(args.args) - len(args.defaults) :]
    pairs = zip((*positional, *args.kwonlyargs), (*args.defaults, *args.kw_defaults), strict=True)
    return {arg.arg: default for arg, default in pairs if default is not None}


def body_of(node: Definition) -> list[ast.stmt]:
    return _lambda_body(node) if isinstance(node, ast.Lambda) else node.body


def is_placeholder(node: Definition) -> bool:
    """Whether it is decorated, and its body is only `...`, `pass` or a docstring."""
    return bool(getattr(node, "decorator_list", ())) and all(
        type(one) is ast.Pass or (type(one) is ast.Expr and type(one.value) is ast.Constant) for one in body_of(node)
    )


@once_per_node
def _lambda_body(node: Definition) -> list[ast.stmt]:
    assert isinstance(node, ast.Lambda)
    return [ast.copy_location(ast.Return(node.body), node.body)]


def walk_scope(nodes: Sequence[ast.AST], *, nested: bool = False) -> list[ast.AST]:
    """Every node, but none inside a function or class unless `nested`. `ast.walk` is much slower."""
    found, closed = list(nodes), () if nested else NESTED_SCOPES
    for node in found:
        kind = type(node)
        if kind is ast.Name or kind is ast.Constant:
            continue
        if type(node) is ast.Attribute:
            found.append(node.value)
        elif type(node) is ast.Call:
            found += (node.func, *node.args, *node.keywords)
        elif kind not in closed:
            for field in node._fields:
                child = getattr(node, field, None)
                if type(child) is list:
                    found += [one for one in child if isinstance(one, ast.AST)] if field in _MIXED_LISTS else child
                elif child is not None and field != "ctx" and isinstance(child, ast.AST):
                    found.append(child)
    return found


def nodes_in(node: ast.AST, kind: type[N]) -> Sequence[N]:
    """Those of one type, at any depth. A definition is walked only once, whatever is asked of it."""
    return _by_type(node).get(kind, ())


@once_per_node
def _by_type(node: ast.AST) -> dict[type, list[Any]]:
    groups = defaultdict[type, list[Any]](list)
    if type(node) is ast.Module or type(node) is ast.ClassDef:
        members = [one for one in node.body if type(one) in NESTED_SCOPES]
        inner = [one for one in ast.iter_child_nodes(node) if type(one) not in NESTED_SCOPES or type(one) is ast.Lambda]
        own = [node, *walk_scope(inner, nested=True)]
    else:
        members, own = [], walk_scope([node], nested=True)
    for one in own:
        groups[type(one)].append(one)
    for member in members:
        for kind, found in _by_type(member).items():
            groups[kind] += found
    return groups


def bound_names(statement: ast.stmt) -> list[str]:
    """The names that a statement may bind in its own scope."""
    found = []
    for node in walk_scope([statement]):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found.append(node.id)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            found.append(node.name)
        elif isinstance(node, ast.alias):
            found.append(node.asname or node.name.partition(".")[0])
    return found


def assigned_names(statements: Sequence[ast.stmt]) -> set[str]:
    """Those of the names that no import or definition binds."""
    return {one.id for one in walk_scope(statements) if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}


def root_name(node: ast.expr) -> str | None:
    """`a` for `a.b[0].c`."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def tests_name(node: ast.AST, name: str) -> bool:
    return last_name(node) == name


def is_decorated(definition: ast.AST, name: str) -> bool:
    decorators = getattr(definition, "decorator_list", None)
    return bool(decorators and any(tests_name(decorator, name) for decorator in decorators))


def is_overload(definition: ast.AST) -> bool:
    return is_decorated(definition, "overload")


def spelled_names(nodes: Sequence[ast.AST]) -> set[str]:
    """The attributes, keywords, imported names and whole strings in some code. The user's own variables are none."""
    found = set()
    for node in walk_scope(nodes, nested=True):
        if isinstance(node, ast.alias):
            found.update(node.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            found.update((node.module or "").split("."))
        elif isinstance(name := getattr(node, "attr", None) or getattr(node, "value", None), str):
            found.add(name)
        if isinstance(node, ast.keyword) and node.arg:
            found.add(node.arg)
    return found


Def = ast.FunctionDef | ast.AsyncFunctionDef


def definitions(
    statements: Sequence[ast.stmt], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Def | ast.ClassDef]]:
    """The functions, classes and methods that are not inside a function, with their enclosing classes."""
    for statement in statements:
        if isinstance(statement, (Def, ast.ClassDef)):
            yield path, statement
        if isinstance(statement, ast.ClassDef):
            yield from definitions(statement.body, (*path, statement.name))
        elif isinstance(statement, (ast.If, ast.Try, ast.With)):
            yield from definitions([*statement.body, *getattr(statement, "orelse", ())], path)
