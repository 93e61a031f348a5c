"""What the entry points of one file find out, in that file and in those that they call into."""

from __future__ import annotations

import ast
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from typing import TypeAlias

from mypy_jaxshape.findings import Finding, Location, Note
from mypy_jaxshape.interpreter.source.functions import Function
from mypy_jaxshape.interpreter.source.loaded import Loaded
from mypy_jaxshape.interpreter.source.sources import Project, Source
from mypy_jaxshape.interpreter.source.syntax import Definition
from mypy_jaxshape.values import Array, Class, Code, Dims, Keywords, Origin, Unknown, Value

# The flag tells a name that an assignment statement binds. They are too many for a named tuple's cost.
Observation: TypeAlias = tuple[Source, ast.expr, Value, bool]


class Report:
    """Without an `entry`, nothing is reported.

    Values are observed in the `watched` files, or else in all. `every_expression` is for the editor's hover.
    """

    def __init__(
        self,
        project: Project,
        entry: Source | None,
        watched: Container[str] | None = None,
        every_expression: bool = False,
    ) -> None:
        self._project = project
        self.entry = entry
        self.watched = watched
        self.every_expression = every_expression
        self.findings: dict[tuple[Location, bool], Finding] = {}  # by place, and by whether it rests on an assumption
        self.remarks: dict[Note, None] = {}
        self.wants: dict[Note, None] = {}
        self.out_of_steps: list[Location] = []
        self.observations: list[Observation] = []
        self.on_its_own: Location | None = None  # as `Finding` has it, for those to come
        self.entered: set[Definition] = set()  # in a way that could have been reported
        self.covered: dict[Definition, Source] = {}  # as `Result` has it
        # Defined by the function that is being checked on its own, each with the variables of that moment.
        self.closures: list[tuple[Function, Keywords]] = []
        self.contradictions: dict[Origin, dict[str, ast.AST | None]] = {}  # where each way was first met
        self.built: dict[Class, Keywords] = {}
        self.record_fields: set[Location] = set()  # the annotations from which records have their shapes
        self.reread: Callable[[Dims], Dims] | None = None  # gives the fields of records other axes than they declare
        self._owned: dict[Source, bool] = {}
        self._origins: dict[ast.AST, Origin] = {}
        self._rewound: dict[int, Observation] = {}  # by id
        self._parameters: dict[ast.arg, ast.Name] = {}

    def owns(self, source: Source) -> bool:
        """Whether a finding can sit in the file."""
        if source not in self._owned:
            self._owned[source] = self.entry is not None and self._project.is_beside(source, self.entry)
        return self._owned[source]

    @cached_property
    def loaded(self) -> Loaded:
        return Loaded(self._project, self.entry)

    def note_origin(self, value: Array | Unknown, source: Source, node: ast.expr) -> None:
        """What a module defines is shared, so the origin that another file's check gave it does not count."""
        origin = value.origin
        if origin is None or self._origins.get(origin.node) is not origin:
            value.origin = self._origins.get(node) or self.origin_at(source, node)

    def own_origin(self, value: Array | Unknown) -> Origin | None:
        origin = value.origin
        return origin if origin and self._origins.get(origin.node) is origin else None

    def origin_at(self, source: Source, node: ast.AST) -> Origin:
        return self._origins.get(node) or self._origins.setdefault(node, Origin(source, node))

    def record(self, finding: Finding) -> None:
        is_assumed = bool(finding.rests_on) or finding.code == Code.SUSPECT
        if (finding.where, False) not in self.findings:
            self.findings.setdefault((finding.where, is_assumed), finding)

    def has(self, finding: Finding) -> bool:
        return (finding.where, False) in self.findings or (finding.where, True) in self.findings

    def is_disproved(self, annotation: Origin | None) -> bool:
        return annotation in self.contradictions

    def observe(self, source: Source, node: ast.expr, value: Value, site: bool = False) -> None:
        if (site or self.every_expression) and (self.watched is None or source.path in self.watched):
            self.observations.append((source, node, value, site))

    def observe_parameters(self, function: Function, variables: Keywords) -> None:
        """Each is observed as a name that is bound at its place in the signature."""
        for arg in ast.iter_child_nodes(function.node.args) if self.every_expression else ():
            if isinstance(arg, ast.arg) and arg.arg in variables:
                name = self._parameters.setdefault(arg, ast.copy_location(ast.Name(arg.arg, ast.Store()), arg))
                self.observe(function.scope.source, name, variables[arg.arg])

    def mark(self) -> int:
        return len(self.observations)

    def rewind(self, mark: int) -> None:
        self._rewound.update({id(seen): seen for seen in self.observations[mark:]})
        del self.observations[mark:]

    def recall(self, observations: Sequence[Observation]) -> None:
        """Remembered work is used again. If what it saw was rewound, that holds after all."""
        if observations and id(observations[0]) in self._rewound:
            for seen in observations:
                self._rewound.pop(id(seen), None)
            self.observations += observations
