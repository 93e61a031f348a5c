"""Weak updates of the containers that a join has made one of."""

from __future__ import annotations

from mypy_jaxshape.values.containers import CONTENTS, Container
from mypy_jaxshape.values.heap import Heap
from mypy_jaxshape.values.joining import Joiner


def update_aliases(heap: Heap, changed: Container) -> int:
    """A weak update: each may have changed with it, or not. Gives how many stores were joined."""
    reached, seen = [changed], {changed}
    for one in reached:  # grows on the way
        # Two that were joined are no aliases of each other.
        upward = one is changed or one.born > changed.born
        for alias in one.aliases:
            if alias not in seen and (one is changed or upward == (alias.born > one.born)):
                reached.append(alias)
                seen.add(alias)
    # Only now, as joining contents that lead back to these containers gives them more aliases.
    joiner = Joiner()
    for alias in reached[1:]:
        heap.write(alias, CONTENTS, joiner.join_cell(alias, alias.cells[CONTENTS], changed.cells[CONTENTS]))
    return len(reached) - 1 + joiner.stores_joined
