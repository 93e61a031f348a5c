"""What the two forms of `jax-key` ask about one use of a key."""

from __future__ import annotations

import ast

from mypy_jaxshape.libraries.silent.reporting import Place
from mypy_jaxshape.libraries.silent.uses import Use
from mypy_jaxshape.values import Array, Value
from mypy_jaxshape.values.lineage import Lineage

# The details of a use. Most samplers turn the key's own bits into numbers, and have none.
SPLITS_FIRST = "splits first"  # it takes the bits of the key's children, as randint does
REORDERS = "reorders"  # so does this, to shuffle or pick the items that it is given
WEIGHS = "weighs"  # it picks items by their chances
INITIALIZES, OF_STREAM, HANDED_ON = "initializes", "of a stream", "handed on"


def is_seeded_in(use: Use, depth: int) -> bool:
    """Whether the function at this depth has the seed itself, as one that makes dummy data does."""
    frame = use.chain[depth].frame
    is_script = frame is not None and frame.definition is None
    return is_script or any(place.frame is frame for place in use.seeded_at[depth:])


def is_shaped_like_data(draw: Place) -> bool:
    """Noise for an array that the function was given, as in `normal(key, x.shape)`, is no dummy data."""
    function = draw.frame.function if draw.frame else None
    shaped = (one.value for one in ast.walk(draw.node) if isinstance(one, ast.Attribute) and one.attr == "shape")
    return function is not None and any(getattr(one, "id", "") in function.parameters.positional for one in shaped)


def is_training_noise(use: Use) -> bool:
    """Dropout, or noise for an array, in a loss. Fixed features and collocation points have shapes of their own."""
    draw = use.chain[-1].node
    given = (*getattr(draw, "args", ()), *(keyword.value for keyword in getattr(draw, "keywords", ())))
    is_streamed = use.detail == OF_STREAM or (is_of_stream(use.lineage) and use.detail != INITIALIZES)
    return use.is_in_loss and (is_streamed or any(getattr(one, "attr", "") == "shape" for one in given))


def is_split_off(value: Value) -> bool:
    lineage = value.lineage if type(value) is Array else None
    return lineage is not None and any(one.step == "split" for one in lineage.ancestry()[:3])


def is_of_stream(key: Lineage) -> bool:
    """Whether an `nnx.Rngs` has handed it out."""
    return isinstance(key.step, tuple) and key.step[0] == OF_STREAM
