"""Keys: where they come from, and what draws with them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from mypy_jaxshape.interpreter import Function, Run, limits, registry
from mypy_jaxshape.interpreter.source.effects import effects_of
from mypy_jaxshape.interpreter.source.syntax import body_of, nodes_in, once_per_node
from mypy_jaxshape.interpreter.state.observers import WORTH_FOLLOWING
from mypy_jaxshape.libraries.arrays.checks.derivatives import differentiating, live_derivative
from mypy_jaxshape.libraries.jax.pytrees.flattening import flatten
from mypy_jaxshape.libraries.silent import uses
from mypy_jaxshape.libraries.silent.dependence import outer_value
from mypy_jaxshape.libraries.silent.host_values import HostValues
from mypy_jaxshape.libraries.silent.key_pairs import SPLIT, drawn_twice
from mypy_jaxshape.libraries.silent.key_rounds import each_call, each_round
from mypy_jaxshape.libraries.silent.key_uses import HANDED_ON, INITIALIZES, OF_STREAM, is_of_stream, is_split_off
from mypy_jaxshape.libraries.silent.reporting import chain_of
from mypy_jaxshape.libraries.silent.spelling import names_called
from mypy_jaxshape.libraries.silent.unknown_objects import may_renew_parts
from mypy_jaxshape.libraries.silent.uses import Act, History, Use
from mypy_jaxshape.values import Array, Dict, Instance, Keywords, Unknown, Value, is_int
from mypy_jaxshape.values.arrays import lineage_of
from mypy_jaxshape.values.lineage import Lineage, now

DRAW = Act(drawn_twice, each_round)
REPEATED = Act(each_round=each_round)  # a use of which two at different places are no mistake
# The methods by which the distributions of distrax and TensorFlow Probability draw, with `seed=`.
_SAMPLING = ("sample", "sample_and_log_prob")
_EVALUATING = {"deterministic": True, "train": False, "training": False, "is_training": False}
_DRAWING = frozenset("PRNGKey normal uniform bernoulli randint categorical choice permutation gumbel".split())  # noqa: SIM905


def _use(run: Run, act: Act, key: Value, detail: str = "") -> bool:
    lineage = lineage_of(key) if run.report.entry else None
    if lineage and is_of_stream(lineage):
        act = REPEATED  # two models are often built from one seed
    if lineage is None:
        return False
    use = Use(run, act, lineage, chain_of(run), detail)
    if use.chain and act.each_round and run.state(HostValues).is_jitted:
        each_call(run, use)
    return uses.note(run, use)


def drawn(run: Run, key: Value, purpose: str = "") -> None:
    """The purpose is one of the details in `key_uses`."""
    if not _is_for_a_parameter(run, key):
        _use(run, DRAW, key, purpose)


def _is_for_a_parameter(run: Run, key: Value) -> bool:
    """A linen layer may keep a key for its first values. It draws those in each call, and then ignores them."""
    layer, definition = run.frame.receiver, run.frame.definition
    if not (run.frame.checked and definition and isinstance(layer, Instance) and "param" in names_called(definition)):
        return False
    return any(field is key for field in layer.cells.values())


def streamed(run: Run, key: Value) -> None:
    """A model has taken keys from this one, as linen's `make_rng` does."""
    _use(run, REPEATED, key, OF_STREAM)


def is_studied(run: Run, variables: Value, inputs: Sequence[Value]) -> bool:
    """Whether a model is differentiated by its input alone. A search or a Jacobian wants its noise held fixed."""

    def is_live(values: Iterable[Value]) -> bool:
        return any(type(value) is Array and live_derivative(value) for value in values)

    return is_live(inputs) and not is_live(leaf.value for leaf in flatten(run, variables).leaves())


def seeded(run: Run, seed: Value) -> Lineage | None:
    history = run.state(History)
    history.last_seeding = now()
    if is_int(seed) or type(seed) is Unknown:
        lineage = history.seeds.child(seed) if is_int(seed) else (lineage_of(seed) or Lineage()).child("seed")
        history.seeded[lineage] = chain_of(run), now()
        return lineage
    return None


def split(run: Run, key: Value) -> Lineage | None:
    """The lineage of the keys. After a second split it keeps only their seed, so that one mistake is one finding."""
    if (lineage := lineage_of(key)) is None:
        return None
    is_for_a_layer = not run.frame.checked and getattr(run.frame.definition, "name", "") == "__init__"
    if not _use(run, SPLIT, key, INITIALIZES if is_for_a_layer else ""):
        return lineage.child("split")
    run.state(History).seeded[fresh := Lineage()] = run.state(History).seeding(lineage)
    return fresh


def folded(key: Value, data: Value) -> Lineage | None:
    lineage = lineage_of(key)
    return lineage.child(("fold", int(data))) if lineage and is_int(data) else None


def streams_drawn() -> list[str]:
    """The state of a run: the streams that the linen model in progress has taken keys from."""
    return []


def _streams() -> dict[Value, tuple[Lineage, Iterator[int], int]]:
    return {}


def start_stream(run: Run, stream: Value, seed: Value) -> None:
    """An object that counts the keys that it hands out. Copies of it are not followed."""
    if lineage := lineage_of(seed) if type(seed) is Array else seeded(run, seed) if is_int(seed) else None:
        run.state(_streams)[stream] = lineage, count(), sum(run.tracing.transforms)


def next_of_stream(run: Run, stream: Value, key: Value) -> Value:
    """A transform that traces once, as jit does, advances the count where that is not followed."""
    started = run.state(_streams).get(stream)
    if type(key) is Array and started and started[2] == sum(run.tracing.transforms):
        key.lineage = started[0].child((OF_STREAM, next(started[1])))
    return key


def _not_followed(run: Run, function: Value, arguments: list[Value], inert: bool) -> None:
    """The conventions by which what is not known draws."""
    node, operands = run.frame.node, run.frame.operands
    if not (run.frame.checked and isinstance(node, ast.Call)) or len(operands) != 3:
        return
    keywords = operands[2] if isinstance(operands[2], dict) else {}
    if "seed" in keywords and getattr(node.func, "attr", "") in _SAMPLING:
        return drawn(run, keywords["seed"])
    if isinstance(streams := keywords.get("rngs"), Dict) and _is_training(run, keywords):
        for name, key in (streams.entries or {}).items():
            if name != "params":
                streamed(run, key)
    for key in arguments if run.path.loops and not inert else ():
        if is_split_off(key):
            _use(run, REPEATED, key, HANDED_ON)
    return None


def _is_training(run: Run, keywords: Keywords) -> bool:
    """A model that is only evaluated is often given keys that it does not need."""
    is_off = any(keywords.get(word) is value for word, value in _EVALUATING.items())
    return bool(run.state(differentiating)) and not is_off


@once_per_node
def _callees(definition: ast.AST) -> list[str]:
    """The names that it calls, also through a transform, as in `grad(loss)(...)`."""
    wrappers = [call.func for call in nodes_in(definition, ast.Call) if isinstance(call.func, ast.Call)]
    wrapped = {one.id for wrapper in wrappers for one in wrapper.args[:1] if isinstance(one, ast.Name)}
    return sorted(effects_of(definition).called | wrapped)


def _draws(run: Run, function: Value, depth: int) -> bool:
    if not isinstance(function, Function) or len(body_of(function.node)) > limits.SHORT_METHOD:
        return False
    callees = (outer_value(run, function, name) for name in (_callees(function.node) if depth else ()))
    is_drawing = not _DRAWING.isdisjoint(names_called(function.node))
    return function.scope.source.first_party and (is_drawing or any(_draws(run, one, depth - 1) for one in callees))


def _may_draw(run: Run, function: Function, variables: Keywords) -> bool:
    """A training step, and a short helper that draws, are worth reading for what they do with their caller's keys."""
    is_step = bool(run.path.loops) and any(one.arg == "rngs" for one in nodes_in(function.node, ast.keyword))
    return len(run.frames) < 3 and (is_step or _draws(run, function, bool(run.path.loops)))


def mapped_over_unknown(run: Run, function: Value, trees: int) -> None:
    """`tree.map` calls a function for leaves that are not known. Two of them show whether all get one key."""
    for _ in range(2 if run.frame.checked and _draws(run, function, 0) else 0):
        run.attempt(lambda: run.call(function, [Unknown("the tree is not known") for _ in range(trees)], {}))


registry.UNFOLLOWED.extend([_not_followed, may_renew_parts])
WORTH_FOLLOWING.append(_may_draw)
