"""What a path has done with values that serve only once, such as keys and an optimizer's states.

Each use is a cell of the path's `deeds`, under the value's lineage, so a branch undoes it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.interpreter.state.rounds import Loop
from mypy_jaxshape.libraries.arrays.checks.derivatives import differentiating
from mypy_jaxshape.libraries.silent.reporting import Chain
from mypy_jaxshape.values.lineage import Lineage, now


class Act:
    """A way to use a value. `again` is told of two uses at different places, and `each_round` of one in a loop."""

    def __init__(
        self,
        again: Callable[[Run, Use, Use], None] | None = None,
        each_round: Callable[[Run, Use, Loop], None] | None = None,
    ) -> None:
        self.again = again
        self.each_round = each_round


class Use:
    """`detail` is the act's own. `is_nested`: a remembered call made it in a loop of its own."""

    def __init__(
        self, run: Run, act: Act, lineage: Lineage, chain: Chain, detail: str = "", is_nested: bool = False
    ) -> None:
        self.act = act
        self.lineage = lineage
        self.chain = chain
        self.detail = detail
        self.is_nested = is_nested
        self.is_in_loss = bool(run.state(differentiating))
        self.time = now()
        self.seeded_at, self.seeded_when = run.state(History).seeding(lineage)  # the same seed may be used again
        self.rounds = [(loop, loop.round) for loop in run.path.loops]
        self.cell = lineage, act, *[place.node for place in chain]

    def is_certain(self, run: Run) -> bool:
        """Whether every path to here has made it, and not again since."""
        return run.path.deeds.cells.get(self.cell) is self

    def has_happened(self, run: Run) -> bool:
        """Also if the same call has made it again, as each part of a chain of optimizers does."""
        latest: Use | None = run.path.deeds.cells.get(self.cell)
        return latest is not None and latest.time >= self.time

    def is_directly_in(self, loop: Loop) -> bool:
        return not self.is_nested and self.rounds[-1][0] is loop


class History:
    """The state of a run. Paths do not undo it."""

    def __init__(self) -> None:
        self.uses: list[Use] = []
        self.gradients: list[int] = []  # for each, the number of loops that it was taken in
        self.mapping: list[int] = []  # for each vmap in progress, the number of loops that it was called in
        self.seeds = Lineage()  # the keys that are made of seeds are its children
        self.last_seeding = 0  # when a key was last made of a seed
        self.seeded: dict[Lineage, tuple[Chain, int]] = {}  # where and when each was last made

    def seeding(self, lineage: Lineage) -> tuple[Chain, int]:
        """Where and when the key that it stems from was made of a seed."""
        return next((self.seeded[one] for one in lineage.ancestry() if one in self.seeded), ((), 0))


def _loop_between(earlier: Use, later: Use) -> tuple[Loop, int] | None:
    """The outermost loop in different rounds of which they are, and by how many rounds."""
    for (loop, before), (other, after) in zip(earlier.rounds, later.rounds, strict=False):
        if loop is not other:
            return None
        if before != after:
            return loop, after - before
    return None


def note(run: Run, use: Use) -> bool:
    """Gives whether the value was used in this way before, at another place."""
    deeds, act = run.path.deeds, use.act
    if not use.chain:
        return False
    here, anywhere = deeds.cells.get(use.cell), deeds.cells.get((use.lineage, act))
    run.heap.write(deeds, use.cell, use)
    run.heap.write(deeds, (use.lineage, act), use)
    run.state(History).uses.append(use)
    between, each_round = here and _loop_between(here, use), act.each_round
    if between and each_round and between[1] == 1 and run.path.branch_depth == between[0].branch_depth:
        between[0].after_round.append(lambda: each_round(run, use, between[0]) if use.has_happened(run) else None)
    if anywhere and act.again and not _loop_between(anywhere, use):
        act.again(run, anywhere, use)
        return bool(anywhere.cell != use.cell)
    return False


def before(run: Run, use: Use) -> Iterator[Use]:
    """The like uses that every path has made in this round, the latest first."""
    alike = (one for one in reversed(run.state(History).uses) if one.lineage is use.lineage and one.act is use.act)
    return (one for one in alike if one is not use and one.is_certain(run) and not _loop_between(one, use))


def gradient_taken(run: Run, *, is_nested: bool = False) -> None:
    loops, history = run.path.loops, run.state(History)
    # One for each row, such as a score or a force, is no step of training.
    is_nested |= history.mapping[-1:] == [len(loops)]
    history.gradients.append(len(loops) + is_nested)
    for loop in loops:
        loop.last_gradient = now()
    if loops and not is_nested:
        loops[-1].last_step, loops[-1].stepping = now(), loops[-1].frame.node


@contextmanager
def for_each_row(run: Run) -> Iterator[None]:
    mapping = run.state(History).mapping
    mapping.append(len(run.path.loops))
    try:
        yield
    finally:
        mapping.pop()


@contextmanager
def undone(run: Run, when: bool = True) -> Iterator[None]:
    """For code that is traced but may not run, as a branch of `cond` is."""
    if not when:
        yield
        return
    deeds, before = run.path.deeds, run.heap.snapshot()
    try:
        yield
    finally:
        run.heap.release(before)
        for (store, cell), old in before.saved.items():
            if store is deeds:
                run.heap.write(deeds, cell, old)
