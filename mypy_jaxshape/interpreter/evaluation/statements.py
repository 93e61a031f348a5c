"""Statements. Each gives UNREACHABLE if no path goes on to the next one."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from mypy_jaxshape.interpreter.contracts import checking
from mypy_jaxshape.interpreter.contracts.reading import has_shapes
from mypy_jaxshape.interpreter.contracts.renaming import equate_names
from mypy_jaxshape.interpreter.diagnostics import verdicts
from mypy_jaxshape.interpreter.evaluation import classes, exceptions, guards, loops, modules, patterns
from mypy_jaxshape.interpreter.evaluation.assignment import failed_at, forget_targets, named
from mypy_jaxshape.interpreter.evaluation.branching import branch
from mypy_jaxshape.interpreter.evaluation.expressions import define_function
from mypy_jaxshape.interpreter.evaluation.operators import BINARY
from mypy_jaxshape.interpreter.evaluation.patches import forget_patched
from mypy_jaxshape.interpreter.narrowing import shapes
from mypy_jaxshape.interpreter.narrowing.assumptions import sharpen_variables
from mypy_jaxshape.interpreter.source.builtin_types import class_of
from mypy_jaxshape.interpreter.source.functions import Function
from mypy_jaxshape.interpreter.source.syntax import is_overload
from mypy_jaxshape.interpreter.state.frames import UNREACHABLE
from mypy_jaxshape.interpreter.state.observers import DROPPED
from mypy_jaxshape.values import MISSING, Failure, Unknown, Value

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run


def run_block(run: Run, statements: Sequence[ast.stmt]) -> Value:
    for statement in statements:
        run.spend()
        try:
            outcome = _RUNNERS.get(type(statement), _nothing)(run, statement)
        except Failure as failure:
            if not run.frame.checked or not verdicts.settle(run, failure):
                raise
            outcome = _recover(run, statement)
        if outcome is UNREACHABLE:
            return UNREACHABLE
    return None


def _recover(run: Run, statement: ast.stmt) -> Value:
    """Go on after a finding, so that one mistake does not hide the next."""
    forget_targets(run, statement)
    if isinstance(statement, (ast.Return, ast.Raise, ast.If)):
        run.frame.returns.arrive(run, Unknown(failed_at(run, statement)))
    return UNREACHABLE if isinstance(statement, (ast.Return, ast.Raise)) else None


def _nothing(run: Run, node: ast.stmt) -> None:
    pass


def _expression(run: Run, node: ast.Expr) -> None:
    if not isinstance(node.value, ast.Constant):
        run.evaluate(node.value)
        _note_dropped(run, node)


def _note_dropped(run: Run, node: ast.Expr | ast.Assign) -> None:
    for notice in DROPPED if run.frame.checked and run.frame.node is node.value else ():
        notice(run, node)


def _assign(run: Run, node: ast.Assign) -> None:
    targets, source = node.targets, node.value
    if type(source) is ast.Attribute and isinstance(targets[0], (ast.Tuple, ast.List)):
        shapes.from_unpacking(run, targets[0], source)
    elif type(source) is ast.Subscript and not isinstance(targets[0], (ast.Tuple, ast.List)):
        shapes.from_size(run, source, getattr(targets[0], "id", None))
    value = run.evaluate(source)
    if node is run.frame.last_statement:
        _note_dropped(run, node)
    if type(value) is int or type(source) is ast.Tuple:
        value = named(run, value, targets[0], source)
    for target in targets:
        run.assign(target, value, site=True)


def _annotated_assign(run: Run, node: ast.AnnAssign) -> None:
    scope = run.frame.scope
    value = MISSING if node.value is None else named(run, run.evaluate(node.value), node.target, node.value)
    if scope.annotations is not None and isinstance(node.target, ast.Name):
        scope.annotations[node.target.id] = node.annotation
    elif scope.source.first_party or scope.source.is_stub:
        hint = run.hint(node.annotation, scope, complain=run.frame.checked)
        if has_shapes(run, hint) and (value is not MISSING or scope.source.is_stub):
            run.at(node.value or node, (value,))
            known = Unknown("it has only a stub") if value is MISSING or scope.source.is_stub else value
            equate_names(run, hint, known, node)
            value = checking.annotated_value(run, hint, known, node)
    if value is not MISSING:
        run.assign(node.target, value, site=True)


def _augmented_assign(run: Run, node: ast.AugAssign) -> None:
    target, owner = node.target, MISSING
    if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Call):
        owner = run.evaluate(target.value)  # only once, as the call may have effects
        run.at(target, (owner,))
    name = getattr(target, "attr", "")
    left = run.evaluate(target) if owner is MISSING else run.get_attribute(owner, name)
    right = run.evaluate(node.value)
    run.at(node, (left, right))
    cls, in_place = class_of(left), f"__i{BINARY[type(node.op)].name}__"
    result = (
        NotImplemented if cls is None or cls.lookup(in_place) is MISSING else run.call_method(left, in_place, right)
    )
    result = run.binary(type(node.op), left, right) if result is NotImplemented else result
    if owner is MISSING:
        run.assign(target, result)
    else:
        run.set_attribute(owner, name, result)


def _delete(run: Run, node: ast.Delete) -> None:
    for target in node.targets:
        run.assign(target, Unknown("it was deleted") if isinstance(target, ast.Name) else MISSING)


def _return(run: Run, node: ast.Return) -> Value:
    value = None if node.value is None else run.evaluate(node.value)
    frame = run.frame
    if frame.bound_contract and frame.scope.source.first_party:
        run.at(node.value or node, (value,))
        frame.bound_contract.check_result(value)
    if node is frame.last_statement:
        frame.result = value
        return None
    frame.returns.arrive(run, value)
    return UNREACHABLE


def _leave_loop(run: Run, node: ast.Break | ast.Continue) -> Value:
    if run.frame.loops:
        run.frame.loops[-1][isinstance(node, ast.Continue)].arrive(run)
    return UNREACHABLE


def _if(run: Run, node: ast.If) -> Value:
    splits, taken = run.path.splits, []
    may_split = len(run.frames) == 1 and not run.frame.loops

    def arm(answer: bool, statements: list[ast.stmt]) -> Value:
        is_chosen = may_split and splits.chosen is not None and splits.chosen[0] is node
        if is_chosen and splits.chosen != (node, answer):
            return UNREACHABLE
        taken.append(answer)
        outcome = run_block(run, statements)
        went_on.append(is_chosen)
        return outcome

    went_on: list[bool] = []
    outcome = branch(run, node.test, lambda: arm(True, node.body), lambda: arm(False, node.orelse))
    is_guard = type(node.body[0]) is ast.Raise and not node.orelse
    splits.committed |= any(went_on)
    if may_split and len(went_on) == 2 and splits.blurred:
        splits.worthwhile[node] = None
    if len(taken) == 2 and is_guard and outcome is not UNREACHABLE:
        sharpen_variables(run)
    run.frame.skipped_code |= len(taken) == 1 and not is_guard and bool(node.orelse or not taken[0])
    return outcome


def _define(run: Run, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
    overloads = is_overload(node)
    if overloads and not run.frame.scope.source.is_stub:
        return
    decorators = [] if overloads else [run.evaluate(decorator) for decorator in node.decorator_list]
    value = classes.define_class(run, node) if isinstance(node, ast.ClassDef) else define_function(run, node)
    if overloads and isinstance(value, Function):
        # One overload of a stub stands for them all, and another may have other parameters.
        names = (*value.parameters.positional, *value.parameters.keyword_only)
        value.defaults = {name: Unknown("it has a default") for name in names}
        value.parameters.rest = value.parameters.rest or "*"
        value.parameters.keywords = value.parameters.keywords or "**"
    for place in reversed(range(len(decorators))):
        run.at(node.decorator_list[place])
        value = run.call(decorators[place], [value], {})
    run.bind(node.name, value)


def _import(run: Run, node: ast.Import) -> None:
    for alias in node.names:
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        run.bind(alias.asname or name, module := modules.import_module(run, name, run.frame.scope.source))
        forget_patched(run, module)


def _import_from(run: Run, node: ast.ImportFrom) -> None:
    if run.whole_program and run.frame.checked:
        forget_patched(run, modules.import_module(run, node.module or "", run.frame.scope.source, node.level))
    for alias in node.names:
        if alias.name != "*":
            value = modules.imported_name(run, run.frame.scope.source, node, alias.name)
            run.bind(alias.asname or alias.name, value)
            forget_patched(run, value)


def _declare_outer(run: Run, node: ast.Global | ast.Nonlocal) -> None:
    scope = run.frame.scope
    if scope.parent is not None:
        scope.outer = scope.outer or {}
        for name in node.names:
            scope.outer[name] = scope.parent.holder(name if isinstance(node, ast.Nonlocal) else "")


def _type_alias(run: Run, node: Any) -> None:
    run.bind(node.name.id, run.hint(node.value, run.frame.scope, complain=run.frame.checked))


_RUNNERS: dict[type | None, Callable[[Run, Any], Value]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated_assign,
    ast.AugAssign: _augmented_assign,
    ast.Delete: _delete,
    ast.Return: _return,
    ast.Break: _leave_loop,
    ast.Continue: _leave_loop,
    ast.If: _if,
    ast.For: loops.run_for,
    ast.AsyncFor: loops.run_for,
    ast.While: loops.run_while,
    ast.FunctionDef: _define,
    ast.AsyncFunctionDef: _define,
    ast.ClassDef: _define,
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    ast.Global: _declare_outer,
    ast.Nonlocal: _declare_outer,
    ast.Raise: guards.run_raise,
    ast.Assert: guards.run_assert,
    ast.Try: exceptions.run_try,
    ast.TryStar: exceptions.run_try,
    ast.With: exceptions.run_with,
    ast.AsyncWith: exceptions.run_with,
    ast.Match: patterns.run_match,
    getattr(ast, "TypeAlias", None): _type_alias,  # since Python 3.12
}
