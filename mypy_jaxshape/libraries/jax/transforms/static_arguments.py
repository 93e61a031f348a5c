"""Which arguments of a traced function are static, and whether they can be."""

from __future__ import annotations

from collections.abc import Iterable

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.libraries.jax.pytrees.flattening import Tree
from mypy_jaxshape.libraries.jax.transforms.tracing import as_array, positions
from mypy_jaxshape.libraries.python.functions import name_of, signature_of
from mypy_jaxshape.values import ANY_DTYPE, MISSING, Array, Code, Dict, Failure, Instance, Kind, List, Unsure, Value


def _hashed_fields(record: Instance) -> tuple[Value, ...]:
    """Of a frozen dataclass."""
    return tuple(record.cells.get(name) for name, spec in (record.cls.all_fields() or {}).items() if spec.hashed)


def _unhashable(value: Value, depth: int = 3) -> Value:
    """The part of a static argument that certainly has no hash, or None."""
    if isinstance(value, Array) and value.kind is Kind.ANY and value.dtype is ANY_DTYPE:
        return None  # it was only taken for an array, as what has a shape is
    if isinstance(value, Array):
        return None if value.kind in (Kind.NUMPY, Kind.ANY) and not (value.ranked and value.dims) else value
    if isinstance(value, (List, Dict)):
        return value
    if (
        isinstance(value, Instance)
        and not value.cls.vague
        and not value.is_open
        and value.cls.lookup("__hash__") is None
    ):
        return value
    parts = value if isinstance(value, tuple) else ()
    if isinstance(value, Instance) and value.cls.frozen and value.cls.lookup("__hash__") is MISSING:
        parts = _hashed_fields(value)
    return next((found for part in parts if depth and (found := _unhashable(part, depth - 1)) is not None), None)


def check_static(run: Run, function: Value, value: Value, traced: Iterable[Tree]) -> None:
    part = _unhashable(value)
    if part is None:
        return
    what = "it" if part is value else "{1}, which it holds,"
    if isinstance(part, Array):
        repair = "pass an array as an ordinary argument; only if it sets a shape, make it an int or a tuple first"
    else:
        repair = "make the dataclass frozen=True" if isinstance(part, Instance) else "use a tuple or a frozen dataclass"
    message = f'{{0}} is a static argument of "{name_of(function)}", so jit must hash it, but {what} cannot be hashed'
    # JAX first refuses a traced argument that is no array.
    is_first = all(leaf.vague or as_array(run, leaf.value) for tree in traced for leaf in tree.leaves())
    failure = Failure(Code.TRACE, message, value, part, repair=repair, raises="ValueError" if is_first else "")
    failure.rests_on = part.rests_on if isinstance(part, Array) else ()
    raise failure


def static_places(run: Run, function: Value, argnums: Value, argnames: Value) -> tuple[set[int], set[Value]]:
    """The positions and the names of the static parameters. If only one kind is given, it implies the other."""
    numbers = set(positions(run, argnums))
    names = set(() if argnames is None else (argnames,) if isinstance(argnames, str) else run.exact_items(argnames))
    signature = signature_of(function)
    if not all(isinstance(name, str) for name in names) or (signature is None and (numbers or names)):
        raise Unsure
    if signature is None:
        return numbers, names
    known = [*signature.positional, *signature.keyword_only]
    if not signature.keywords and (strays := sorted(map(str, names - set(known)))):
        raise Failure(
            Code.TRACE,
            f'static_argnames has "{strays[0]}", but the parameters of "{name_of(function)}" are {", ".join(known)}',
            raises="ValueError",
        )
    if not signature.rest and numbers and max(numbers) >= len(signature.positional):
        raise Failure(
            Code.TRACE,
            f'static_argnums has {max(numbers)}, but "{name_of(function)}" has '
            f"{len(signature.positional)} positional parameters",
            repair="they count from 0",
        )
    if argnums is None:
        numbers = {place for place, name in enumerate(signature.positional) if name in names}
    elif argnames is None:
        names = {name for place, name in enumerate(signature.positional) if place in numbers}
    return numbers, names
