"""A jitted function is read once. Its later calls use other keys and states in the same ways, and give others back."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.libraries.jax.pytrees.flattening import Tree
from mypy_jaxshape.libraries.jax.transforms.tracing import seen_as
from mypy_jaxshape.libraries.silent import uses
from mypy_jaxshape.libraries.silent.reporting import Chain, chain_of
from mypy_jaxshape.libraries.silent.uses import History, Use
from mypy_jaxshape.values import Array, Kind, Unknown, Value
from mypy_jaxshape.values.arrays import lineage_of, noted_lineages
from mypy_jaxshape.values.lineage import Lineage, now
from mypy_jaxshape.values.renaming import Renaming


def _leaves(trees: Sequence[Tree]) -> list[Value]:
    return [leaf.value for tree in trees for leaf in tree.leaves()]


class Recording:
    """Made before the call, and closed after it."""

    def __init__(self, run: Run, arguments: Sequence[Tree]) -> None:
        history, leaves = run.state(History), _leaves(arguments)
        self.given = [lineage_of(leaf) for leaf in leaves]
        self.parts = [part for leaf in leaves if type(leaf) is Unknown for part in noted_lineages(leaf)]
        self.seeds, self.began = history.seeds, now()
        self._depth, self._loops = len(chain_of(run)), len(run.path.loops)
        self._counts = len(history.uses), len(history.gradients)
        self._uses: list[Use] = []
        self._seeded: dict[Lineage, Chain] = {}  # the constant seeds that it has made keys of
        self._gradients: set[bool] = set()  # whether they were taken in loops of its own

    def is_own(self, lineage: Lineage) -> bool:
        """Whether nothing outside the call can have had it."""
        return lineage.age > self.began and lineage.root is not self.seeds

    def close(self, run: Run) -> Recording:
        history = run.state(History)
        made = history.uses[self._counts[0] :]
        self._uses = [use for use in made if use.is_certain(run) and not self.is_own(use.lineage)]
        for lineage in (one for use in self._uses for one in use.lineage.ancestry() if one.root is self.seeds):
            chain, time = history.seeded.get(lineage, ((), 0))
            if time > self.began:
                self._seeded[lineage] = chain[self._depth :]
        self._gradients = {depth > self._loops for depth in history.gradients[self._counts[1] :]}
        return self

    def replay(self, run: Run, arguments: Sequence[Tree], renaming: Renaming | None) -> Replay:
        replay, chain = Replay(self, arguments, renaming), chain_of(run) if self._uses else ()
        run.spend(len(self._uses) // 4)
        run.state(History).seeded.update({one: (chain + inner, now()) for one, inner in self._seeded.items()})
        for use in self._uses:
            if lineage := replay.counterpart(use.lineage):
                is_nested = use.is_nested or len(use.rounds) > self._loops
                again = Use(run, use.act, lineage, chain + use.chain[self._depth :], use.detail, is_nested)
                again.is_in_loss |= use.is_in_loss
                uses.note(run, again)
        for is_nested in self._gradients:
            uses.gradient_taken(run, is_nested=is_nested)
        return replay


class Replay:
    def __init__(self, recording: Recording, arguments: Sequence[Tree], renaming: Renaming | None) -> None:
        self._recording = recording
        self._renaming = renaming
        self._arguments = arguments

    @cached_property
    def _known(self) -> dict[Lineage, Lineage | None]:
        pairs: dict[Lineage, Lineage | None] = {}
        for old, leaf in zip(self._recording.given, _leaves(self._arguments), strict=False):
            if old:
                new = lineage_of(leaf)
                pairs[old] = new if pairs.get(old, new) is new else None
        return dict.fromkeys(self._recording.parts) | pairs

    def counterpart(self, lineage: Lineage | None) -> Lineage | None:
        """What this call has where the recorded one had a lineage."""
        if lineage is None or self._recording.is_own(lineage):
            return None
        steps: list[Hashable] = []
        for ancestor in lineage.ancestry():
            if ancestor in self._known:
                found = self._known[ancestor]
                while found and steps:
                    found = found.child(steps.pop())
                return found
            steps.append(ancestor.step)
        return lineage  # jit keeps what a function closes over

    def seen_as(self, array: Array, kind: Kind) -> Array:
        seen = seen_as(array, kind)
        seen.lineage = self.counterpart(seen.lineage)
        return self._renaming.apply(seen) if self._renaming else seen
