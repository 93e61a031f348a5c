"""`custom_jvp` and `custom_vjp`."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from mypy_jaxshape.interpreter import Function, Run, rule
from mypy_jaxshape.libraries.arrays.checks.derivatives import differentiating, live_derivative
from mypy_jaxshape.libraries.jax.transforms.autodiff import tangent_like, undifferentiated
from mypy_jaxshape.libraries.jax.transforms.jacobians import check_alike
from mypy_jaxshape.libraries.jax.transforms.tracing import positions
from mypy_jaxshape.libraries.python.functions import name_of, signature_of
from mypy_jaxshape.libraries.silent import uses
from mypy_jaxshape.values import Array, Code, Failure, Kind, Rule, Value, scalar_type


@rule("jax.custom_jvp", "jax.custom_vjp")
def custom_derivative(run: Run, fun: Value, nondiff_argnums: Value = (), nondiff_argnames: Value = ()) -> Value:
    def call(run: Run, /, *args: Value, **kwargs: Value) -> Value:
        is_differentiated = any(call.backward for call in run.state(differentiating))
        derivative = any(isinstance(arg, Array) and live_derivative(arg) for arg in args)
        is_differentiated &= not all(map(_is_constant, args))
        signature = signature_of(fun)
        complete = signature is not None and len(args) == len(signature.positional) and not kwargs
        with undifferentiated(run), uses.undone(run):  # a rule has to draw the function's noise again
            result = run.call(fun, args, kwargs)
            if "bwd" in made.cells and complete and nondiff_argnames == () and is_differentiated:
                _check_backward(run, made, args, positions(run, nondiff_argnums))
            if "jvp" in made.cells and complete and nondiff_argnums == nondiff_argnames == () and derivative:
                _check_forward(run, made.cells["jvp"], args)
        return result

    def define_jvp(run: Run, jvp: Value, **options: Value) -> Value:
        if not options and isinstance(jvp, Function) and jvp.scope.source.first_party:
            run.heap.write(made, "jvp", jvp)
        return jvp

    def define_vjp(run: Run, fwd: Value, bwd: Value, **options: Value) -> None:
        if not options:
            run.heap.write(made, "fwd", fwd)
            run.heap.write(made, "bwd", bwd)

    made = Rule("custom derivative", call, wraps=fun)
    made.cells.update(
        defvjp=Rule("defvjp", define_vjp),
        defjvp=Rule("defjvp", define_jvp),
        defjvps=Rule("defjvps", lambda run, *jvps: None),
    )
    return made


def _is_constant(value: Value) -> bool:
    """Whether certainly no derivative reaches it."""
    return value.kind in (Kind.CONCRETE, Kind.NUMPY) if isinstance(value, Array) else scalar_type(value) is not None


def _at_return(run: Run, function: Value) -> None:
    """JAX calls a derivative rule itself, so a wrong result is reported where it is given."""
    if run.frame.checked and isinstance(function, Function) and function.scope.source is run.frame.scope.source:
        returns = (node for node in ast.walk(function.node) if isinstance(node, ast.Return))
        run.at(next(returns, function.node))


def _check_forward(run: Run, jvp: Value, args: Sequence[Value]) -> None:
    outcome = run.call(jvp, [tuple(args), tangent_like(run, tuple(args))], {})
    if isinstance(outcome, Array) or (isinstance(outcome, tuple) and len(outcome) != 2):
        _at_return(run, jvp)
        message = f'"{name_of(jvp)}" must return a pair (output, its tangent), but it returns {{0}}'
        raise Failure(Code.GRAD, message, outcome, raises="TypeError")


def _check_backward(run: Run, function: Rule, args: Sequence[Value], fixed: list[int]) -> None:
    forward, backward = function.cells["fwd"], function.cells["bwd"]
    outcome = run.call(forward, args, {})
    if isinstance(outcome, Array) or (isinstance(outcome, tuple) and len(outcome) != 2):
        raise Failure(
            Code.GRAD, f'"{name_of(forward)}" must return a pair (output, residuals), but it returns {{0}}', outcome
        )
    if not isinstance(outcome, tuple):
        return
    cotangents = run.call(backward, [*(args[place] for place in fixed), outcome[1], tangent_like(run, outcome[0])], {})
    moving = [arg for place, arg in enumerate(args) if place not in fixed]
    if isinstance(cotangents, Array) or (isinstance(cotangents, tuple) and len(cotangents) != len(moving)):
        message = (
            f'"{name_of(backward)}" must return a tuple of {len(moving)}, a '
            f"gradient for each argument, but it returns {{0}}"
        )
        _at_return(run, backward)
        raise Failure(Code.GRAD, message, cotangents, repair="give None for an argument that needs no gradient")
    for arg, cotangent in zip(moving, cotangents if isinstance(cotangents, tuple) else (), strict=False):
        if isinstance(arg, Array) and isinstance(cotangent, Array) and not arg.dtype.outside("fc"):
            check_alike(run, f'"{name_of(backward)}"', ("the argument", "its gradient"), arg, cotangent)
