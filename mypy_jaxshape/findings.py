"""What a check finds, as plain data: it leaves worker processes, and mypy's cache keeps it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

SUSPECT, ANNOTATION = "jax-suspect", "jax-annotation"


class Span(NamedTuple):
    """Lines count from 1. Columns count characters from 0, and the end is not included."""

    line: int
    column: int
    end_line: int
    end_column: int


class Location(NamedTuple):
    path: str  # absolute
    span: Span


class Note(NamedTuple):
    text: str
    where: Location | None = None  # the other place that it speaks of
    label: str = ""  # what to write under that place


class Fix(NamedTuple):
    """A keyword argument, such as `argnums=2`, to add to a call or to put in place of its namesake.

    If it `assigns`, `argument` is instead the target that gets the call's result.
    """

    call: Location
    argument: str
    assigns: bool = False


class Finding(NamedTuple):
    where: Location  # the innermost failing expression in the project's own files
    code: str
    message: str
    notes: tuple[Note, ...] = ()
    calls: tuple[Location, ...] = ()  # that led there, the innermost first
    rests_on: tuple[Location, ...] = ()  # the annotations without which it would not have been made
    contradicts: Location | None = None  # the annotation that it shows to be false
    on_its_own: Location | None = None  # the function whose check made it, unless a signature has shapes to keep
    fix: Fix | None = None

    @property
    def span(self) -> Span:
        return self.where.span

    @property
    def codes(self) -> set[str]:
        """Disabling any of these drops it."""
        return {self.code, ANNOTATION} if self.rests_on else {self.code}

    def touches(self, paths: Container[str]) -> bool:
        return any(place.path in paths for place in (self.where, *self.calls))


class Basis(NamedTuple):
    """The source that a result rests on. Of a file that was loaded but not `read`, only two things count: what it
    imports, and that it has none of the `words`."""

    read: Sequence[str] = ()  # the user's files, by path
    words: Sequence[str] = ()


class Result(NamedTuple):
    """What the entry points of one file found, in that file or in any other."""

    findings: list[Finding]
    remarks: list[Note]  # what `reveal_type` shows, and internal faults; each has a place
    covered: list[Location]  # the functions of which a check on their own could tell no more than a program did
    out_of_steps: list[Location]  # the entry points that were cut short
    wants: Sequence[Note] = ()  # what the user could give so that a program can be followed, such as an option
    inputs: Mapping[str, str] = {}  # the stamps of the configs and other files that it was read from
    basis: Basis = Basis()


def combined(results: Iterable[Result], paths: Container[str]) -> Result:
    """What the results say of some files. Several of its findings may be at one place: see `one_for_each_place`."""
    results = list(results)
    findings = [finding for result in results for finding in result.findings]
    covered = {function for result in results for function in result.covered}
    disproved = {finding.contradicts for finding in findings}
    # Of two annotations that contradict each other, both stay.
    plainly_false = {one.contradicts for one in findings if disproved.isdisjoint({*one.rests_on} - {one.contradicts})}
    return Result(
        [
            finding
            for finding in findings
            if finding.touches(paths)
            and finding.on_its_own not in covered
            and (plainly_false - {finding.contradicts} if finding.contradicts else disproved).isdisjoint(
                finding.rests_on
            )
        ],
        list({note: None for result in results for note in result.remarks if note.where and note.where.path in paths}),
        sorted(covered),
        [place for result in results for place in result.out_of_steps if place not in covered],
        list({note: None for result in results for note in result.wants}),
    )


def one_for_each_place(findings: Iterable[Finding]) -> list[Finding]:
    """The one with the best evidence and then the shortest way there, in the order of the files and their lines."""

    def rank(finding: Finding) -> tuple[object, ...]:
        return finding.code == SUSPECT, bool(finding.rests_on), len(finding.calls), finding.calls[::-1]

    best: dict[Location, Finding] = {}
    for finding in sorted(findings, key=rank):
        best.setdefault(finding.where, finding)
    return [best[place] for place in sorted(best)]
