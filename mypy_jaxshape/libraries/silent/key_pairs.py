"""`jax-key`: whether two uses of one key, at different places, are a mistake."""

from __future__ import annotations

import ast

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.interpreter.source.syntax import nodes_in
from mypy_jaxshape.libraries.silent import uses
from mypy_jaxshape.libraries.silent.destinations import Destinations
from mypy_jaxshape.libraries.silent.key_uses import (
    INITIALIZES,
    REORDERS,
    SPLITS_FIRST,
    WEIGHS,
    is_seeded_in,
    is_shaped_like_data,
)
from mypy_jaxshape.libraries.silent.reporting import Chain, Place, callee, report
from mypy_jaxshape.libraries.silent.uses import Act, Use
from mypy_jaxshape.values import Code

_SAME_BITS = "both get the same random bits"


def _fork(first: Chain, second: Chain) -> int | None:
    """The depth of the last call that has made both, unless that is a test's."""
    shared = [depth for depth, (a, b) in enumerate(zip(first, second, strict=False)) if a.frame is b.frame]
    return shared[-1] if shared and not second[shared[-1]].is_in_test else None


def drawn_twice(run: Run, last: Use, second: Use) -> None:
    first = next((one for one in uses.before(run, second) if _share_bits(one, second)), last)
    if (depth := _fork(first.chain, second.chain)) is None or _keep_rows_paired(first, second):
        return
    if first.chain[depth].node is second.chain[depth].node:
        return _leafwise(run, first, second, depth, "draws with", _SAME_BITS)
    if _take_other_parts(first.chain[depth], second.chain[depth]):
        return None
    is_common, is_own = _may_be_common(first, second, depth), is_seeded_in(second, depth)
    if is_common and is_own:
        return None
    places = first.chain[depth], second.chain[depth]
    is_constant_noise = is_own and is_shaped_like_data(places[1])
    # A caller's key asks for random results, but what is made from a seed at hand is mostly dummy data.
    is_harmful = not is_own and _share_bits(first, second) and _both_matter(places)
    is_sure = (is_harmful or is_constant_noise) and not is_common and not _is_scaffolding(places[1])
    harm = _SAME_BITS if _share_bits(first, second) else "nothing keeps the two independent"
    return _report(run, first, second, depth, "draws with", harm, is_sure=is_sure)


def _split_twice(run: Run, first: Use, second: Use) -> None:
    """Most second splits give keys for something else and do no harm, but two layers of a class start alike."""
    if (depth := _fork(first.chain, second.chain)) is None:
        return
    there, here, harm = first.chain[depth], second.chain[depth], "both get the same keys"
    if here.node is there.node:
        return _leafwise(run, first, second, depth, "splits", harm)
    are_layers = all(use.detail == INITIALIZES and len(use.chain) == depth + 1 for use in (first, second))
    is_own = is_seeded_in(second, depth)
    if not _take_other_parts(there, here) and (are_layers or not is_own):
        are_twins = are_layers and callee(there.node) == callee(here.node)
        is_sure = are_twins and not is_own and _both_matter((there, here)) and not _is_scaffolding(here)
        _report(run, first, second, depth, "splits", harm, is_sure=is_sure)
    return None


def _report(run: Run, first: Use, second: Use, depth: int, verb: str, harm: str, *, is_sure: bool) -> None:
    there, here = first.chain[depth], second.chain[depth]
    notes = [there.note(f"{callee(there.node)} on {there.line(here)} uses it first", "the first use")]
    for use in (first, second):
        if (inner := use.chain[-1]) is not use.chain[depth]:
            outer = callee(use.chain[depth].node)
            notes.append(inner.note(f"{outer} {verb} it on {inner.line(here)}", "the key is used here"))
    message = f"{callee(here.node)} {verb} a key that was used before, so {harm}"
    repair = "give each its own key: key, subkey = jax.random.split(key)"
    report(run, second.chain[: depth + 1], Code.KEY, message, repair, notes, is_sure=is_sure)


def _leafwise(run: Run, first: Use, second: Use, depth: int, verb: str, harm: str) -> None:
    here = second.chain[depth]
    is_mapped = isinstance(here.node, ast.Call) and ast.unparse(here.node.func).endswith(("tree.map", "tree_map"))
    if is_mapped and first.cell == second.cell and depth + 1 < len(second.chain):
        message = f"{callee(second.chain[-1].node)} {verb} the same key for each leaf of a tree, so {harm}"
        repair = "split it into a key for each leaf, and map over a tree of those too"
        notes = [here.note(f"mapped on {here.line(here)}", "mapped")]
        # Integers, single numbers and whatever a helper draws are often choices that all leaves are to share.
        is_noise = second.detail != SPLITS_FIRST and len(second.chain) == depth + 2
        is_noise &= is_shaped_like_data(second.chain[-1])
        is_sure = is_noise and not is_seeded_in(second, depth) and not _is_scaffolding(here)
        report(run, second.chain, Code.KEY, message, repair, notes, is_sure=is_sure)


def _share_bits(first: Use, second: Use) -> bool:
    return (first.detail in (SPLITS_FIRST, REORDERS)) == (second.detail in (SPLITS_FIRST, REORDERS))


def _keep_rows_paired(first: Use, second: Use) -> bool:
    if first.detail == second.detail == WEIGHS:
        return _chances(first.chain[-1]) == _chances(second.chain[-1])
    return first.detail == second.detail == REORDERS


def _chances(choice: Place) -> list[str]:
    return [ast.unparse(one.value) for one in getattr(choice.node, "keywords", ()) if one.arg == "p"]


def _take_other_parts(first: Place, second: Place) -> bool:
    """As `split(key)[0]` and `split(key)[1]` do."""
    parts = _part_taken(first), _part_taken(second)
    return all(parts) and parts[0] != parts[1]


def _part_taken(call: Place) -> list[str]:
    """The indices that select from its result, without those that only keep or add axes."""
    index = next((one.slice for one in nodes_in(call.scope, ast.Subscript) if one.value is call.node), None)
    written = map(ast.unparse, getattr(index, "elts", [index]) if index else ())
    return [one for one in written if one not in (":", "...", "None") and not one.endswith("newaxis")]


def _may_be_common(first: Use, second: Use, depth: int) -> bool:
    """Twin networks, and runs that are to be compared, are given the same key on purpose."""
    below = [len(use.chain) - 1 - depth for use in (first, second)]
    is_one_callee = callee(first.chain[depth].node) == callee(second.chain[depth].node)
    is_one_place = first.chain[-1].node is second.chain[-1].node
    return max(below) > 1 or (min(below) > 0 and (is_one_callee or is_one_place))


def _both_matter(places: tuple[Place, Place]) -> bool:
    both = [Destinations(place, beside=other.node) for place, other in (places, places[::-1])]
    return all(one.leaves and not one.is_an_example for one in both) and not all(one.is_an_option for one in both)


def _is_scaffolding(place: Place) -> bool:
    """Any numbers will do as the inputs of a test or of a benchmark."""
    return place.serves_tests or place.source.spells("block_until_ready", "timeit")


SPLIT = Act(_split_twice)
