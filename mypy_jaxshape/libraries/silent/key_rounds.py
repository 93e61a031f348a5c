"""`jax-key`: whether a key that is the same in each round of a loop is a mistake."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.interpreter.source.syntax import body_of, walk_scope
from mypy_jaxshape.interpreter.state.rounds import Loop
from mypy_jaxshape.libraries.silent import repetition
from mypy_jaxshape.libraries.silent.destinations import Destinations
from mypy_jaxshape.libraries.silent.key_pairs import SPLIT
from mypy_jaxshape.libraries.silent.key_uses import (
    HANDED_ON,
    INITIALIZES,
    OF_STREAM,
    REORDERS,
    WEIGHS,
    is_seeded_in,
    is_shaped_like_data,
    is_training_noise,
)
from mypy_jaxshape.libraries.silent.reporting import Chain, callee, report
from mypy_jaxshape.libraries.silent.uses import History, Use
from mypy_jaxshape.values import Code

_PICKING = (REORDERS, WEIGHS)


def _blamed() -> dict[Hashable, Loop]:
    """The state of a run: the loop that each use was reported for, so that one around it does not do so again."""
    return {}


def _is_seeded_factory(use: Use) -> bool:
    """Whether the draw is in a function that has its own seed and defines another, as one that makes a layer does."""
    definition = use.chain[-1].frame and use.chain[-1].frame.definition
    is_factory = any(isinstance(one, ast.FunctionDef) for one in body_of(definition)) if definition else False
    is_seeded = any(one.frame and one.frame.definition is definition for one in use.seeded_at[-1:])
    return is_factory and is_seeded and not is_shaped_like_data(use.chain[-1])


def _is_unmeant(run: Run, use: Use, loop: Loop, depth: int) -> bool:
    """Whether other numbers are wanted in each round."""
    here, is_counted = use.chain[depth], repetition.is_counted(loop)
    if depth < len(use.chain) - 1 and (use.detail == INITIALIZES or _is_seeded_factory(use)):
        return False  # a helper may build a model only for its structure
    if use.detail in _PICKING and Destinations(use.chain[-1]).rearranges:
        return False  # one shuffle after another gives a new order all the same
    trains = loop.last_step > use.time and repetition.learns_from(loop, use.chain[depth:])
    # What is fed back may start afresh in each round, as for the items of a collection or the episodes of a test.
    is_nested = any(inner.frame is loop.frame and inner.began > loop.began for inner, _ in use.rounds)
    is_carried = loop.last_gradient or (is_counted and not is_nested)
    if trains or (is_carried and repetition.feeds_itself(here)):
        return True
    if _forgets_to_store(run, use, loop):
        return True
    if any(repetition.is_occasional(outer, use.chain) for outer, _ in use.rounds if outer.began < loop.began):
        return False  # evaluations are compared with each other
    if use.detail == HANDED_ON and not loop.is_traced:
        return False  # nothing shows that the callee draws
    traced = [repetition.start_of(loop)._replace(frame=loop.frame)] if loop.is_traced else []
    if any(Destinations(place).is_only_shown for place in (here, *traced)):
        return False  # it runs to be timed, or a tutorial shows this very mistake
    if depth == len(use.chain) - 1 and use.detail != OF_STREAM:
        if use.seeded_when > loop.round_began and repetition.has_trials(loop):
            return False  # trials that differ in something else are given one start, or dummy data
        return is_counted or (use.detail not in _PICKING and not is_seeded_in(use, depth))
    return not loop.last_gradient and is_counted and (loop.is_traced or repetition.only_repeats(loop, here.node))


def each_round(run: Run, use: Use, loop: Loop) -> None:
    depth = repetition.depth_in(use.chain, loop)
    calls = () if depth is None else use.chain[depth:]
    if depth is None or any(place.is_in_test for place in calls) or repetition.is_timing(loop, calls):
        return
    if run.state(_blamed).get(use.cell, loop).node is not loop.node:
        return
    if use.detail == HANDED_ON and not _splits_in(run, use, loop):
        return  # the callee may fold the step into it
    is_sure, inner, start = _is_unmeant(run, use, loop, depth), use.chain[-1], repetition.start_of(loop)
    is_paired = use.detail in _PICKING and not repetition.is_counted(loop)
    if not is_sure and (
        is_paired or loop.last_gradient or use.detail == INITIALIZES or repetition.is_sweep(loop, use.chain)
    ):
        return  # arrays are shuffled alike, an evaluation has a key of its own, or variants are compared
    chain, time = use.seeded_at, use.seeded_when
    if chain and (time > loop.round_began or any(chain[-1].frame is place.frame for place in use.chain[depth + 1 :])):
        message = f"{callee(chain[-1].node)} makes the same key in every round, so each draws the same numbers"
        repair = "make the key once, before the loop, and split it in each round"
        # A helper with a seed of its own is meant to repeat itself, and so is a draw for each variant of a sweep.
        is_here = chain[-1].frame is use.chain[depth].frame or chain[-1].node in walk_scope(
            [use.chain[depth].node], nested=True
        )
        is_own = is_here and not repetition.reads_item(loop, use.chain[depth].node)
        is_sure &= (is_own or is_shaped_like_data(inner) or is_training_noise(use)) and repetition.goes_on(loop)
    else:
        chain = use.chain if _closes_over_key(use.chain[depth:]) else use.chain[: depth + 1]
        message = f"{callee(chain[-1].node)} gets the same key in every round, so each draws the same numbers"
        repair = "split it in each round and keep one half for the next, or fold the step in with jax.random.fold_in"
    here = chain[-1]
    notes = [start.note(f"the loop is on {start.line(here)}", "the key does not change in this loop")]
    if inner.node is not here.node:
        notes.append(inner.note(f"{callee(inner.node)} on {inner.line(here)} draws with it", "the draw"))
    if is_sure := is_sure and not use.chain[depth].serves_tests:
        run.state(_blamed)[use.cell] = loop
    report(run, chain, Code.KEY, message, repair, notes, is_sure=is_sure)


def each_call(run: Run, use: Use) -> None:
    """A compiled function is checked on its own. It is there to be called again, above all if it takes a gradient."""
    chain = use.seeded_at
    is_constant = use.lineage.root is run.state(History).seeds and chain and not run.path.loops
    if is_constant and is_training_noise(use) and not any(place.is_in_test for place in use.chain):
        here, draw = chain[-1], use.chain[-1]
        message = f"{callee(here.node)} makes the same key at every step, so each draws the same numbers"
        notes = [draw.note(f"{callee(draw.node)} on {draw.line(here)} draws with it", "the draw")]
        repair = "take the key as an argument, and give each step another"
        report(run, chain, Code.KEY, message, repair, notes, is_sure=not here.serves_tests)


def _forgets_to_store(run: Run, use: Use, loop: Loop) -> bool:
    """Whether a method splits its object's key, and drops the half that was to take its place."""
    for split in _splits_in(run, use, loop) if not loop.last_gradient else ():
        place = split.chain[-1]
        is_stored = any(isinstance(key, ast.Attribute) for key in getattr(place.node, "args", ())[:1])
        if is_stored and place.frame is not loop.frame and Destinations(place).drops_a_part:
            return True
    return False


def _closes_over_key(calls: Chain) -> bool:
    """Whether the draw takes its key from outside these calls, so that none of their arguments is to blame."""
    frame, key = calls[-1].frame, next(iter(getattr(calls[-1].node, "args", ())), None)
    if frame is None or not isinstance(key, ast.Name):
        return False
    holder = frame.scope.holder(key.id)
    return key.id in holder.cells and not any(place.frame and place.frame.scope is holder for place in calls)


def _splits_in(run: Run, use: Use, loop: Loop) -> list[Use]:
    """Those of the loop that the key stems from."""
    splits = (run.path.deeds.cells.get((one, SPLIT)) for one in use.lineage.ancestry()[1:])
    return [split for split in splits if split and split.time > loop.began]
