"""The shape of a site, from its distribution and its plates, and whether a value fits it."""

from __future__ import annotations

from contextlib import suppress

from mypy_jaxshape.interpreter import Run
from mypy_jaxshape.libraries.arrays.core.axes import one_stretch
from mypy_jaxshape.libraries.arrays.core.broadcasting import broadcast_dims
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.libraries.ecosystem.numpyro.distributions import HAS_NO_DENSITY
from mypy_jaxshape.libraries.ecosystem.numpyro.sites import Site, sees_every_plate
from mypy_jaxshape.libraries.jax.transforms.tracing import result_kind
from mypy_jaxshape.values import (
    ANY_DTYPE,
    Array,
    Code,
    Dims,
    Failure,
    Instance,
    Size,
    Unsure,
    Value,
    any_axes,
    is_int,
    new_size,
    show,
)


def _own(run: Run, fn: Value, attribute: str) -> Dims:
    with suppress(Unsure):
        if isinstance(fn, Instance) and isinstance(shape := run.find_attribute(fn, attribute), tuple):
            return Op(run, "sample").shape(shape)
    return (any_axes(),)


def batch_dims(run: Run, site: Site, sample_shape: Dims = ()) -> Dims:
    """The distribution's, as the plates expand it."""
    own = one_stretch(sample_shape + _own(run, site.fn, "batch_shape"))
    plates = tuple(site.plates.get(axis, 1) for axis in range(min(site.plates, default=0), 0))
    dims = broadcast_dims(plates, own)
    if dims is None:
        message = f"The site {show(site.name)} has the batch shape {show(own)}, but its plates ask for {show(plates)}"
        repair = "plates count from the last axis: give the plate a dim=, or move axes to the event with .to_event(n)"
        raise Failure(Code.SHAPE, message, repair=repair).about(Array(own), Array(plates))
    return _among_others(dims) if site.has_other_plates else dims


def _among_others(batch: Dims) -> Dims:
    """Inside plates that are not known."""
    return one_stretch((any_axes(), *(new_size(minimum=1) if size == 1 else size for size in batch)))


def is_discrete(run: Run, fn: Value) -> bool | None:
    # Sampling does not read it, so it may fail.
    support = run.attempt(lambda: run.find_attribute(fn, "support")) if isinstance(fn, Instance) else None
    return run.truth(run.find_attribute(support, "is_discrete")) if isinstance(support, Instance) else None


def drawn(run: Run, site: Site, sample_shape: Dims) -> Value:
    fn = site.fn
    # Another's `sample` need not keep to the shapes that its class declares.
    if not isinstance(fn, Instance) or not fn.cls.name.startswith("numpyro."):
        return run.unknown("its distribution is not known", inert=True)
    batch = batch_dims(run, site, sample_shape)
    if not sees_every_plate(run):
        batch = _among_others(batch)
    is_real = is_discrete(run, fn) is False and fn.cls.short_name != "Delta"
    dims = one_stretch(batch + _own(run, fn, "event_shape"))
    return Array(dims, Op(run, "sample").float if is_real else ANY_DTYPE, kind=result_kind(run))


def _crosses(column: Dims, row: Dims) -> bool:
    return len(row) == 1 and (isinstance(row[0], Size) or (is_int(row[0]) and row[0] > 1)) and column == (*row, 1)


def _has_no_density(fn: Value) -> bool:
    if not isinstance(fn, Instance):
        return False
    is_wrapper = fn.cls.short_name in ("Independent", "ExpandedDistribution")
    return _has_no_density(fn.cells.get("base_dist")) if is_wrapper else fn.cells.get(HAS_NO_DENSITY) is True


def score(run: Run, site: Site) -> None:
    """Inference takes the log density of a site's value."""
    value, fn = site.value, site.fn
    if not site.masked and _has_no_density(fn):
        message = f"The site {show(site.name)} has a scale that is not positive, so its density is NaN"
        raise Failure(Code.CALL, message, repair="the location comes first, and then the scale")
    if not site.was_given or not isinstance(value, Array) or not isinstance(fn, Instance):
        return
    event = _own(run, fn, "event_shape")
    dims = one_stretch(batch_dims(run, site) + event)
    about = f"The site {show(site.name)} has a distribution of the shape {show(dims)}"
    if broadcast_dims(value.dims, dims) is None:
        repair = "the two must broadcast: the shape is the plates' and the batch shape, and then the event shape"
        raise Failure(Code.SHAPE, f"{about}, but its value is {{0}}", value, repair=repair).about(Array(dims))
    if not site.masked and fn.cls.name.startswith("numpyro."):
        run.call_method(fn, "log_prob", value)
    own = _own(run, fn, "batch_shape")
    is_plain = site.observed is True and not event and len(site.plates) < 2
    if is_plain and (_crosses(value.dims, own) or _crosses(own, value.dims)):
        message = f"The site {show(site.name)} scores {{0}} against a batch of the shape {show(own)}: every pair"
        run.warn(Failure(Code.BROADCAST, message, value, repair="drop the last axis of the column with [..., 0]"))
