"""`jax.random`. A typed key has the dtype `key` and no axes; a legacy one is `uint32[2]`."""

from __future__ import annotations

from mypy_jaxshape.interpreter import Run, names
from mypy_jaxshape.interpreter.source.builtin_types import INT
from mypy_jaxshape.libraries import modes
from mypy_jaxshape.libraries.arrays.core.axes import one_stretch, some_size
from mypy_jaxshape.libraries.arrays.core.broadcasting import broadcast
from mypy_jaxshape.libraries.arrays.core.fitting import (
    agree,
    around_gap,
    batches,
    exactly,
    fits_into,
    need_kind,
    resized,
    size_along,
    trailing,
)
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.libraries.arrays.core.promotion import canonical
from mypy_jaxshape.libraries.arrays.core.registration import array_rule
from mypy_jaxshape.libraries.arrays.core.static import is_declared_int
from mypy_jaxshape.libraries.silent import keys as reuse
from mypy_jaxshape.libraries.silent.key_uses import REORDERS, SPLITS_FIRST, WEIGHS
from mypy_jaxshape.values import (
    ANY_DTYPE,
    BOOL,
    DTYPES,
    KEY,
    Array,
    Code,
    Dim,
    Dims,
    DType,
    Unknown,
    Unsure,
    Value,
    any_axes,
    dtypes_differ,
    find_variadic,
    new_size,
    product,
    scalar_type,
)

_UINT32 = DTYPES["uint32"]
_WORDS: dict[Value, int] = {"threefry2x32": 2, "rbg": 4, "unsafe_rbg": 4}


def _keys(op: Op, value: Value) -> Array:
    if is_declared_int(op.run, value):
        return Array()
    keys = None if value is None or isinstance(value, tuple) or scalar_type(value) else op.array(value)
    if keys is None or (dtypes_differ(keys.dtype, KEY) and dtypes_differ(keys.dtype, _UINT32)):
        repair = "the key is the first argument; make one from a seed with jax.random.key"
        raise op.fail("needs a random key, but gets {0}", value, code=Code.DTYPE, repair=repair, raises="TypeError")
    return keys


def one_key(op: Op, value: Value) -> Array:
    """An argument that must be a single key."""
    key = _keys(op, value)
    head, tail = around_gap(key.dims)
    sizes = head if key.ranked else head + tail
    typed = not sizes and not key.dtype.outside("k")
    # Legacy keys of 4 words are rare, so they are believed only where the dtype is known.
    words = (2, 4) if key.dtype is _UINT32 else (2,)
    may_have_words = all(not isinstance(size, int) or size in words for size in sizes)
    legacy = len(sizes) <= 1 and bool(key.dims) and may_have_words and key.dtype is not KEY
    if not typed and not legacy:
        repair = "pass one of the keys that split gives, or map over them with jax.vmap"
        raise op.fail("needs a single key, but gets {0}", key, repair=repair, raises="ValueError")
    if typed and legacy:
        return Array()
    return Array((), KEY) if typed else Array(sizes or (new_size(minimum=2),), _UINT32)


def drawing_key(op: Op, value: Value, purpose: str = "") -> None:
    one_key(op, value)
    reuse.drawn(op.run, value, purpose)


def _words(run: Run, impl: Value) -> Dim:
    if impl is None:
        impl = run.tracing.prng if run.whole_program or modes.may_be_switched(run, modes.PRNG) else "threefry2x32"
    return _WORDS[impl] if isinstance(impl, str) and impl in _WORDS else new_size(minimum=1)


def _scalar(op: Op, value: Value, role: str) -> Array:
    array = op.literal(value)
    exactly(op, array, 0, f"as {role}", repair="map over several with jax.vmap")
    return array


@array_rule(*names("jax.random", "key PRNGKey"))
def new_key(op: Op, seed: Value, *, impl: Value = None, dtype: Value = None) -> Value:
    need_kind(op, _scalar(op, seed, "its seed"), "bui" if scalar_type(seed) is bool else "ui")
    op.lineage = reuse.seeded(op.run, seed)
    return Array((), KEY) if op.name == "key" else Array((_words(op.run, impl),), _UINT32)


@array_rule("jax.random.split")
def split(op: Op, key: Value, num: Value = 2) -> Value:
    single = one_key(op, key)
    # A number that is not known is taken for a count, as it nearly always is, not for a shape.
    counts = (op.size(num),) if isinstance(num, Unknown) and not num.is_slice else op.shape(num)
    op.lineage = reuse.split(op.run, key) if len(counts) == 1 and find_variadic(counts) is None else None
    return Array(one_stretch(counts + single.dims), single.dtype)


@array_rule("jax.random.fold_in")
def fold_in(op: Op, key: Value, data: Value) -> Value:
    single = one_key(op, key)
    _scalar(op, data, "its data")
    op.lineage = reuse.folded(key, data)
    return single


@array_rule("jax.random.clone")
def clone(op: Op, key: Value) -> Value:
    return op.array(key)


@array_rule("jax.random.key_data")
def key_data(op: Op, keys: Value) -> Value:
    array = _keys(op, keys)
    # A typed key does not say which generator it is for.
    words = new_size(minimum=2) if op.run.program_spells("rbg", "unsafe_rbg") else _words(op.run, None)
    if array.dtype is KEY:
        return Array((*array.dims, words), _UINT32)
    return Array(array.dims if array.dtype.outside("k") else (any_axes(), words), _UINT32)


@array_rule("jax.random.wrap_key_data")
def wrap_key_data(op: Op, key_bits_array: Value, *, impl: Value = None, dtype: Value = None) -> Value:
    return Array(trailing(op, _keys(op, key_bits_array), 1)[0], KEY)


def _drawn_dtype(op: Op, dtype: Value, kinds: str) -> DType:
    """The first of the kinds is the default one."""
    default = {"i": op.int, "u": canonical(DTYPES["uint64"], op.x64), "b": BOOL}.get(kinds[0], op.float)
    drawn = op.dtype(dtype, default)
    if drawn.outside(kinds):
        raise op.fail(f"cannot draw values of dtype {drawn}", code=Code.DTYPE, raises="ValueError")
    return drawn


def _drawn_shape(op: Op, shape: Value, parameters: list[Array]) -> Dims:
    if shape is None:
        return broadcast(parameters)
    dims = op.shape(shape)
    if any(isinstance(size, int) and size < 0 for size in dims):
        raise op.fail("is given a negative size in {0}", shape)
    for parameter in parameters:
        if not fits_into(parameter.dims, dims):
            repair = "shape is that of the whole result, so it ends in the parameters' own axes"
            raise op.fail("cannot broadcast {0} to the shape {1}", parameter, shape, repair=repair, raises="ValueError")
    return dims


def _widened_shape(op: Op, shape: Value, parameters: list[Array]) -> Dims:
    dims = _drawn_shape(op, shape, [])
    if dims and 1 not in dims and all(fits_into(parameter.dims, dims) for parameter in parameters):
        return dims
    return broadcast([Array(dims), *parameters])


# These do not demand that their parameters fit into the shape: the result grows.
_WIDENED = ("uniform", "weibull_min")
_SPLITTING = "randint beta binomial chisquare f gamma generalized_normal loggamma poisson t wald".split()  # noqa: SIM905
# The arguments after the key, and the kinds of dtype that can be drawn.
_SAMPLERS = {
    name: (arguments.split(), kinds)
    for members, arguments, kinds in (
        ("normal", "shape dtype", "fc"),
        ("cauchy exponential gumbel laplace logistic maxwell", "shape dtype", "f"),
        ("rademacher", "shape dtype", "iufcb"),
        ("bits", "shape dtype", "u"),
        ("uniform", "shape dtype minval maxval", "f"),
        ("randint", "shape minval maxval dtype", "iu"),
        ("bernoulli", "p shape", "b"),
        ("truncated_normal", "lower upper shape dtype", "f"),
        ("beta", "a b shape dtype", "f"),
        ("binomial", "n p shape dtype", "f"),
        ("chisquare t", "df shape dtype", "f"),
        ("f", "dfnum dfden shape dtype", "f"),
        ("gamma loggamma", "a shape dtype", "f"),
        ("generalized_normal", "p shape dtype", "f"),
        ("geometric", "p shape dtype", "iu"),
        ("lognormal", "sigma shape dtype", "fc"),
        ("pareto", "b shape dtype", "f"),
        ("poisson", "lam shape dtype", "iufcb"),
        ("rayleigh", "scale shape dtype", "f"),
        ("triangular", "left mode right shape dtype", "f"),
        ("wald", "mean shape dtype", "f"),
        ("weibull_min", "scale concentration shape dtype", "f"),
    )
    for name in members.split()
}


@array_rule(*names("jax.random", " ".join(_SAMPLERS)))
def sample(op: Op, key: Value, *args: Value, **kwargs: Value) -> Value:
    drawing_key(op, key, SPLITS_FIRST if op.name in _SPLITTING else "")
    arguments, kinds = _SAMPLERS[op.name]
    given = dict(zip(arguments, args, strict=False)) | {n: kwargs[n] for n in arguments if n in kwargs}
    shape, dtype = given.pop("shape", None), given.pop("dtype", None)
    parameters = [op.literal(value) for value in given.values()]
    if op.name == "bernoulli" and parameters:
        need_kind(op, parameters[0], "f")
    if op.name in _WIDENED and shape is not None:
        return Array(_widened_shape(op, shape, parameters), _drawn_dtype(op, dtype, kinds))
    return Array(_drawn_shape(op, shape, parameters), _drawn_dtype(op, dtype, kinds))


@array_rule("jax.random.categorical")
def categorical(
    op: Op, key: Value, logits: Value, axis: Value = -1, shape: Value = None, *_: Value, **__: Value
) -> Value:
    drawing_key(op, key)
    array = op.array(logits)
    batch = array.with_dims(resized(op, array, axis))
    return Array(_drawn_shape(op, shape, [batch]), op.int)


@array_rule("jax.random.dirichlet")
def dirichlet(op: Op, key: Value, alpha: Value, shape: Value = None, dtype: Value = None, **_: Value) -> Value:
    drawing_key(op, key)
    array = op.array(alpha)
    batch, event = trailing(op, array, 1)
    return Array((*_drawn_shape(op, shape, [array.with_dims(batch)]), *event), _drawn_dtype(op, dtype, "f"))


@array_rule("jax.random.multivariate_normal")
def multivariate_normal(
    op: Op, key: Value, mean: Value, cov: Value, shape: Value = None, dtype: Value = None, *_: Value, **__: Value
) -> Value:
    drawing_key(op, key)
    centre, spread = op.array(mean), op.array(cov)
    (batch, (size,)), (stack, sides) = trailing(op, centre, 1), trailing(op, spread, 2)
    for side in sides:
        size = agree(op, size, side, "needs each side of {1} to be as long as {0}", centre, spread)
    batches(op, (centre, batch), (spread, stack))
    dims = _drawn_shape(op, shape, [centre.with_dims(batch), spread.with_dims(stack)])
    return Array((*dims, size), op.promote_inexact(centre, spread)[0] if dtype is None else ANY_DTYPE)


@array_rule("jax.random.multinomial")
def multinomial(
    op: Op, key: Value, n: Value, p: Value, *, shape: Value = None, dtype: Value = None, **_: Value
) -> Value:
    drawing_key(op, key)
    op.array(n)
    batch, event = trailing(op, op.array(p), 1)
    # Versions of JAX disagree on whether `shape` includes the last axis.
    dims = (*batch, *event) if shape is None else (any_axes(), *event)
    return Array(dims, op.dtype(dtype, op.float))


def _population(op: Op, value: Value) -> Array:
    """An integer stands for `arange` of it."""
    array = op.array(value)
    if array.dims:
        if array.dims == array.dims[:1] and not array.ranked:
            raise Unsure
        return array
    need_kind(op, array, "ui")
    return Array((op.size(value),), op.int)


@array_rule("jax.random.permutation")
def permutation(op: Op, key: Value, x: Value, axis: Value = 0, independent: Value = False, **_: Value) -> Value:
    drawing_key(op, key, REORDERS)
    try:
        array = _population(op, x)
    except Unsure:
        return Array((some_size(), any_axes()), ANY_DTYPE)
    size_along(op, array, axis)
    return array


@array_rule("jax.random.choice")
def choice(
    op: Op,
    key: Value,
    a: Value,
    shape: Value = (),
    replace: Value = True,
    p: Value = None,
    axis: Value = 0,
    mode: Value = None,
) -> Value:
    drawing_key(op, key, REORDERS if p is None else WEIGHS)
    if scalar_type(shape):
        raise op.fail("needs a tuple as its shape, but gets {0}", shape, repair="write ({0.name},)", raises="TypeError")
    drawn = op.shape(shape)
    try:
        array = _population(op, op.run.call(INT, [a], {}) if scalar_type(a) is float else a)
    except Unsure:
        return Array(one_stretch((*drawn, any_axes())) if axis == 0 else None)
    size, count = size_along(op, array, axis), product(Array(drawn).shape)
    if replace is False and isinstance(size, int) and isinstance(count, int) and count > size:
        raise op.fail(f"cannot draw {count} of {size} items without replacement")
    if p is not None and count != 0:
        chances = op.array(p)
        (given,) = exactly(op, chances, 1, "as p")
        agree(op, given, size, "needs as many chances in {0} as there are items", chances)
    return Array(resized(op, array, axis, *Array(drawn).shape), array.dtype, array.weak)


@array_rule("jax.random.ball")
def ball(op: Op, key: Value, d: Value, p: Value = 2, shape: Value = (), dtype: Value = None, **_: Value) -> Value:
    drawing_key(op, key)
    return Array((*op.shape(shape), op.size(d)), _drawn_dtype(op, dtype, "f"))


@array_rule("jax.random.orthogonal")
def orthogonal(
    op: Op, key: Value, n: Value, shape: Value = (), dtype: Value = None, m: Value = None, **_: Value
) -> Value:
    drawing_key(op, key)
    rows = op.size(n)
    return Array((*op.shape(shape), rows, rows if m is None else op.size(m)), _drawn_dtype(op, dtype, "fc"))
