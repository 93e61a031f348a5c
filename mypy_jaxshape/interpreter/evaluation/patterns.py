"""`match` statements."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mypy_jaxshape.interpreter.evaluation.branching import branch
from mypy_jaxshape.interpreter.evaluation.conditions import all_of, any_of, as_bool
from mypy_jaxshape.values import (
    MISSING,
    Class,
    Dict,
    External,
    Instance,
    List,
    OpenTuple,
    Unknown,
    Value,
    find_variadic,
    is_key,
)

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run


def run_match(run: Run, node: ast.Match) -> Value:
    return _first_case(run, run.evaluate(node.subject), node.cases)


def _first_case(run: Run, subject: Value, cases: Sequence[ast.match_case]) -> Value:
    if not cases:
        return None
    case = cases[0]

    def later() -> Value:
        return _first_case(run, subject, cases[1:])

    def body() -> Value:
        return run.run_block(case.body)

    matches = as_bool(_matches(run, case.pattern, subject))
    if case.guard is not None and matches is not False:
        # One condition for both, or each guarded case would double the work of the later ones.
        guard = case.guard
        matches = run.fork(matches, lambda: branch(run, guard, lambda: True, lambda: False), lambda: False)
    return run.fork(matches, body, later)


def _matches(run: Run, pattern: ast.pattern, value: Value) -> bool | None:
    """Whether the value fits. Captures are bound on the way."""
    if isinstance(pattern, ast.MatchValue):
        return run.equal(value, run.evaluate(pattern.value))
    if isinstance(pattern, ast.MatchSingleton):
        return run.truth(run.compare(ast.Is, value, pattern.value))
    if isinstance(pattern, ast.MatchOr):
        return any_of(_matches(run, option, value) for option in pattern.patterns)
    if isinstance(pattern, (ast.MatchAs, ast.MatchStar)):
        if pattern.name:
            run.bind(pattern.name, value)
        inner = getattr(pattern, "pattern", None)
        return _matches(run, inner, value) if inner else True
    fits, parts = _parts(run, pattern, value)
    if fits is not None:
        return fits and all_of(_matches(run, *part) for part in parts)
    for node in ast.walk(pattern):
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            run.bind(name, Unknown("the subject of a match is not known"))
    return None


def _parts(run: Run, pattern: ast.pattern, value: Value) -> tuple[bool | None, list[tuple[ast.pattern, Value]]]:
    """Whether the outside of a compound pattern fits, and what each inner pattern gets."""
    if isinstance(pattern, ast.MatchClass):
        cls = run.evaluate(pattern.cls)
        fits = run.is_instance(value, cls)
        if not fits or not isinstance(cls, Class):
            return fits and None, []
        fields = list(cls.all_fields() or ())
        if cls.real is not None:
            return True, [(inner, value) for inner in pattern.patterns]
        named = [
            *zip(pattern.patterns, fields, strict=False),
            *zip(pattern.kwd_patterns, pattern.kwd_attrs, strict=True),
        ]
        parts = [(inner, run.find_attribute(value, name)) for inner, name in named]
        return (None if len(fields) < len(pattern.patterns) else all(part is not MISSING for _, part in parts)), parts
    if isinstance(value, (Unknown, External, Instance, OpenTuple)):
        return None, []
    if isinstance(pattern, ast.MatchSequence) and isinstance(value, (tuple, List)):
        items, inner = run.iterate(value), pattern.patterns
        star = next((place for place, part in enumerate(inner) if isinstance(part, ast.MatchStar)), None)
        if find_variadic(items) is not None:
            return None, []
        if star is not None and len(items) >= len(inner) - 1:
            end = len(items) - (len(inner) - star - 1)
            items = (*items[:star], List(items[star:end]), *items[end:])
        return len(items) == len(inner), list(zip(inner, items, strict=False))
    if isinstance(pattern, ast.MatchMapping) and isinstance(value, Dict):
        keys = [run.evaluate(key) for key in pattern.keys]
        if value.entries is None or pattern.rest or not all(map(is_key, keys)):
            return None, []
        present = [value.entries[key] for key in keys if key in value.entries]
        return len(present) == len(keys), list(zip(pattern.patterns, present, strict=False))
    return False, []
