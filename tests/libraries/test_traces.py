"""A jitted function is read once for arguments that differ only in the symbols of their unknown sizes."""

from tests.libraries.test_like_layers import readings
from tests.support import check

PRELUDE = """
@jax.jit
def step(x):
    inner = x @ jnp.ones((3, 5))
    return inner, x[1:]
def batch():
    return jnp.ones((int(input()), 3))
"""


def test_batches_of_unknown_sizes_share_a_reading():
    assert readings(check(PRELUDE + "y, _ = step(batch())  # S: float32[?, 5]\n" * 6)) == 1


def test_a_result_has_the_sizes_of_its_own_call():
    program = """
first, second = batch(), batch()
step(first)
y, _ = step(second)
y[:, 0] + jnp.concatenate([second[:, 0], jnp.ones(1)])  # E: jax-shape
y[:, 0] + jnp.concatenate([first[:, 0], jnp.ones(1)])
"""
    check(PRELUDE + program)


def test_sizes_that_depend_on_each_other_are_read():
    check(
        """
        @jax.jit
        def add(x, y):
            return x + y  # E: jax-shape
        n, m = int(input()), int(input())
        add(jnp.ones(n), jnp.ones(m))
        add(jnp.ones(n), jnp.ones(n + 2))
        """
    )


def test_what_was_tested_of_one_size_is_not_taken_for_another():
    check(
        """
        @jax.jit
        def pad(x):
            return jnp.ones(2) if x.shape[0] > 4 else jnp.ones(3)
        x, y = jnp.ones(int(input())), jnp.ones(int(input()))
        assert x.shape[0] > 4
        pad(x)
        pad(y) + jnp.ones(3)
        """
    )


def test_ever_new_sizes_are_read_only_a_few_times():
    calls = "x = batch()\nassert len(x) > 2\ny, _ = step(x)  # S: float32[?, 5]\n"
    assert readings(check(PRELUDE + calls * 10)) == 4


def test_dicts_of_unknown_keys_share_a_reading():
    program = """
import pickle
@jax.jit
def evaluate(batch, x):
    inner = x + 1
    return inner
"""
    call = "evaluate({name: part for name, part in pickle.loads(input()).items()}, jnp.ones(2))\n"
    assert readings(check(program + call * 5)) == 1
