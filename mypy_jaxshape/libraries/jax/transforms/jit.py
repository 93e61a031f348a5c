"""`jit`, `checkpoint` and `eval_shape`: the transforms that trace a function and change no shape."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from mypy_jaxshape.interpreter import Function, Run, rule
from mypy_jaxshape.interpreter.state.remembering import Remembered
from mypy_jaxshape.libraries.advice.tracers import TracedCall, in_progress
from mypy_jaxshape.libraries.arrays.checks.leaks import noting_leaks
from mypy_jaxshape.libraries.jax.descriptions import described
from mypy_jaxshape.libraries.jax.pytrees.flattening import flatten
from mypy_jaxshape.libraries.jax.transforms import on_its_own
from mypy_jaxshape.libraries.jax.transforms.static_arguments import check_static, static_places
from mypy_jaxshape.libraries.jax.transforms.traces import CallKind
from mypy_jaxshape.libraries.jax.transforms.tracing import (
    STATIC_REPAIR,
    as_array,
    as_decorator,
    convert,
    inside,
    positions,
    result_kind,
    seen_as,
    trace,
    tracer_kind,
    transformed,
    untrace,
    with_kind,
)
from mypy_jaxshape.libraries.python.functions import name_of
from mypy_jaxshape.libraries.silent import donated, frozen, keys, recompile, states, static_self, uses  # noqa: F401
from mypy_jaxshape.libraries.silent.replay import Recording
from mypy_jaxshape.values import MISSING, Bound, Instance, Keywords, Rule, Unknown, Value, scalar_type

# Each is called with the copies of the arguments that a jitted function got, once its result is taken apart.
AFTER_JIT: list[Callable[[Run, Value], None]] = []


Call: TypeAlias = Callable[..., Value]
# Each acts on some of jit's options, such as shardings: `function(run, fun, options, call)` wraps the call.
OPTION_READERS: list[Callable[[Run, Value, Keywords, Call], Call]] = [donated.donating]


def with_options(run: Run, fun: Value, options: Keywords, call: Call) -> Call:
    for read in OPTION_READERS:
        call = read(run, fun, options, call)
    return call


@contextmanager
def _data_traced(run: Run, arguments: dict[Any, Value], dynamic: Iterable[Any]) -> Iterator[None]:
    """Data from outside the program holds only tracers in here. It gets a stand-in, as closures see the original."""
    before = run.tracing.tracers
    run.tracing.tracers = set(before)
    for key in dynamic if run.whole_program and not run.tracing.eager else ():
        data = arguments[key]
        if isinstance(data, Unknown) and data.inert and data.unless_none is None:
            stand_in = arguments[key] = data.offspring()
            run.tracing.tracers.add(stand_in)
    try:
        yield
    finally:
        run.tracing.tracers = before


def call_traced(
    run: Run,
    function: Value,
    args: Sequence[Value],
    kwargs: Keywords,
    numbers: set[int],
    names: set[Value],
    *,
    name: str = "jit",
    cached: bool | Callable[[], bool] = True,
    filtered: bool = False,
    is_jit: bool = False,
) -> Value:
    """Call a function on tracers in place of all but its static arguments.

    If `filtered`, leaves that are no arrays are static too. A callable `cached` is asked after tracing.
    `is_jit` is for jit proper, which hashes its static arguments and can be disabled.
    """
    if is_jit and run.tracing.eager:
        return run.call(function, args, kwargs)
    given: dict[Any, Value] = {**dict(enumerate(args)), **kwargs}
    static = {place % len(args) for place in numbers if -len(args) <= place < len(args)} | names
    trees = {key: flatten(run, value) for key, value in given.items() if key not in static}
    role = f'what {name} passes to "{name_of(function)}"'
    for key in given.keys() - trees.keys() if is_jit else ():
        check_static(run, function, given[key], trees.values())
    if run.path.loops and name in recompile.COMPILING:
        recompile.called(run, function)
    kind = CallKind(run, function, given, trees, filtered)
    kept = frozen.called(run, function, kind.as_jax_has_it if name in recompile.COMPILING else None, given, trees)
    if earlier := kind.recall():
        result, see = earlier
    else:
        trees, see = kind.trees, seen_as
        seen = given | {
            key: with_kind(run, tree, tracer_kind(run)) if filtered else trace(run, tree, role, STATIC_REPAIR)
            for key, tree in trees.items()
        }
        effects, recording = Remembered(run), Recording(run, list(trees.values()))
        is_dry = name.endswith(("eval_shape", "make_jaxpr"))
        with (
            inside(run, staged=True),
            _data_traced(run, seen, () if filtered else trees),
            uses.undone(run, is_dry),
            kept.tracing(run),
            in_progress(run, TracedCall(name, function, given, seen)),
        ):
            output = run.call(function, [seen[place] for place in range(len(args))], {key: seen[key] for key in kwargs})
        result = flatten(run, output)
        for check in AFTER_JIT if is_jit else ():
            check(run, tuple(seen.values()))
        if cached() if callable(cached) else cached:
            kind.remember(result, effects.close(run), recording.close(run))
    if filtered:
        return with_kind(run, result, result_kind(run), see)
    return untrace(run, result, f'what "{name_of(function)}" returns under {name}', see=see)


@rule("jax.jit", "jax.experimental.pjit.pjit")
def jit(
    run: Run,
    fun: Value = MISSING,
    *shardings: Value,
    static_argnums: Value = None,
    static_argnames: Value = None,
    **other: Value,
) -> Value:
    options = other | dict(zip(("in_shardings", "out_shardings"), shardings, strict=False))
    options |= {"static_argnums": static_argnums, "static_argnames": static_argnames}
    if fun is MISSING:
        return as_decorator(jit, **options)
    numbers, names = static_places(run, fun, static_argnums, static_argnames)

    def call(run: Run, /, *args: Value, **kwargs: Value) -> Value:
        with noting_leaks(run):
            return call_traced(run, fun, args, kwargs, numbers, names, is_jit=True)

    if isinstance(fun, Bound) and isinstance(fun.function, Function):
        static_self.check(run, fun.function, fun.receiver)
    jitted = transformed("jax.jit", fun, with_options(run, fun, options, call))
    if isinstance(fun, Function):  # what another transform has made of it may give it other arguments
        jitted.around = partial(on_its_own.jitted, fun, numbers, names)
    return jitted


@rule("jax.checkpoint", "jax.remat", "jax.ad_checkpoint.checkpoint")
def checkpoint(
    run: Run, fun: Value = MISSING, *, static_argnums: Value = None, static_argnames: Value = None, **other: Value
) -> Value:
    if fun is MISSING:
        return as_decorator(checkpoint, static_argnums=static_argnums, static_argnames=static_argnames)
    numbers, names = static_places(run, fun, static_argnums, static_argnames)

    def call(run: Run, /, *args: Value, **kwargs: Value) -> Value:
        return call_traced(run, fun, args, kwargs, numbers, names, name="checkpoint", cached=False)

    return transformed("jax.checkpoint", fun, call)


def _may_be_static(run: Run, function: Value, value: Value) -> bool:
    name = function.name if isinstance(function, Rule) else ""
    if name != "jax.jit" and (not name.startswith("jax.numpy.") or isinstance(value, Instance)):
        return False
    return all(scalar_type(leaf.value) or as_array(run, leaf.value) is None for leaf in flatten(run, value).leaves())


@rule("jax.eval_shape")
def eval_shape(run: Run, fun: Value, /, *args: Value, **kwargs: Value) -> Value:
    # A function that is jitted already, as most of `jax.numpy` is, decides itself which arguments are static.
    numbers = {place for place, arg in enumerate(args) if _may_be_static(run, fun, arg)}
    names: set[Value] = {name for name, arg in kwargs.items() if _may_be_static(run, fun, arg)}
    result = call_traced(run, fun, args, kwargs, numbers, names, name="eval_shape", cached=False)
    return convert(run, result, described, "the result of eval_shape")


@rule("jax.make_jaxpr")
def make_jaxpr(run: Run, fun: Value, static_argnums: Value = None, **other: Value) -> Value:
    def call(run: Run, /, *args: Value, **kwargs: Value) -> Value:
        call_traced(run, fun, args, kwargs, set(positions(run, static_argnums)), set(), name="make_jaxpr", cached=False)
        return run.unknown("it is a jaxpr", inert=True)

    return Rule("jax.make_jaxpr", call) if "axis_env" not in other else run.unknown("it has axis names of its own")
