"""Callbacks, kernels and `checkify`: code that JAX runs apart from the traced program."""

from __future__ import annotations

from mypy_jaxshape.interpreter import Run, rule
from mypy_jaxshape.libraries.jax.transforms.tracing import convert, list_as_tuple, result_kind
from mypy_jaxshape.values import Array, Rule, Value


@rule("jax.debug.callback", forwards=True)
def debug_callback(run: Run, /, callback: Value, *args: Value, **kwargs: Value) -> None:
    run.escape(callback)


@rule("jax.pure_callback", "jax.experimental.io_callback")
def callback(run: Run, callback: Value, result_shape_dtypes: Value, *args: Value, **kwargs: Value) -> Value:
    run.escape(callback)
    return convert(
        run,
        result_shape_dtypes,
        lambda array: Array(array.dims, array.dtype, kind=result_kind(run)),
        "the result of a callback",
        keeps_vague=False,
    )


@rule("jax.experimental.pallas.pallas_call")
def pallas_call(run: Run, kernel: Value, out_shape: Value, **options: Value) -> Value:
    """The kernel itself is not followed."""
    shapes = list_as_tuple(out_shape)
    return Rule("pallas_call", lambda run, *args: callback(run, None, shapes))


@rule("jax.experimental.checkify.checkify")
def checkify(run: Run, f: Value, errors: Value = None) -> Value:
    def call(run: Run, /, *args: Value, **kwargs: Value) -> Value:
        return run.unknown("it is an error of checkify", inert=True), run.call(f, args, kwargs)

    return Rule("checkify", call, wraps=f)
