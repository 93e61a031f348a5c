"""One run of the interpreter: its parts, and everything that a rule can ask of it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from mypy_jaxshape.findings import Note
from mypy_jaxshape.interpreter import recorded
from mypy_jaxshape.interpreter.contracts import checking, reading
from mypy_jaxshape.interpreter.diagnostics import verdicts, wording
from mypy_jaxshape.interpreter.diagnostics.report import Report
from mypy_jaxshape.interpreter.evaluation import (
    assignment,
    attributes,
    branching,
    calls,
    classes,
    conditions,
    escape,
    expressions,
    iteration,
    lazy,
    modules,
    operators,
    statements,
    subscripts,
)
from mypy_jaxshape.interpreter.narrowing import assumptions
from mypy_jaxshape.interpreter.source.functions import Scope
from mypy_jaxshape.interpreter.source.sources import Project
from mypy_jaxshape.interpreter.state.budget import Budget
from mypy_jaxshape.interpreter.state.frames import Frame
from mypy_jaxshape.interpreter.state.imports import Imports
from mypy_jaxshape.interpreter.state.path import Path
from mypy_jaxshape.interpreter.state.purpose import Purpose
from mypy_jaxshape.interpreter.state.tracing import Tracing
from mypy_jaxshape.settings.jobs import Command
from mypy_jaxshape.values import CONTENTS, Dict, Entries, Heap, Items, Keyed, Series, Unknown, Value, update_aliases

T = TypeVar("T")


class Run:
    def __init__(self, project: Project, scope: Scope, report: Report, purpose: Purpose, budget: Budget) -> None:
        self.project = project
        self.report = report
        self.purpose = purpose
        self.whole_program = purpose is Purpose.PROGRAM
        self.command: Command | None = None  # None stands for the defaults of the program's options
        self.budget = budget
        self.spend = budget.spend
        self.heap = Heap()
        self.path = Path()
        self.tracing = Tracing(is_known=self.whole_program)
        self.imports = Imports()
        self.frame = Frame(scope, None, report.owns(scope.source))
        self.frames = [self.frame]
        self._state: dict[Hashable, Any] = {}
        self.evaluators = expressions.EVALUATORS
        if scope.source.first_party and (self.whole_program or purpose is Purpose.IMPORT):
            recorded.attach(self)

    def aside(self, scope: Scope, purpose: Purpose, steps: int) -> Run:
        """A run that reports nothing and shares no path with this one. Its results are kept, so it is not watched."""
        return Run(self.project, scope, Report(self.project, None), purpose, Budget(steps, watched=False))

    def program_spells(self, *names: str) -> bool:
        """Whether any file that is loaded with the entry point has one of a library's names in its code."""
        return self.report.loaded.spells(*names) if self.report.entry else self.frame.scope.source.spells(*names)

    def state(self, make: Callable[[], T]) -> T:
        """A library's own state for this run, made on first use. Paths do not undo it."""
        if make not in self._state:
            self._state[make] = make()
        state: T = self._state[make]
        return state

    def look_at(self, path: str) -> str:
        """Before a rule reads, lists or tests a path: the result then holds only until that changes."""
        self.project.inputs.look_at(self.frames[0].scope.source.path, path)
        return path

    def want(self, text: str) -> None:
        """Tell the user, beside the findings, of something without which the program cannot be followed."""
        if place := next(filter(None, (frame.origin for frame in reversed(self.frames))), None):
            self.report.wants[Note(text, place.file.locate(place.node))] = None

    def unknown(self, reason: str, *, inert: bool = False) -> Unknown:
        self.path.note_blind_spot()
        return Unknown(reason, inert)

    def set_items(self, series: Series, items: Items) -> None:
        self.heap.write(series, CONTENTS, items)
        if series.aliases:
            self.spend(update_aliases(self.heap, series) // 2)

    def set_entries(self, keyed: Keyed, entries: Entries | None) -> None:
        if isinstance(keyed, Dict) and keyed.owner is not None:
            attributes.write_through(self, keyed.owner, keyed.entries, entries)
        if isinstance(keyed, Dict) and keyed.entries is None:
            keyed.described, keyed.typical = {}, None
        self.heap.write(keyed, CONTENTS, entries)
        if keyed.aliases:
            self.spend(update_aliases(self.heap, keyed) // 2)

    def at(self, node: ast.AST, operands: Sequence[Value] = ()) -> None:
        """Name the operation that a failure would be reported at. A lone operand is the node's own value."""
        self.frame.node, self.frame.operands = node, operands

    evaluate = expressions.evaluate
    run_block = statements.run_block
    assign = assignment.assign
    bind = assignment.bind
    call = calls.call
    call_method = calls.call_method
    construct = classes.construct
    subclass = classes.subclass
    is_instance = classes.is_instance
    get_attribute = attributes.get_attribute
    find_attribute = attributes.find_attribute
    set_attribute = attributes.set_attribute
    get_item = subscripts.get_item
    set_item = subscripts.set_item
    index = subscripts.index
    binary = operators.binary
    unary = operators.unary
    compare = conditions.compare
    equal = conditions.equal
    truth = conditions.truth
    assume = assumptions.assume
    fork = branching.fork
    attempt = branching.attempt
    iterate = iteration.iterate
    draw = lazy.draw
    exact_items = iteration.exact_items
    entries = iteration.entries
    length = iteration.length_of
    escape = escape.escape
    import_name = modules.import_name
    hint = reading.hint_of
    check_fields = checking.check_fields
    warn = verdicts.warn
    prepare = verdicts.prepare
    words = wording.words
