"""Optax is read from its source. This adds what the source cannot say: causes, and silent mistakes."""

from __future__ import annotations

from mypy_jaxshape.interpreter import Function, Run, explains, rule, watches
from mypy_jaxshape.interpreter.diagnostics.wording import ADVISERS, operands_of
from mypy_jaxshape.libraries.arrays.checks.outer import reaches_loss
from mypy_jaxshape.libraries.jax.transforms import gradients
from mypy_jaxshape.libraries.silent import states
from mypy_jaxshape.values import Array, Cause, Code, Dict, Failure, Instance, Keywords, Value

_PAIRS = (("predictions", "targets"), ("logits", "labels"))


# It tests values alone, which are never known, and reading it for each leaf would take a third of Adam's time.
rule("optax._src.numerics.maybe_static_check_eps")(lambda run, *args, **kwargs: None)


@watches("optax.losses")
def _loss_computed(run: Run, name: str, arguments: Keywords, result: Value) -> None:
    reaches_loss(run, result)


@watches("optax")
def _parameters_updated(run: Run, name: str, arguments: Keywords, result: Value) -> None:
    if name == "apply_updates":
        gradients.applied(run, arguments.get("params"), arguments.get("updates"), result)
    elif name.endswith(".update_fn"):
        gradients.check_update(run, arguments.get("params"), arguments.get("updates"))
        if isinstance(result, tuple) and len(result) == 2 and result[1] is not arguments.get("state"):
            states.advanced(run, arguments.get("state"), states.OPTIMIZER_STATE)


def _shape_repair(name: str, output: Array, wanted: Array) -> str:
    if name.endswith("integer_labels"):
        return "the labels have the shape of the logits without their last axis, which counts the classes"
    if name.endswith("softmax_cross_entropy") and output.dims[:-1] == wanted.dims:
        return "for labels that are class numbers, use softmax_cross_entropy_with_integer_labels"
    if output.dims[:-1] == wanted.dims:
        return (
            "the model gives an axis more than the targets have: give it one "
            "output, and drop that axis with .squeeze(-1)"
        )
    if len(output.dims) == len(wanted.dims) and output.dims[1:] == wanted.dims[1:]:
        return (
            "the two batches differ in length: cut inputs and targets from "
            "arrays of one length, or drop the short last batch"
        )
    return (
        "this loss compares element by element and does not broadcast; make the "
        "shapes equal, with jnp.broadcast_to if that is meant"
    )


def _dtype_repair(name: str, output: Array, wanted: Array) -> str:
    if output.dtype.outside("fc"):
        return "a loss needs the model's float output: integers, such as argmax gives, have no gradient"
    if name.endswith("integer_labels") and wanted.dtype.outside("ui"):
        return "keep class numbers as integers; for one-hot or smoothed labels, use softmax_cross_entropy"
    return "convert the targets with .astype(float)"


@explains("optax.losses")
def _explain_loss(failure: Failure, name: str, arguments: Keywords) -> None:
    for first, second in _PAIRS:
        output, wanted = arguments.get(first), arguments.get(second)
        if not isinstance(output, Array) or not isinstance(wanted, Array):
            continue
        if failure.code is Code.DTYPE:
            failure.repair = _dtype_repair(name, output, wanted)
        elif failure.code is Code.SHAPE and arguments.get("where") is None and arguments.get("axis", -1) == -1:
            loss = name.rpartition(".")[2]
            failure.message = f"{loss} gets {{0}} for {first} and {{1}} for {second}, whose shapes do not fit"
            failure.values, failure.explained = (output, wanted), True
            failure.repair = _shape_repair(name, output, wanted)


@explains("flax.training.train_state", "flax.nnx.training.optimizer")
def _explain_factory(failure: Failure, name: str, arguments: Keywords) -> None:
    if isinstance(arguments.get("tx"), Function) and failure.is_about(Cause.MISSING_ATTRIBUTE, "init"):
        failure.repair = "that is a function that makes an optimizer; call it, as in optax.adam(1e-3)"


def _blame_gradient(run: Run, failure: Failure) -> None:
    """A TrainState looks into its gradients before its optimizer gets them."""
    operands = [value for _, value in operands_of(run.frame)] if failure.inside.endswith(".apply_gradients") else []
    params = [one.cells["params"] for one in operands if isinstance(one, Instance) and "params" in one.cells]
    gradient = gradients.gradient_in(run, operands)
    if gradient and not failure.explained and (cause := gradients.blame(run, gradient, params)):
        vars(failure).update(vars(cause), raises=failure.raises)


ADVISERS.append(_blame_gradient)
# By words of Optax's own message.
_REPAIRS = {
    "not passing `params`": "pass the parameters too: update(grads, opt_state, params)",
    "no corresponding transformation": "each label must be a key of the dict of transformations",
}


@explains("optax")
def _explain_optimizer(failure: Failure, name: str, arguments: Keywords) -> None:
    if repair := next((text for words, text in _REPAIRS.items() if words in failure.said), None):
        failure.repair = repair
    elif failure.is_about(Cause.MISSING_ARGUMENT, "value_fn"):
        failure.repair = "a line search needs the loss: pass value=, grad= and value_fn= to update"
    elif name.endswith(".scale.<locals>.update_fn") and any(isinstance(one, Function) for one in failure.values):
        failure.repair = "optax.scale takes a number; for a schedule, use optax.scale_by_learning_rate"
    elif (
        name.endswith(".update_fn")
        and isinstance(arguments.get("state"), Dict)
        and isinstance(arguments.get("updates"), tuple)
    ):
        failure.message, failure.values = ("update gets the optimizer's state first, and the gradients second", ())
        failure.repair, failure.explained = "write update(grads, opt_state, params)", True
    elif name.endswith(".apply_updates") and failure.code is Code.TREE:
        updates = arguments.get("updates")
        if isinstance(updates, tuple) and len(updates) == 2 and not isinstance(arguments.get("params"), tuple):
            failure.repair = "update returns a pair: write updates, opt_state = tx.update(...)"
    if failure.cause is Cause.UNLIKE_TREES and ".masked." in name:
        failure.message = failure.message.replace("{0.name}", "the mask or the tree of labels")
        failure.root = failure.message
    if name.endswith((".update_fn", ".apply_updates")) and not failure.explained:
        _explain_misfit(failure, arguments if name.endswith(".update_fn") else {})


def _explain_misfit(failure: Failure, arguments: Keywords) -> None:
    """The gradients belong to other parameters than the optimizer's."""
    state = arguments.get("state")
    moments = state.attributes().values() if isinstance(state, Instance) else ()
    roles = {id(tree): "the optimizer's state" for tree in moments}
    roles |= {id(arguments.get("params")): "the parameter tree", id(arguments.get("updates")): "the gradient"}
    sides = [value is not None and roles.get(id(value)) for value in failure.values]
    if failure.cause is Cause.UNLIKE_TREES and all(sides):
        for place, side in enumerate(sides):
            failure.message = failure.message.replace(f"{{{place}.name}}", str(side))
    elif failure.cause is Cause.BROADCAST and failure.leaf:
        cause = "The gradients do not fit the parameters or the optimizer's state"
        failure.message = f"{cause}: at {failure.leaf}, {{0}} meets {{1}}"
        failure.repair = (
            "the state must come from init on the parameters that these gradients are of, "
            "so call init again after replacing any of them"
        )
