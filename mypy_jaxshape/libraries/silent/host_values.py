"""`jax-frozen`: NumPy's and Python's random numbers, and the clock, are read once, while a function is traced."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.libraries.silent.destinations import Destinations
from mypy_jaxshape.libraries.silent.reporting import Place, callee, chain_of, report
from mypy_jaxshape.libraries.silent.spelling import CLOCKS, names_called
from mypy_jaxshape.values import Code

# A function that seeds its own generator wants the same numbers each time.
_SEEDING = frozenset(["seed", "default_rng", "RandomState", "Random", "Generator"])


class HostValues:
    """The state of a run: where such values were taken under a transform that stages its function."""

    def __init__(self) -> None:
        self.drawn: list[Place] = []
        self.clocks: dict[ast.AST, ast.AST] = {}  # by function; its other readings are the same mistake
        self.is_jitted = False  # the function that is checked on its own is


def taken(run: Run) -> None:
    """The operation in progress gives another value each time that Python runs it."""
    frame = run.frame
    if not (run.tracing.staging and frame.checked and frame.node):
        return
    if frame.definition and not _SEEDING.isdisjoint(names_called(frame.definition)):
        return
    place = Place(frame.scope.source, frame.node, frame)
    run.state(HostValues).drawn.append(place)
    if any(loop.is_traced for loop in run.path.loops):
        report_kept(run, [place], "every round of the loop")
    elif run.state(HostValues).is_jitted and run.frames[0].function:
        report_kept(run, [place], f'every call of "{run.frames[0].function.name}"')


def report_kept(run: Run, places: Sequence[Place], when: str) -> None:
    chain = chain_of(run) if places else ()
    for place in places:
        message = f"{callee(place.node)} runs only while the function is traced, so {when} gets the same value"
        is_clock = not CLOCKS.isdisjoint(names_called(place.node))
        repair = "read the clock outside" if is_clock else "draw with jax.random, from a key"
        calls = (*[one for one in chain if one.node is not place.node], place)
        # A time that is only logged may be meant to be that of the tracing.
        is_sure = not is_clock or Destinations(place).leaves
        first = run.state(HostValues).clocks.setdefault(place.scope, place.node) if is_clock and is_sure else place.node
        if first is place.node and not place.is_in_test:
            report(run, calls, Code.FROZEN, message, repair, is_sure=is_sure)
