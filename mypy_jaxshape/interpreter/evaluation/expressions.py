"""Expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from mypy_jaxshape.interpreter.evaluation import modules
from mypy_jaxshape.interpreter.evaluation.assignment import named
from mypy_jaxshape.interpreter.evaluation.branching import branch
from mypy_jaxshape.interpreter.evaluation.comprehensions import collected, generator_expression
from mypy_jaxshape.interpreter.evaluation.conditions import negate
from mypy_jaxshape.interpreter.evaluation.text import formatted, joined
from mypy_jaxshape.interpreter.narrowing import shapes
from mypy_jaxshape.interpreter.source.functions import Function
from mypy_jaxshape.interpreter.source.syntax import Definition, default_expressions
from mypy_jaxshape.values import (
    MISSING,
    MORE_KEYWORDS,
    Array,
    Dict,
    Entries,
    Items,
    Keywords,
    List,
    Opaque,
    Set,
    Unknown,
    Value,
    concatenate,
    find_variadic,
    is_key,
    make_tuple,
    unless_none,
)

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run


def evaluate(run: Run, node: ast.expr) -> Value:
    frame = run.frame
    # A third of all expressions are local variables.
    value = frame.scope.cells.get(node.id, MISSING) if type(node) is ast.Name else MISSING
    if value is MISSING:
        value = run.evaluators.get(type(node), _unsupported)(run, node)
    if frame.checked:
        if type(value) is Array or type(value) is Unknown:
            run.report.note_origin(value, frame.scope.source, node)
            if run.budget.reserve and type(value) is Array:
                run.budget.draw_reserve()
        if run.report.every_expression:
            run.report.observe(frame.scope.source, node, value)
    return value


def _unsupported(run: Run, node: ast.expr) -> Value:
    return run.unknown(f"{type(node).__name__} expressions are not followed")


def _name(run: Run, node: ast.Name) -> Value:
    name, scope = node.id, run.frame.scope
    while name not in scope.cells:
        if scope.parent is None:
            return modules.global_name(run, scope, name)
        scope = scope.parent
    return scope.cells[name]


def _attribute(run: Run, node: ast.Attribute) -> Value:
    owner = unless_none(evaluate(run, node.value))
    run.at(node, (owner, None))
    return run.get_attribute(owner, node.attr)


def _subscript(run: Run, node: ast.Subscript) -> Value:
    if getattr(node.value, "attr", None) == "shape":
        shapes.from_size(run, node)
    owner, key = unless_none(evaluate(run, node.value)), evaluate(run, node.slice)
    run.at(node, (owner, key))
    return run.get_item(owner, key)


def _slice(run: Run, node: ast.Slice) -> Value:
    return slice(*[bound and evaluate(run, bound) for bound in (node.lower, node.upper, node.step)])


def _items(run: Run, nodes: Sequence[ast.expr]) -> Items:
    values: list[Value] = []
    for node in nodes:
        if type(node) is ast.Starred:
            return _with_stars(run, tuple(values), nodes[len(values) :])
        values.append(evaluate(run, node))
    return tuple(values)


def _with_stars(run: Run, items: Items, nodes: Sequence[ast.expr]) -> Items:
    for node in nodes:
        value = evaluate(run, node.value if isinstance(node, ast.Starred) else node)
        run.at(node, (value,))
        items = concatenate(items, run.iterate(value) if isinstance(node, ast.Starred) else (value,))
    return items


def call_operands(run: Run, node: ast.Call) -> tuple[Value, Items, Keywords]:
    callee, args = evaluate(run, node.func), _items(run, node.args)
    kwargs: Keywords = {}
    for keyword in node.keywords:
        value = evaluate(run, keyword.value)
        if keyword.arg:
            kwargs[keyword.arg] = value
        elif (entries := run.entries(value)) is None:
            kwargs[MORE_KEYWORDS] = value
        else:
            kwargs.update({str(key): item for key, item in entries.items()})
    run.at(node, operands := (callee, args, kwargs))
    return operands


def _call(run: Run, node: ast.Call) -> Value:
    callee, args, kwargs = call_operands(run, node)
    return run.call(callee, args, kwargs)


def _binary(run: Run, node: ast.BinOp) -> Value:
    left, right = unless_none(evaluate(run, node.left)), unless_none(evaluate(run, node.right))
    run.at(node, (left, right))
    return run.binary(type(node.op), left, right)


def _unary(run: Run, node: ast.UnaryOp) -> Value:
    value = evaluate(run, node.operand)
    run.at(node, (value, None))
    return negate(run, value) if isinstance(node.op, ast.Not) else run.unary(type(node.op), value)


def _compare(run: Run, node: ast.Compare, place: int = 0, left: Value = None) -> Value:
    left = left if place else evaluate(run, node.left)
    right = evaluate(run, node.comparators[place])
    run.at(node, (left, right))
    run.frame.compared = left, right
    result = run.compare(type(node.ops[place]), left, right)
    if isinstance(result, Opaque) and shapes.is_rank(node.left):
        result.is_probe = True
    if place + 1 == len(node.ops):
        return result
    return _short_circuit(run, result, True, partial(_compare, run, node, place + 1, right))


def _boolean(run: Run, node: ast.BoolOp, place: int = 0) -> Value:
    value = evaluate(run, node.values[place])
    if place + 1 == len(node.values):
        return value
    run.at(node.values[place], (value,))
    return _short_circuit(run, value, isinstance(node.op, ast.And), lambda: _boolean(run, node, place + 1))


def _short_circuit(run: Run, first: Value, goes_on: bool, rest: Callable[[], Value]) -> Value:
    """`first and rest()` if evaluation `goes_on` when `first` is true, else `first or rest()`."""
    answer = run.truth(first)
    if answer is not None:
        return rest() if answer == goes_on else first
    seen: list[tuple[Value, bool | None]] = []

    def go_on() -> Value:
        value = rest()
        seen.append((value, None if isinstance(value, Array) else run.truth(value)))
        return value

    arms = (go_on, lambda: first)
    result = run.fork(first, *(arms if goes_on else arms[::-1]))
    if seen and isinstance(result, Opaque) and result is not first and result is not seen[0][0]:
        result.implies = goes_on, (first, seen[0][0])
        if seen[0][1] is (not goes_on):
            run.assume(result, not goes_on)
    return result


def _conditional(run: Run, node: ast.IfExp) -> Value:
    return branch(run, node.test, lambda: evaluate(run, node.body), lambda: evaluate(run, node.orelse))


def keyed_entries(pairs: Items) -> Entries | None:
    """The entries that (key, value) tuples make, if all the keys are known."""
    known = [pair for pair in pairs if isinstance(pair, tuple) and len(pair) == 2 and is_key(pair[0])]
    return dict(known) if len(known) == len(pairs) else None


def make_set(items: Items) -> Set:
    return Set(dict.fromkeys(items) if find_variadic(items) is None and all(map(is_key, items)) else None)


def _dict(run: Run, node: ast.Dict) -> Value:
    pairs: list[Value] = []
    for key, value in zip(node.keys, node.values, strict=True):
        if key is not None:
            pairs.append((evaluate(run, key), named(run, evaluate(run, value), key, value)))
        else:
            entries = run.entries(evaluate(run, value))
            pairs.extend([MISSING] if entries is None else entries.items())
    return Dict(keyed_entries(tuple(pairs)))


def define_function(run: Run, node: Definition) -> Function:
    scope = run.frame.scope
    defaults = {name: evaluate(run, default) for name, default in default_expressions(node).items()}
    function = Function(node, scope.closure or scope, scope.prefix + getattr(node, "name", "<lambda>"), defaults)
    if run.frame.checked and not run.whole_program and len(run.frames) == 1 and not run.path.suppression_depth:
        run.report.closures.append((function, dict(function.scope.cells)))
    return function


def _named(run: Run, node: ast.NamedExpr) -> Value:
    value = evaluate(run, node.value)
    run.assign(node.target, value)
    return value


def _yield(run: Run, node: ast.Yield | ast.YieldFrom) -> Value:
    value = None if node.value is None else evaluate(run, node.value)
    if (yields := run.frame.yields) is not None:
        run.at(node, (value,))
        yields.add(run, run.iterate(value) if isinstance(node, ast.YieldFrom) else (value,))
    return Unknown("what is sent to a generator is not known")


EVALUATORS: dict[type, Callable[[Run, Any], Value]] = {
    ast.Constant: lambda run, node: node.value,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: _call,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.BoolOp: _boolean,
    ast.IfExp: _conditional,
    ast.Tuple: lambda run, node: make_tuple(_items(run, node.elts)),
    ast.List: lambda run, node: List(_items(run, node.elts)),
    ast.Set: lambda run, node: make_set(_items(run, node.elts)),
    ast.Dict: _dict,
    ast.ListComp: lambda run, node: List(collected(run, node)),
    ast.GeneratorExp: generator_expression,
    ast.SetComp: lambda run, node: make_set(collected(run, node)),
    ast.DictComp: lambda run, node: Dict(keyed_entries(collected(run, node))),
    ast.Lambda: define_function,
    ast.NamedExpr: _named,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    ast.JoinedStr: lambda run, node: joined(_items(run, node.values)),
    ast.FormattedValue: formatted,
}
