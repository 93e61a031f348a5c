"""Unusual uses of the transforms that work all the same."""

import pytest

from tests.libraries.programs import agree, cases
from tests.libraries.versions import OLDER_JAX
from tests.support import IMPORTS, check

PRELUDE = """
import collections, dataclasses
key, v, m = jax.random.key(0), jnp.ones(3), jnp.ones((2, 3))
"""

# The checker says less of these than JAX does, but reports nothing.
SILENT = """
seen = []
jax.debug.callback(lambda x: seen.append(x), v)
jax.effects_barrier()
jnp.stack(seen)

with jax.disable_jit():
    lax.cond(True, lambda: v, lambda: m)
    lax.fori_loop(0, 2, lambda i, rest: rest[1:], v)

jax.jit(jax.vmap(lambda x: jnp.zeros(lax.psum(np.int32(1), "i")), axis_name="i"))(v)

jax.jit(jax.vmap(lambda x: jnp.zeros(int(lax.psum(1.0, "i"))), axis_name="i"))(v)

@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Grid:
    cells: jax.Array
    def __post_init__(self):
        self.rank = jnp.ndim(self.cells)
jax.vmap(lambda grid: jnp.ones((3,) * grid.rank).reshape(3))(Grid(m))

jax.random.key_data(jax.random.key(0, impl="rbg")).reshape(2, 2)
"""

EXACT = """
@dataclasses.dataclass(frozen=True)
class Settings:
    width: int
    tags: list = dataclasses.field(default_factory=list, compare=False)
jax.jit(lambda settings: jnp.ones(settings.width), static_argnums=0)(Settings(2))

width = 2
zeros = jax.jit(lambda: jnp.zeros(width))
zeros()
width = 5
jax.clear_caches()
zeros()

take = jax.custom_vjp(lambda x, i: x[i])
take.defvjp(lambda x, i: (x[i], i), lambda i, g: (jnp.zeros(3).at[i].add(g), jnp.zeros(())))
jax.grad(lambda x: take(x, jnp.arange(2)).sum())(v)

scale = jax.custom_vjp(lambda x, y: x * y)
scale.defvjp(lambda x, y: (x * y, (x, y)), lambda xy, g: (g * xy[1], g * xy[0]))
half = jnp.float32(0.5)
jax.grad(lambda x: x.sum() + scale(v, half).sum())(v)

lax.switch(0, [lambda size, label: jnp.zeros(size)], 3, "only")

from flax import nnx
Pair = collections.namedtuple("Pair", "left right")
nnx.Sequential(lambda x: Pair(x, m), lambda left, right: left + right)(v)

jax.random.choice(jax.random.PRNGKey(True), 3.0, (4,))
"""


@pytest.mark.parametrize("program", cases(SILENT))
def test_no_finding(program):
    exec(compile(f"{IMPORTS}{PRELUDE}{program}", "<program>", "exec"), {"__name__": __name__})
    check(PRELUDE + program)


@pytest.mark.parametrize("program", cases(EXACT))
def test_the_real_shapes(program):
    agree(program, PRELUDE)


def test_out_axes_may_be_a_list_or_a_tuple():
    """Older versions of JAX reject these, so they are not run."""
    check("""
        first = jax.vmap(lambda x: (x, x), out_axes=[0, 1])(jnp.ones((2, 3)))[1]  # S: float32[3, 2]
        second = jax.vmap(lambda x: [x, x], out_axes=(0, 1))(jnp.ones((2, 3)))[1]  # S: float32[3, 2]
    """)


@pytest.mark.skipif(OLDER_JAX, reason="it serves the trace from before the change")
def test_a_static_object_with_its_own_hash_is_traced_again_once_changed():
    agree("""
        class Sized:
            def __init__(self):
                self.width = 2
            def __hash__(self):
                return self.width
            @partial(jax.jit, static_argnums=0)
            def zeros(self):
                return jnp.zeros(self.width)
        sized = Sized()
        sized.zeros()
        sized.width = 5
        sized.zeros()
    """)


def test_what_cannot_be_taken_apart_is_not_its_own_jacobian():
    check("""
        def rows(x):
            return [x for _ in range(int(input()))]
        jax.jacobian(rows)(jnp.ones(3))[0][0, 1]
    """)


@pytest.mark.parametrize("in_axes", [(0,), (0, None, None)])
def test_pmap_looks_only_at_the_axes_of_what_is_not_static(in_axes):
    call = f"jax.pmap(lambda x, n: x * n, in_axes={in_axes}, static_broadcasted_argnums=1)(jnp.ones((1, 3)), 2)"
    check(f"y = {call}  # S: float32[1, 3]")
