"""Putting a failure in the user's own words, at the innermost operation of the project's own code."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from mypy_jaxshape.findings import Finding, Fix, Location, Note
from mypy_jaxshape.interpreter.diagnostics.settings import setting_notes
from mypy_jaxshape.interpreter.state.frames import Frame
from mypy_jaxshape.values import (
    Array,
    Bound,
    Code,
    Dict,
    Failure,
    Grounds,
    Instance,
    List,
    Origin,
    Routine,
    Size,
    Store,
    Unknown,
    Value,
    scalar_type,
    show,
)

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter.run import Run

_PLACEHOLDER = re.compile(r"\{(\d)(\.name)?\}")
_LONGEST_QUOTE = 48
_LONGEST_VALUE = 64
_CALLS_SHOWN = 4
_ANNOTATIONS_SHOWN = 2
_NAMELESS = ("", "Exception", "SystemExit")  # nobody searches for these
# Each may improve a failure from what is in progress around it, such as a transform.
ADVISERS: list[Callable[[Run, Failure], None]] = []


def worded(run: Run, failure: Failure, grounds: Grounds) -> Finding:
    for advise in ADVISERS:
        advise(run, failure)
    frames = [frame for frame in run.frames if frame.checked and frame.node is not None]
    places = [place for frame in reversed(frames) if (place := frame.origin)]
    here, values = places[0], failure.values
    message = _fill(run, failure.message, values, here)
    notes = [_note(run, note, values, here) for note in failure.notes]
    if failure.thrown is not None and not failure.explained and isinstance(here.node, ast.Call):
        message = f"{_quote(here.node.func)} raises {message}"
        values = tuple(value for _, value in operands_of(frames[-1]) if isinstance(value, Array))
    elif failure.inside and isinstance(here.node, ast.Call) and not failure.explained:
        notes.append(Note(f"this happens inside {failure.inside.replace('.<locals>', '')}"))
    origins = dict.fromkeys(_origin_note(run, value, here, failure.thrown is not None) for value in values)
    notes += [*_gap_notes(failure.sizes), *setting_notes(failure, here)]
    if len(places) > 1:
        lines = list(dict.fromkeys(_line(caller, here) for caller in places[1:]))
        notes.append(Note(f"reached from {', from '.join(lines[:_CALLS_SHOWN])}"))
    if run.command and len(run.project.job.commands) > 1:
        notes.append(Note(f'in the run "{run.command.text}"'))
    if failure.contradicts is None:
        notes += _assumption_notes(grounds, here)
    if failure.repair:
        notes.append(_note(run, failure.repair, failure.values, here))
    if failure.raises not in _NAMELESS and failure.raises not in message:
        message += f" ({failure.raises})"
    is_guess = any(assumption.is_guess for assumption in grounds)
    return Finding(
        _located(here),
        Code.SUSPECT if is_guess else failure.code,
        f"Likely a mistake: {message}" if is_guess else message,
        (*filter(None, origins), *dict.fromkeys(notes)),
        tuple(dict.fromkeys(map(_located, places[1:]))),
        tuple(dict.fromkeys(_located(one.annotation) for one in grounds if one.annotation)),
        failure.contradicts and _located(failure.contradicts),
        run.report.on_its_own,
        Fix(_located(failure.fix_at), failure.fix) if failure.fix and failure.fix_at else None,
    )


def _note(run: Run, template: str, values: tuple[Value, ...], here: Origin) -> Note:
    """It points at the first other place that it speaks of."""
    named = (values[int(place)] for place, _ in _PLACEHOLDER.findall(template) if int(place) < len(values))
    place = next((value for value in named if isinstance(value, Origin) and not _is_within(value, here)), None)
    return Note(_fill(run, template, values, here), place and _located(place))


def _gap_notes(sizes: Sequence[Value]) -> list[Note]:
    """Two sizes that are both shown as `?` would not seem to clash."""
    match sizes:
        case [Size() as left, Size() as right] if left.is_anonymous and isinstance(gap := left - right, int) and gap:
            return [Note(f"the two sizes are not known, but they differ by {abs(gap)}")]
    return []


def _located(origin: Origin) -> Location:
    return origin.file.locate(origin.node)


def _line(origin: Origin, here: Origin) -> str:
    return origin.file.line_in_words(origin.line, here.file)


def _assumption_notes(grounds: Grounds, here: Origin) -> list[Note]:
    notes = [Note(f"this is so unless {one.words}") for one in grounds if one.is_guess]
    for place in [one.recorded for one in grounds if one.recorded][:_ANNOTATIONS_SHOWN]:
        text = f"this rests on the recording of {_quote(place.node)} on {_line(place, here)}"
        notes.append(Note(text, _located(place), "recorded"))
    annotated = [(one.words, one.annotation) for one in grounds if one.annotation][:_ANNOTATIONS_SHOWN]
    if annotated:
        listed = " and of ".join(f"{words} on {_line(annotation, here)}" for words, annotation in annotated)
        notes.append(Note(f"this rests on the annotation of {listed}", _located(annotated[0][1]), "taken at its word"))
    return notes


def _is_within(origin: Origin, here: Origin) -> bool:
    """Whether it starts on one of the lines of the failing expression."""
    span = _located(here).span
    return origin.file is here.file and span.line <= origin.line <= span.end_line


def _origin_note(run: Run, value: Value, here: Origin, always: bool) -> Note | None:
    origin = run.report.own_origin(value) if isinstance(value, Array) else None
    if origin is None or not isinstance(value, Array):
        return None
    if _is_within(origin, here) and (variable := _passed_through(run, origin.node, value)):
        value, origin = variable, variable.origin or origin
    name = words(run, value)
    if _is_within(origin, here) or name in (None, _quote(origin.node)) or isinstance(origin.node, ast.Name):
        return Note(f"{name} is {show(value)}") if always and name else None
    text = f"{name} is {show(value)}, from {_quote(origin.node)} on {_line(origin, here)}"
    return Note(text, _located(origin), show(value))


def _passed_through(run: Run, expression: ast.AST, result: Array) -> Array | None:
    """The variable whose shape an expression such as `jnp.asarray(x)` only passes on."""
    scope = next(frame for frame in reversed(run.frames) if frame.checked).scope
    held = (scope.holder(node.id).cells.get(node.id) for node in ast.walk(expression) if isinstance(node, ast.Name))
    arrays = (value for value in held if isinstance(value, Array) and value.dims == result.dims)
    return next((array for array in arrays if run.report.own_origin(array)), None)


def _fill(run: Run, template: str, values: tuple[Value, ...], here: Origin) -> str:
    def replace(match: re.Match[str]) -> str:
        if int(match[1]) >= len(values):
            return match[0]
        value = values[int(match[1])]
        if isinstance(value, Origin):
            return _quote(value.node) if match[2] else _line(value, here)
        name, shown = words(run, value), _in_brief(value)
        if name is None or name.strip("\"'") == shown.strip("'"):
            return shown
        return name if match[2] or isinstance(value, (Unknown, Routine, Bound)) else f"{name} ({shown})"

    return _PLACEHOLDER.sub(replace, template)


def _in_brief(value: Value) -> str:
    """A model or a large tree loses its inner levels."""
    is_shape = isinstance(value, tuple) and all(item is None or scalar_type(item) is int for item in value)
    views = (show(value, depth=depth, width=8 if is_shape else 3) for depth in (2, 1))
    return next((view for view in views if len(view) <= _LONGEST_VALUE), None) or show(value, depth=0)


def _quote(node: ast.AST) -> str:
    text = ast.unparse(node)
    return f'"{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."}"'


def words(run: Run, value: Value) -> str | None:
    """What the user's code calls a value, in quotes."""
    frames = [frame for frame in reversed(run.frames) if frame.checked]
    if not frames:
        return None
    operands = list(operands_of(frames[0]))
    if (node := next((node for node, operand in operands if operand is value), None)) is not None:
        return _quote(node)
    if not isinstance(value, (Array, Unknown, Store, tuple)):
        return None
    named = [(ast.unparse(node), operand) for node, operand in operands if isinstance(node, (ast.Name, ast.Attribute))]
    named += [pair for frame in frames for pair in frame.scope.cells.items()]
    # Transforms pass on copies, which keep the origin of what they stand for.
    origin = run.report.own_origin(value) if isinstance(value, Array) else None
    for depth in (0, 3):
        for name, part in (
            chain.from_iterable(named_parts(name, held, depth) for name, held in named) if depth else named
        ):
            if part is value or (
                origin
                and isinstance(part, Array)
                and part.origin is origin
                and part.dims == getattr(value, "dims", None)
            ):
                return f'"{name}"'
    return _quote(origin.node) if origin else None


def named_parts(name: str, value: Value, depth: int) -> Iterator[tuple[str, Value]]:
    yield name, value
    if not depth or type(value) is Array:
        return
    children: list[tuple[str, Value]] = []
    if isinstance(value, Instance):
        children = [(f"{name}.{key}", part) for key, part in value.attributes().items()]
    elif isinstance(value, Dict):
        children = [(f"{name}[{show(key)}]", part) for key, part in (value.entries or {}).items()]
    elif isinstance(value, (tuple, List)):
        children = [
            (f"{name}[{place}]", part) for place, part in enumerate(value if isinstance(value, tuple) else value.items)
        ]
    for child in children[:12]:
        yield from named_parts(*child, depth - 1)


def operands_of(frame: Frame) -> Iterator[tuple[ast.AST, Value]]:
    """The subexpressions of the operation in progress, with their values."""
    node, values = frame.node, frame.operands
    if isinstance(node, ast.Call) and len(values) == 3:
        callee, args, kwargs = values
        assert isinstance(args, tuple) and isinstance(kwargs, dict)
        for arg, value in zip(node.args, args, strict=False):
            if isinstance(arg, ast.Starred):
                break
            yield arg, value
        yield from ((keyword.value, kwargs[keyword.arg]) for keyword in node.keywords if keyword.arg)
        if isinstance(callee, Bound) and isinstance(node.func, ast.Attribute):
            yield node.func.value, callee.receiver
        yield node.func, callee
    elif node is not None:
        children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        yield from zip(children if len(values) > 1 else [node], values, strict=False)
