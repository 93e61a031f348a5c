"""Mistakes that users often make, and their harmless neighbours, against the real libraries."""

import pytest

from tests.libraries.programs import agree, cases
from tests.support import check

PRELUDE = """
    import dataclasses, math, equinox as eqx, optax, scipy.special
    key, v, m = jax.random.key(0), jnp.ones(3), jnp.ones((4, 3))
    halve = lambda x: lax.while_loop(lambda c: c.sum() > 1, lambda c: c / 2, x)
"""

DERIVATIVES = """
jax.grad(lambda x: math.exp(-x * 2) * x)(1.0)  # E: jax-trace: jax.numpy

jax.grad(lambda x, y: math.exp(y) * x * math.floor(2.5))(1.0, v[0])

jax.grad(lambda x: (f"{x.sum():.2f}", x.sum())[1])(v)  # E: jax-trace: jax.debug.print

jax.jit(lambda x: (f"{x.sum():.2f}", x)[1])(v)  # E: jax-trace: jax.debug.print

jax.jit(lambda x: (f"{x} {x!s:>9} {x.ndim:d}", x)[1])(v)

jax.jit(lambda x: scipy.special.gammaln(x))(v)  # E: jax-trace: jax.scipy

jax.jit(lambda x: (scipy.special.gammaln(x.shape[0]), x)[1])(v)

jax.grad(lambda x: jnp.exp(1j * x))(1.0)  # E: jax-grad: a real number

jax.grad(jnp.exp, holomorphic=True)(1j)

ramp = jax.custom_jvp(lambda x: jnp.round(x))
ramp.defjvp(lambda primals, tangents: tangents[0])
jax.grad(lambda x: ramp(x).sum())(v)  # E: jax-grad: a pair

ramp = jax.custom_jvp(lambda x: jnp.round(x))
ramp.defjvp(lambda primals, tangents: (ramp(*primals), tangents[0]))
jax.grad(lambda x: ramp(x).sum())(v)

jax.grad(lambda x: np.exp(2 * x).sum())(v)  # E: jax-trace: is being differentiated

jax.grad(lambda x: x.sum() * float(x[0]))(v)  # E: jax-trace: a Python float

eqx.filter_grad(lambda f: np.tanh(f(v)).sum())(eqx.nn.Linear(3, 2, key=key))  # E: jax-trace: NumPy

jax.grad(lambda x, y: (x * np.exp(y)).sum())(v, v)

jax.grad(lambda x: (x * np.exp(lax.stop_gradient(x)) * np.exp(jnp.zeros_like(x))).sum())(v)

jax.grad(lambda x: np.sum(x) * np.asarray(x > 0).sum())(v)

step = jax.grad(lambda x, last: ((x * np.exp(last)).sum(), 2 * x), has_aux=True)
step(v, step(v, v)[1])

double = jax.jit(lambda x: 2 * x)
jax.grad(lambda x: (double(x) * np.exp(double(v))).sum())(v)

jax.grad(lambda x: halve(x).sum())(v)  # E: jax-grad: while_loop

jax.grad(lambda x: jax.jit(jax.vmap(halve))(x).mean())(m)  # E: jax-grad: while_loop

jax.jacfwd(lambda x: halve(x).sum())(v)

jax.grad(lambda x: (x * halve(v) * lax.stop_gradient(halve(x))).sum())(v)

jax.grad(lambda x: (x.sum(), halve(x)), has_aux=True)(v)

jax.grad(lambda x: lax.while_loop(lambda c: c[0] < 3, lambda c: (c[0] + 1, c[1]), (0, x))[1].sum())(v)

power = lambda x, n: lax.fori_loop(0, n, lambda i, c: c * x, v).sum()
jax.jit(jax.grad(power))(v, 3)  # E: jax-grad: a traced bound

jax.jit(jax.grad(lambda x, n: lax.fori_loop(0, n, lambda i, c: c * x, v).sum()), static_argnums=1)(v, 3)

solve = jax.custom_vjp(lambda x: halve(x) * np.exp(x))
solve.defvjp(lambda x: (solve(x), None), lambda saved, g: (g,))
jax.grad(lambda x: solve(x).sum())(v)

scale = jax.custom_vjp(lambda x, y: x * y)
scale.defvjp(lambda x, y: (scale(x, y), y), lambda y, g: (g * y,))
jax.grad(lambda x: scale(x, v).sum())(v)  # E: jax-grad: give None
"""

REPAIRS = """
seen = []
jax.jit(lambda x: seen.append(2 * x))(v)
seen[0].sum()  # E: jax-trace: stored outside itself

seen = {}
def doubled(x):
    seen["x"] = 2 * x
    return seen["x"] + 1
jax.jit(doubled)(v) + jnp.zeros(seen["x"].shape), doubled(v), seen["x"] + 1

v.at[0] + 1  # E: jax-call: only names a place

0 < v < 2  # E: jax-shape: (a < x) & (x < b)

a, b, c = jax.random.split(key)
a  # E: jax-shape: split(key, 3)

optax.scale(lambda step: 1.0).update(v, ())  # E: jax-tree: scale_by_learning_rate

optax.adam(1.0).update(optax.adam(1.0).init({"a": v, "b": v}), {"a": v, "b": v})  # E: jax-call: state first

eqx.nn.Linear(3, 2, key)  # E: jax-call: key=key

@jax.tree_util.register_pytree_node_class
class Pair:
    def __init__(self, a, b):
        self.a, self.b = a, b
    tree_flatten = lambda self: (self.a, self.b)
    tree_unflatten = classmethod(lambda cls, static, children: cls(*children))
jax.jit(lambda pair: pair.a)(Pair(v, m))  # E: jax-call

optax.chain(optax.scale_by_adam, optax.scale(-1.0)).init(v)  # E: jax-call: call it first

optax.apply_updates({"w": v}, optax.sgd(1.0).update({"w": v}, optax.sgd(1.0).init(v)))  # E: jax-tree: a pair

optax.adam(1.0).init(v).mu  # E: jax-call: its item [0]

loss, extra, grads = jax.value_and_grad(lambda x: (x.sum(), x), has_aux=True)(v)
loss  # E: jax-tree: unpack it as (_, _), _

jax.jit(lambda i: [1, 2][i])(0)  # E: jax-trace: jnp.array

jax.vmap(lambda x, rate: x * rate)(v, rate=0.5)  # E: jax-shape: keyword arguments

lax.cond(True, v + 1, v - 1)  # E: jax-call: without calling it

@dataclasses.dataclass
class Pair:
    a: jax.Array
jax.jit(lambda pair: pair.a)(Pair(v))  # E: jax-trace: no pytree

eqx.nn.Dropout(0.5)(v)  # E: jax-call: inference_mode

eqx.nn.Linear(5, 2, key=key)(v)  # E: jax-shape: either the layer's in_features

eqx.nn.LayerNorm(3)(m)  # E: jax-shape: is built for the shape (3,)

eqx.nn.Embedding(5, 2, key=key)(jnp.arange(3))  # E: jax-shape: jax.vmap

cell = eqx.nn.LSTMCell(3, 3, key=key)
last, _ = lax.scan(lambda state, x: (cell(x, state), None), v, m)
last[0] @ v  # E: jax-shape: a pair (h, c)

class Grid(eqx.Module):
    rows: int
    def __call__(self, x):
        return x.reshape(self.rows, -1)
jax.jit(lambda grid: grid(m))(Grid(2))  # E: jax-trace: eqx.field(static=True)
"""


@pytest.mark.parametrize("program", cases(DERIVATIVES) + cases(REPAIRS))
def test_program(program):
    agree(program, PRELUDE)


def test_data_from_a_file_is_traced_only_as_an_argument_of_jit():
    check("""
        data = np.load("data.npz")
        @jax.jit
        def masked(batch):
            return jnp.sin(batch["x"])[batch["y"][:, 1:] != 0]  # E: jax-trace: a mask
        @jax.jit
        def counted(steps):
            return [jnp.ones(2) for _ in range(steps)]  # E: jax-trace
        @jax.jit
        def prefix(x, n):
            return x[:n]  # E: jax-trace: lax.dynamic_slice
        @jax.jit
        def fine(batch):
            if batch["x"].ndim > 1 and len(batch["x"]) > 2 and batch["x"].shape[0] > 2 and data["n"] > 2:
                return batch
            return batch
        masked(data), counted(data["n"]), prefix(data["x"], data["n"])
        if fine(data)["n"] > 2:
            jax.jit(lambda n: jnp.ones(3) if n > 2 else jnp.ones(2), static_argnums=0)(data["n"])
    """)


def test_unknown_sizes_are_no_dtype():
    check("""
        def covariances(x):
            n, d = x.shape
            return np.zeros(n, d)  # E: jax-dtype: a shape is one tuple
    """)


def test_unknown_sizes_are_told_apart_by_their_gap():
    check("""
        x = jnp.ones(int(input()))
        jax.vmap(jnp.add)(x, jnp.concatenate([x, jnp.ones(2)]))  # E: jax-shape: they differ by 2
    """)


def test_fill_value_is_not_the_other_choice_of_where():
    check("jnp.where(jnp.ones(2) > 0, jnp.ones(2), fill_value=1)  # E: jax-call: pass the other choice by position")
