"""`jax-discarded`: a new state is computed in each round, but the old one goes into the next."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from mypy_jaxshape.interpreter import Function, Run, registry, watches
from mypy_jaxshape.interpreter.source.effects import names_read
from mypy_jaxshape.interpreter.source.syntax import bound_names, nodes_in
from mypy_jaxshape.interpreter.state.observers import WORTH_FOLLOWING
from mypy_jaxshape.interpreter.state.rounds import Loop
from mypy_jaxshape.libraries.silent import repetition, uses
from mypy_jaxshape.libraries.silent.destinations import Destinations
from mypy_jaxshape.libraries.silent.reporting import Place, callee, chain_of, report
from mypy_jaxshape.libraries.silent.spelling import names_called
from mypy_jaxshape.libraries.silent.unknown_objects import held
from mypy_jaxshape.libraries.silent.uses import Act, Use
from mypy_jaxshape.values import Array, Code, Dict, Instance, Keywords, List, Unknown, Value
from mypy_jaxshape.values.arrays import lineage_of

# The kinds of state that are judged apart, in the words of the message.
CARRY, OPTIMIZER_STATE, TRAIN_STATE = "carry", "optimizer state", "train state"
_CELLS = tuple(f"{name}.__call__" for name in ("Cell", "LSTM", "GRU", "VanillaRNN"))
_STEPS = frozenset(["apply_gradients", "apply_updates"])
_CARRIES = ("carry", "hidden", "prev_state", "state")


def _each_round(run: Run, use: Use, loop: Loop) -> None:
    depth = repetition.depth_in(use.chain, loop)
    if (
        depth is None
        or use.chain[depth].is_in_test
        or not use.is_directly_in(loop)
        or repetition.is_timing(loop, use.chain[depth:])
        or (use.detail != CARRY and _is_a_variant(use.chain[depth], loop))
    ):
        return
    here, inner, start = use.chain[depth], use.chain[-1], repetition.start_of(loop)
    notes = [start.note(f"the loop is on {start.line(here)}", "each round starts from the old one")]
    if inner is not here:
        notes.append(inner.note(f"{callee(inner.node)} on {inner.line(here)} computes the new one", "the new one"))
    report(
        run,
        use.chain[: depth + 1],
        Code.DISCARDED,
        f"{callee(here.node)} gets the same {use.detail} in every round: the new one is computed, and then dropped",
        "keep the new one, and pass it to the next round",
        notes,
        is_sure=use.detail == CARRY or _trains(use, loop, depth),
    )


def _trains(use: Use, loop: Loop, depth: int) -> bool:
    """An optimizer's step shows the intent, unless it is one of a sweep. A model's state is also met in evaluations."""
    if not loop.last_step:
        return False
    if Destinations(use.chain[depth]).is_fed_back:
        return True
    if use.detail in (OPTIMIZER_STATE, TRAIN_STATE):
        return not repetition.is_sweep(loop, use.chain)
    return repetition.learns_from(loop, use.chain[depth:])


def _is_a_variant(call: Place, loop: Loop) -> bool:
    """Whether each round makes use of its own successor of one state, as in meta-learning or a search."""
    if not isinstance(loop.node, ast.stmt):
        return not loop.is_traced
    statement = next((one for one in nodes_in(loop.node, ast.Assign) if one.value is call.node), None)
    if statement is None or repetition.feeds_itself(call):
        return False
    variables, own = loop.frame.scope.cells, nodes_in(statement, ast.Name)
    used = {one.id for one in nodes_in(loop.node, ast.Name) if one not in own}
    results = {name for name in bound_names(statement) if isinstance(variables.get(name), (Unknown, Instance, tuple))}
    if results and results <= used:
        return True
    # New parameters that are only tried out need no state to go with them.
    given = [_shapes(variables.get(name)) for name in names_read(call.node)]
    tried = (_shapes(variables.get(name)) for name in used.intersection(bound_names(statement)))
    return any(shapes and shapes in given for shapes in tried) and not Destinations(call).is_fed_back


_ADVANCE = Act(each_round=_each_round)


def _arrays(value: Value, depth: int = 8) -> Iterator[Array]:
    parts: Iterable[Value] = value if isinstance(value, tuple) else ()
    if isinstance(value, (Dict, Instance)):
        parts = (value.cells if isinstance(value, Instance) else value.entries or {}).values()
    elif isinstance(value, List):
        parts = value.items
    elif type(value) is Array:
        yield value
    for part in parts if depth else ():
        yield from _arrays(part, depth - 1)


def _shapes(tree: Value) -> list[object]:
    """Those of its leaves, apart from scalars, which may be losses."""
    return [array.dims for array in _arrays(tree) if array.dims]


def replaced(old: Value, new: Value) -> Value:
    """Of two nested dicts, the parts of the first that the second does not keep."""
    if not (isinstance(old, Dict) and isinstance(new, Dict) and old.entries and new.entries):
        return None if old is new else old
    return tuple(replaced(part, new.entries.get(key)) for key, part in old.entries.items())


def advanced(run: Run, state: Value, what: str) -> None:
    """A library has computed the successor of a state."""
    # The first leaf stands for the whole state, whose leaves are replaced together.
    if (run.path.loops or run.tracing.depth) and (lineage := lineage_of(next(_arrays(state), state))):
        uses.note(run, Use(run, _ADVANCE, lineage, chain_of(run), what))


@watches("flax.nnx.nn.recurrent")
@watches("haiku._src.recurrent")
@watches("equinox.nn._rnn")
def cell_called(run: Run, name: str, arguments: Keywords, result: Value) -> None:
    if name.endswith(_CELLS):
        advanced(run, next((arguments[word] for word in _CARRIES if word in arguments), None), CARRY)


@watches("flax.training.train_state")
def _gradients_applied(run: Run, name: str, arguments: Keywords, result: Value) -> None:
    if name.endswith(".apply_gradients") and isinstance(state := arguments.get("self"), Instance):
        advanced(run, state.cells.get("params"), TRAIN_STATE)


def _not_followed(run: Run, function: Value, arguments: list[Value], inert: bool) -> None:
    """A train state or an optimizer that is not known, as a caller's is not, goes by its method."""
    match run.frame.node if run.frame.checked and type(function) is Unknown else None:
        case ast.Call(ast.Attribute(state, "apply_gradients"), [], [ast.keyword("grads"), *_]):
            advanced(run, held(run, state), TRAIN_STATE)
        case ast.Call(ast.Attribute(ast.Name(), "update"), [_, _, *_]) if run.frame.definition:
            if "apply_updates" in names_called(run.frame.definition) and len(arguments) > 1:
                advanced(run, arguments[1], OPTIMIZER_STATE)


def _may_advance(run: Run, function: Function, variables: Keywords) -> bool:
    return bool(run.path.loops) and len(run.frames) == 1 and not _STEPS.isdisjoint(names_called(function.node))


registry.UNFOLLOWED.append(_not_followed)
WORTH_FOLLOWING.append(_may_advance)
