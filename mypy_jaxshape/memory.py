"""Collecting garbage at moments of our own choosing, since Python's collector would walk the syntax trees each time."""

from __future__ import annotations

import gc
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mypy_jaxshape.interpreter import Project

# Python's small objects: a million of them take about 80 MB.
_BLOCKS_KEPT = 2_200_000
_YOUNG_BLOCKS = 300_000  # a small project ends before the first collection
# More objects than the result of most analyses holds.
_SURVIVORS = 50_000


class Collector:
    def __init__(self) -> None:
        self._most_blocks, self._blocks = _BLOCKS_KEPT, sys.getallocatedblocks()
        gc.freeze()  # what start-up has made stays in use

    def between_files(self, project: Project) -> None:
        """A check mostly makes syntax trees that stay in use, so each is walked once, until memory is short."""
        if sys.getallocatedblocks() < self._blocks + _YOUNG_BLOCKS:
            return
        gc.collect(0)
        if sys.getallocatedblocks() > self._most_blocks:
            project.forget_own_files()
            gc.unfreeze()
            gc.collect()
            self._most_blocks = sys.getallocatedblocks() + _BLOCKS_KEPT
        self._blocks = sys.getallocatedblocks()


def collect_after_an_edit() -> None:
    """Once much has survived, as newly read modules do, later collections are spared it."""
    gc.collect()
    if len(gc.get_objects()) > _SURVIVORS:
        gc.unfreeze()
        gc.collect()
        gc.freeze()
