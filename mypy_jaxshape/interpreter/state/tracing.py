"""Whether a run's arrays are traced, and how wide they are."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from mypy_jaxshape.values import Store, Unknown, Value


class Tracing:
    """None stands for what is not known."""

    def __init__(self, is_known: bool) -> None:
        self.x64: bool | None = False if is_known else None
        self.staging: bool | None = False if is_known else None  # inside jit, where every result is traced
        self.eager: list[Value] = []  # what may have disabled jit, so that nothing is certainly a tracer
        self.prng: str | None = "threefry2x32" if is_known else None
        self.rank_promotion: str | None = None
        self.dtype_promotion: str | None = None
        self.transforms: list[bool] = []  # for each one in progress, whether it is staged
        self.moving_leaves = 0  # the program's own functions in progress that take a tree apart or rebuild it
        self.tracers: set[Unknown] = set()  # data that jit has made a tree of tracers, for as long as it traces
        self.machine = Store({})  # the devices that the program has asked for, and the meshes that it has entered
        self.follows_shardings = False  # it has met explicit axes or a shard_map

    def adopt(self, other: Tracing) -> None:
        """Start in the modes that another run has left."""
        self.x64, self.eager = other.x64, [*other.eager]
        self.prng, self.rank_promotion, self.dtype_promotion = other.prng, other.rank_promotion, other.dtype_promotion
        self.machine, self.follows_shardings = Store({**other.machine.cells}), other.follows_shardings

    @property
    def modes(self) -> Hashable:
        """Work that is remembered holds only while these stay the same."""
        machine = tuple(self.machine.cells.items())
        return self.x64, bool(self.eager), self.prng, self.rank_promotion, self.dtype_promotion, machine

    @property
    def depth(self) -> int:
        return len(self.transforms)

    @contextmanager
    def transform(self, staged: bool, staging: bool | None) -> Iterator[None]:
        before, self.staging = self.staging, staging
        self.transforms.append(staged)
        try:
            yield
        finally:
            self.staging = before
            self.transforms.pop()
