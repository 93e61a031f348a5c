"""Like JAX, jit reads a function once for each kind of arguments. Training loops are cheap because of this."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mypy_jaxshape.interpreter import Function, Run, rule
from mypy_jaxshape.interpreter.evaluation.text import is_constant
from mypy_jaxshape.interpreter.state.remembering import Remembered
from mypy_jaxshape.libraries.arrays.checks.derivatives import Derivative, live_derivative
from mypy_jaxshape.libraries.jax.pytrees.flattening import Tree, flatten
from mypy_jaxshape.libraries.jax.transforms.tracing import Seeing, as_array, seen_as
from mypy_jaxshape.libraries.silent import frozen
from mypy_jaxshape.libraries.silent.replay import Recording, Replay
from mypy_jaxshape.values import (
    MISSING,
    Array,
    Dict,
    Instance,
    List,
    OpenTuple,
    Unknown,
    Value,
    fresh_copy,
    is_plain,
    scalar_type,
    split_items,
)
from mypy_jaxshape.values.renaming import UnknownAxes

# After so many that differ only in their unknown axes, the next is made to fit any.
_SPECIALISED_TRACES = 3


class _Same:
    """Equal only for one very object. It holds that, since the id of one that is freed is used again."""

    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self.value is other.value

    def __hash__(self) -> int:
        return id(self.value)


def _identity(value: Value) -> Hashable:
    return (scalar_type(value) or type(value), value) if is_constant(value) else _Same(value)


def _static_identity(value: Value) -> Hashable:
    """An object that computes its own hash is traced again once it has changed."""
    if type(value) is Instance and isinstance(value.cls.lookup("__hash__"), Function):
        return _Same(value), *map(_identity, value.attributes().values())
    return _identity(value)


def _typical_items(run: Run, vague: Value) -> list[Tree] | None:
    """Of a container whose size is not known, if they are all that is known of it."""
    if isinstance(vague, Dict):
        return [] if vague.entries is None and not vague.described and vague.typical is None else None
    if not isinstance(vague, (List, OpenTuple)):
        return None
    head, many, tail = split_items(vague.items)
    if head or tail or not many or many.first is not MISSING or isinstance(many.count, int):
        return None
    return [flatten(run, many.item)] if is_plain(many.item) else None


def _fingerprint(run: Run, tree: Tree, filtered: bool) -> Hashable:
    """Equal for two trees that jit would trace alike, if their unknown axes are equal too."""
    value, node = tree.value, tree.node
    if node is not None and tree.fingerprint is None:
        static = node.static
        if static is not None:
            static = tuple(map(_identity, static.values())) if isinstance(static, dict) else _identity(static)
        parts = [_fingerprint(run, child, filtered) for child in tree.children]
        tree.fingerprint = node.kind, node.keys, static, *parts
    if node is not None:
        return tree.fingerprint
    if type(value) is not Array and not filtered and scalar_type(value) in (int, float):
        value = as_array(run, value) or value  # as a step count is, after the first step
    if type(value) is Array:
        tags = tuple([tag.fingerprint for tag in value.tags]) if value.tags else ()
        dims = tuple([axis if isinstance(axis, int) else None for axis in value.dims])
        return dims, value.dtype, value.weak, value.outer, value.derivative and live_derivative(value), tags
    if isinstance(value, Unknown):
        return Unknown, value.inert
    if tree.vague and (items := _typical_items(run, value)) is not None:
        return type(value), *[_fingerprint(run, item, filtered) for item in items]
    return _identity(value) if filtered or tree.vague else scalar_type(value) or _identity(value)


def _arrays(run: Run, trees: Iterable[Tree]) -> Iterator[Array]:
    for tree in trees:
        for leaf in tree.leaves():
            if type(leaf.value) is Array:
                yield leaf.value
            elif leaf.vague:
                yield from _arrays(run, _typical_items(run, leaf.value) or ())


def _without_derivatives(mark: Hashable) -> Hashable:
    if type(mark) is not tuple:
        return None if isinstance(mark, Derivative) else mark
    return tuple([_without_derivatives(part) for part in mark])


def _another(value: Value, replay: Replay) -> Value:
    copy = value if type(value) is Array else fresh_copy(value, int(isinstance(value, List)))
    if isinstance(value, Unknown) and isinstance(copy, Unknown):
        copy.unless_none, copy.if_array = fresh_copy(value.unless_none, 0), value.if_array
        copy.lineage = replay.counterpart(value.lineage)
    return copy


class _Trace(NamedTuple):
    axes: UnknownAxes
    result: Tree
    effects: Remembered
    recording: Recording


def _traces() -> dict[Hashable, list[_Trace]]:
    return {}


@rule("jax.clear_caches")
def clear_caches(run: Run) -> None:
    run.state(_traces).clear()
    run.state(frozen.kept_traces).clear()


class CallKind:
    """The kind of one call. `trees` has those of the `given` arguments that are not static."""

    def __init__(
        self, run: Run, function: Value, given: dict[Any, Value], trees: dict[Any, Tree], filtered: bool
    ) -> None:
        self._run, self.trees = run, trees
        self._axes = UnknownAxes(_arrays(run, trees.values()))
        marks = [
            (key, _fingerprint(run, trees[key], filtered) if key in trees else _static_identity(value))
            for key, value in given.items()
        ]
        self._mark = _Same(function), self._axes.pattern, run.tracing.modes, *marks

    @property
    def as_jax_has_it(self) -> Hashable:
        """JAX uses a trace again under another `grad`, but not for other sizes."""
        return _without_derivatives(self._mark) if self._run.tracing.depth else self._mark, self._axes.distinct

    def recall(self) -> tuple[Tree, Seeing] | None:
        """The result, and how its arrays are seen, if an earlier trace tells it. Else `trees` are to be traced."""
        traces: Sequence[_Trace] = self._run.state(_traces).get(self._mark, ())
        found = self._replay(traces)
        if found is None and len(traces) >= _SPECIALISED_TRACES:
            self._widen(traces[-1].axes)
            found = self._replay(traces)
        return found

    def remember(self, result: Tree, effects: Remembered, recording: Recording) -> None:
        self._run.state(_traces).setdefault(self._mark, []).append(_Trace(self._axes, result, effects, recording))

    def _widen(self, earlier: UnknownAxes) -> None:
        run, widening = self._run, self._axes.widening(earlier)

        def widened(leaf: Tree) -> Value:
            return widening.apply(seen_as(leaf.value, leaf.value.kind)) if type(leaf.value) is Array else leaf.value

        self.trees = {key: flatten(run, tree.rebuild(run, widened)) for key, tree in self.trees.items()}
        self._axes = UnknownAxes(_arrays(run, self.trees.values()))

    def _replay(self, traces: Sequence[_Trace]) -> tuple[Tree, Seeing] | None:
        """A loop's batches have new symbols in each round, which alone are no reason to read a function again."""
        run = self._run
        for axes, result, effects, recording in reversed(traces):
            is_same = axes.distinct == self._axes.distinct
            renaming = None if is_same else axes.renaming_to(self._axes)
            if (is_same or renaming) and effects.serve(run):
                replay = recording.replay(run, list(self.trees.values()), renaming)
                return _for_this_call(run, result, replay), replay.seen_as
        return None


def _for_this_call(run: Run, result: Tree, replay: Replay) -> Tree:
    if not any(leaf.vague or type(leaf.value) is Unknown for leaf in result.leaves()):
        return result
    return flatten(run, result.rebuild(run, lambda leaf: _another(leaf.value, replay)))
