"""Mistakes that raise nothing, apart from those with keys."""

from tests.support import IMPORTS, check

WITH_OPTAX = f"{IMPORTS}; import optax, dataclasses"


def test_dropped_results():
    found = check(
        """
        def clear(x, state, params, updates, names):
            x.at[0].set(0)  # E: jax-discarded: write x = ...
            state.replace(step=0)  # E: jax-discarded
            state.apply_gradients(grads=updates)  # E: jax-discarded
            optax.apply_updates(params, updates)  # E: jax-discarded: "params" stays as it was
            dataclasses.replace(state, step=0)  # E: jax-discarded
            jnp.clip(x, 0, 1)  # E: jax-discarded
            jnp.ones(3).astype(int)
            names.replace("a", "b", inplace=True)
            np.ones(3).sort()
            x.block_until_ready()
            return x
        def in_place(x):
            x = x.at[0].set(0)  # E: jax-discarded: its caller never sees
        def returned(x):
            x = x.at[0].set(0)
            return x
        """,
        WITH_OPTAX,
    ).findings
    assert [f.fix and f.fix.argument for f in found] == ["x", "state", "state", "params", "state", "x", None]


def test_the_references_of_pallas_do_change():
    check("from jax.experimental import pallas\ndef kernel(ref):\n    ref.at[0].set(1)")


def test_an_optimizer_state_that_does_not_go_on():
    program = """
        tx, w = optax.%s(0.1), jnp.ones(3)
        state = tx.init(w)
        @jax.jit
        def step(w, state):
            updates, state = tx.update(jax.grad(jnp.sum)(w), state)
            return optax.apply_updates(w, updates), state
        for _ in range(1000):
            w, %s = step(w, state)%s
    """
    for case in (("adam", "_", "  # E: jax-discarded: same optimizer state"), ("adam", "state", ""), ("sgd", "_", "")):
        check(program % case, WITH_OPTAX)


def test_batch_statistics_and_carries_that_do_not_go_on():
    program = """
        net, x = nn.BatchNorm(use_running_average=False), jnp.ones((4, 3))
        variables = net.init(jax.random.key(0), x)
        params, stats = variables["params"], variables["batch_stats"]
        def loss(params, stats):
            y, changed = net.apply({"params": params, "batch_stats": stats}, x, mutable=["batch_stats"])
            return y.sum(), changed["batch_stats"]
        for _ in range(3):
            grads, %s = jax.grad(loss, has_aux=True)(params, stats)%s
        cell, carry = nn.GRUCell(3), jnp.zeros(3)
        weights = cell.init(jax.random.key(1), carry, x[0])
        for row in x:
            %s, y = cell.apply(weights, carry, row)%s
    """
    for case in (("new", "  # E: jax-discarded") * 2, ("stats", "", "carry", "")):
        check(program % case, f"{IMPORTS}; import flax.linen as nn")


def test_what_jit_keeps():
    check(
        """
        rate, size = 0.1, 3
        @jax.jit
        def step(w):
            return w * size - rate  # E: jax-frozen: "rate" changes from 0.1 to 0.05
        @jax.jit
        def other(w):
            return w * rate
        other(jnp.ones(2))
        for _ in range(3):
            step(jnp.ones(3))
            rate, size = rate / 2, 3
        other(jnp.ones(5))
        """
    )


def test_an_optimizer_that_jit_keeps():
    program = """
        @jax.jit
        def step(w, state):
            return tx.update(w, state)%s
        for rate in %s:
            tx = optax.adam(rate)
            step(jnp.ones(3), tx.init(jnp.ones(3)))
    """
    for case in (('  # E: jax-frozen: "tx" changes', (0.1, 0.01)), ("", (0.1, 0.1))):
        check(program % case, WITH_OPTAX)


def test_a_static_self():
    check(
        """
        class Agent:
            def __init__(self):
                self.state, self.heat = 0.0, 1.0
                self.prepare()
                self.act = jax.jit(self._act)
            def prepare(self):
                self.table = jnp.ones(3)
            def _act(self, x):
                return x * self.heat
            @partial(jax.jit, static_argnums=0)
            def advance(self, x):
                return self.state + x * self.table
            def update(self, x):
                self.state = self.advance(x)  # E: jax-frozen: keeps its first value
            def fit(self, data):
                for x in data:
                    self.heat = x.mean()  # E: jax-frozen
                    self.act(x)
        """
    )


def test_fields_that_do_not_change_between_two_calls():
    check(
        """
        class Agent:
            def prepare(self):
                self.loss = jax.jit(self.loss)
                self.step = jax.jit(self.step)
            def loss(self, w): return w.sum()
            def step(self, w): return w - jax.grad(self.loss)(w)
        agent = Agent()
        agent.prepare()
        agent.step(jnp.ones(3))
        class Solver:
            def __init__(self): self.losses = jnp.zeros(3)
            @partial(jax.jit, static_argnums=0)
            def train(self): return lax.fori_loop(0, 3, lambda i, losses: losses.at[i].set(1.0), self.losses)
            def solve(self): self.losses = self.train()
        Solver().solve()
        class Trainer:
            def __init__(self, state): self.state = state
            @partial(jax.jit, static_argnums=0)
            def update(self, state):
                assert self.state is not None
                return state.replace(params=self.state.apply_fn(state.params))
            def step(self): self.state = self.update(self.state)
        def main(state): Trainer(state).step()
        """
    )


def test_random_numbers_of_the_host():
    check(
        """
        import random
        @jax.jit
        def noisy(x):
            return x + np.random.normal(size=3)  # E: jax-frozen: only while the function is traced
        @jax.jit
        def fixed(x):
            return x + np.random.default_rng(0).normal(size=3)
        def walk(x):
            return lax.scan(lambda x, _: (x + random.random(), None), x, None, 3)  # E: jax-frozen: every round
        def plain(x):
            return x + np.random.normal(size=3)
        """
    )


def test_gradients_that_are_zero():
    check(
        """
        def guess(w, x): return jnp.argmax(x @ w, -1)
        def ignored(state, x):
            def loss(params):  # E: jax-grad: does not depend on its argument "params"
                return state.apply_fn(state.params, x).sum(), params
            return jax.grad(loss, has_aux=True)(state.params)
        def rounded(w, x, y):
            return jax.grad(lambda w: jnp.mean((jnp.round(x @ w) - y) ** 2))(w)  # E: jax-grad: "jnp.round"
        def compared(w, x, y):
            return jax.grad(lambda w: jnp.mean(x @ w > y))(w)  # E: jax-grad
        def indexed(w, x):
            return jax.grad(lambda w: (x @ w)[guess(w, x)].sum())(w)
        def through(w):
            return jax.grad(lambda w: (w + lax.stop_gradient(jnp.round(w) - w)).sum())(w)
        def stored(w, model):
            def loss(w):
                model.load(w)
                return model().sum()
            return jax.grad(loss)(w)
        """
    )


def test_gradients_that_are_nan():
    check(
        """
        def root(x):
            positive = x > 0
            return jnp.where(positive, jnp.sqrt(x), 0.0)  # E: jax-grad: wherever "x" is zero
        def safe(x):
            return jnp.where(x > 0, jnp.sqrt(jnp.where(x > 0, x, 1.0)), 0.0)
        def undifferentiated(x, n):
            return jnp.where(n > 0, x / n, 0.0)
        def energy(x):
            gaps = x[:, None] - x[None, :]
            return jnp.linalg.norm(gaps, axis=-1).sum()  # E: jax-grad: a row and itself
        def main(x, n):
            jax.grad(lambda x: (root(x).sum() + safe(x).sum(), undifferentiated(x, n)), has_aux=True)(x)
            return jax.grad(energy)(x)
        """
    )


def test_functions_that_are_compiled_again():
    check(
        """
        def loss(w): return w.sum()
        def average(x):
            return jax.jit(lambda x: x.mean())(x)  # E: jax-recompile: the loop is on line 12
        def cached(x, kept={}):
            if x.shape not in kept:
                kept[x.shape] = jax.jit(lambda x: x.mean())
            return kept[x.shape](x)
        def train(w, data, rates):
            outside = jax.jit(jax.grad(loss))
            for x in data:
                w = jax.jit(jax.grad(loss))(w)  # E: jax-recompile
                average(x), cached(x), outside(w), jax.jit(loss)(w)
            for rate in rates:
                step = jax.jit(lambda w: w - rate)
                for x in data:
                    w = step(w)
        def make(rate): return lambda w: w - rate
        def variants(w, log):
            for size in range(1, 4):
                jax.jit(lambda w: w[:size])(w)  # E: jax-suspect
                jax.jit(make(size))(w)  # E: jax-suspect
                x = log(w)
                jax.jit(partial(loss))(w)  # E: jax-recompile
                jax.jit(lambda w: w + x)(w)  # E: jax-recompile
        """
    )


def test_bits_that_are_not_there():
    program = (
        "x = jnp.ones(3, jnp.float64)%s\ny = jnp.ones(3, float), np.ones(3, np.float64), jnp.ones(3, np.ones(1).dtype)"
    )
    check(program % "  # E: jax-precision: never switches 64 bits on")
    check(
        """
        labels = jnp.ones(3, jnp.int64)  # E: jax-suspect
        first = jnp.ones(3, jnp.float64)  # E: jax-precision
        second = jnp.eye(3, dtype="float64")
        """
    )
    check("jax.config.update('jax_enable_x64', True)\n" + program % "")
    check(
        """
        def of_a_library(): return jnp.ones(3, jnp.float64)
        def make(n, dtype): return jnp.zeros(n)  # E: jax-suspect: never passes its "dtype" on
        y = jnp.ones(3, jnp.bfloat16) * 2.0 + jnp.ones(3)  # E: jax-suspect: promoted to float32
        """
    )


def test_donated_buffers():
    check(
        """
        @partial(jax.jit, donate_argnums=(0, 1))
        def step(state, batch):
            return {name: w + batch.sum() for name, w in state.items()}
        state, batch = {"w": jnp.ones(3)}, jnp.ones(5)
        for _ in range(1000):
            state = step(state, batch)  # no result has the shape of the batch, so that stays
        copy, new = jax.device_get(state), step(state, batch)
        print(copy["w"] + 1, state["w"].shape)
        print(state["w"] + 1)  # E: jax-donated: "step" on line 9 has donated it
        w = jnp.ones(3)
        step({"a": w, "b": w}, batch)  # E: jax-donated: twice
        def train(state, data):
            for batch in data:
                new = step(state, batch)  # E: jax-donated: an earlier call here
        @partial(jax.jit, donate_argnums=0)
        def evaluate(params, model):
            return model.apply(params)
        def validate(params, model):
            return evaluate(params, model), evaluate(params, model)
        def either(state, batch, flag):
            if flag:
                return step(state, batch)
            return step(state, batch)
        """
    )


def test_donation_in_equinox_and_nnx():
    check(
        """
        import equinox as eqx
        from flax import nnx
        x, model = jnp.ones(3), nnx.Linear(3, 3, rngs=nnx.Rngs(0))
        for _ in range(2):
            nnx.jit(nnx.Linear.__call__, donate_argnums=0)(model, x)
        eqx.filter_jit(lambda x: x + 1, donate="all")(x)
        print(x.sum())  # E: jax-donated
        """
    )


def test_parameters_that_jit_closes_over():
    check(
        """
        from typing import NamedTuple
        class State(NamedTuple):
            params: dict
            scale: float
        params = {"w": jnp.ones(3)}
        @jax.jit
        def evaluate(state, x):
            return state.scale * (x @ params["w"])  # E: jax-frozen: never "state.params"
        evaluate(State(params, 1.0), jnp.ones(3))
        w = jnp.ones(3)
        predict = jax.jit(lambda x: x @ w)  # E: jax-frozen: "w" changes between two calls
        for _ in range(3):
            w = w - 0.1
            predict(jnp.ones(3))
        """
    )


def test_what_shows_only_inside_a_model():
    check(
        """
        import flax.linen as nn, optax
        from flax.training.train_state import TrainState
        class Law(nn.Module):
            @nn.compact
            def __call__(self, x):
                h = nn.Dense(2)(jnp.where(x > 0, jnp.log(x), 0.0))
                return jnp.where(h > 0, jnp.sqrt(h), 0.0)  # E: jax-grad: wherever "h" is zero
        x = jnp.ones((4, 3))
        state = TrainState.create(apply_fn=Law().apply, params=Law().init(jax.random.key(0), x), tx=optax.sgd(0.1))
        @jax.jit
        def step(state):
            return state.apply_gradients(grads=jax.grad(lambda w: state.apply_fn(w, x).sum())(state.params))
        for _ in range(3):
            step(state)  # E: jax-discarded: same train state
        nn.Dense(2).init(jax.random.key(0), x.astype(jnp.bfloat16))  # E: jax-suspect: computes in float32
        """
    )


def test_jit_may_keep_what_it_only_measures():
    check("""
        blocks = [jnp.ones(2)]
        cut = jax.jit(lambda flat: [flat[: blocks[i].size] for i in range(len(blocks))])
        shift = jax.jit(lambda flat: flat[:2] + blocks[0])  # E: jax-frozen
        cut(jnp.ones(4)), shift(jnp.ones(4))
        blocks = [jnp.zeros(2)]
        cut(jnp.ones(4)), shift(jnp.ones(4))

        class Packer:
            @partial(jax.jit, static_argnums=0)
            def unpack(self, flat):
                return [flat.reshape(self.parts[i].shape) for i in range(len(self.parts))]
            def load(self, flat):
                self.parts = self.unpack(flat)
    """)


def test_a_constant_that_each_round_makes_again_has_not_changed():
    check("""
        on_grid = jax.jit(lambda x: x * grid)
        on_ramp = jax.jit(lambda x: x * ramp)  # E: jax-frozen
        for end in range(1, 4):
            grid = jnp.linspace(-1.0, 1.0, num=50)[:, jnp.newaxis]
            ramp = jnp.linspace(-1.0, end, num=50)[:, jnp.newaxis]
            on_grid(1.0), on_ramp(1.0)
    """)


def test_a_statistic_that_the_model_only_reads_does_not_stand_for_the_others():
    program = """
        class Net(nn.Module):
            @nn.compact
            def __call__(self, x):
                fixed = self.variable("batch_stats", "A", jnp.ones, 3).value
                return nn.BatchNorm(use_running_average=False)(x) * fixed
        x = jnp.ones((4, 3))
        params, stats = map(Net().init(jax.random.key(0), x).get, ("params", "batch_stats"))
        def loss(params, stats):
            y, changed = Net().apply({"params": params, "batch_stats": stats}, x, mutable=["batch_stats"])
            return y.sum(), changed["batch_stats"]
        for _ in range(3):
            grads, %s = jax.grad(loss, has_aux=True)(params, stats)%s
    """
    for case in (("new", "  # E: jax-discarded"), ("stats", "")):
        check(program % case, f"{IMPORTS}; import flax.linen as nn")


def test_a_mean_over_a_mask_has_no_nan_where_nothing_is_chosen():
    program = """
        def loss(w, keep):
            total = %s
            count = keep.sum()
            total = -total.sum()
            return jnp.where(count > 0, total / count, 0.0)%s
        slope = jax.grad(loss)(jnp.ones(3), jnp.zeros(3, bool))
    """
    check(program % ("jnp.where(keep, w, 0.0)", ""))
    check(program % ("keep * w", "  # E: jax-grad"))


def test_a_benchmark_compiles_for_each_size_anyway():
    check("""
        def measure(sizes):
            for size in sizes:
                square = jax.jit(lambda x: x @ x)  # E: jax-suspect
                square(jnp.ones((size, size))).block_until_ready()
    """)


def test_a_tracer_that_is_left_in_a_field_is_no_new_value():
    check("""
        class Line:
            def __init__(self):
                self.slope = jnp.ones(2)
            @partial(jax.jit, static_argnums=0)
            def start(self):
                return self.slope.ravel()
            @partial(jax.jit, static_argnums=0)
            def at(self, slope, x):
                self.slope = slope * 1.0
                return self.slope * x
        line = Line()
        line.at(line.start(), 2.0), line.start()
    """)


def test_the_clock_under_jit():
    check(
        """
        import time
        @jax.jit
        def stamped(x):
            return x + time.time()  # E: jax-frozen: read the clock outside
        @jax.jit
        def logged(x, log):
            start = time.perf_counter()  # E: jax-suspect
            print(start)
            return x
        """
    )


def test_what_is_not_compiled_again():
    check(
        """
        import equinox as eqx
        def double(x): return (x * 2).sum()
        x = jnp.ones((2, 3))
        for _ in range(3):
            eqx.filter_jit(eqx.filter_vmap(double))(x)
            eqx.filter_jit(eqx.filter_grad(double))(x)
            eqx.filter_jit(jax.vmap(double))(x)  # E: jax-recompile
            eqx.filter_jit(eqx.filter_vmap(lambda x: x))(x)  # E: jax-recompile
        for _ in range(1):
            jax.jit(lambda x: x)(x)
        """
    )


def test_a_search_compiles_for_each_candidate_anyway():
    check(
        """
        def fit(w, spec):
            return jax.jit(lambda w: spec(w))(w)  # E: jax-suspect
        def search(w, specs, best):
            while specs.more():
                if fit(w, specs.next()) > best:
                    break
        def descend(w, data):
            while data.more():
                x = data.next()
                w = jax.jit(lambda w: w - x)(w)  # E: jax-recompile
        """
    )


def test_a_function_may_be_compiled_in_one_round():
    check("""
        def run(loader):
            for i, y in enumerate(loader):
                if i == 0:
                    print(jax.jit(lambda x: x + 1)(y))  # E: jax-suspect
                if i % 100 == 0:
                    print(jax.jit(lambda x: x + 1)(y))  # E: jax-recompile
    """)


def test_each_of_several_trainings_may_compile_its_step():
    program = """
        def descend(w):
            return w - 0.1 * jax.grad(jnp.sum)(w)
        w = jnp.ones(3)
        for outer in range(50):
            step = jax.jit(lambda w: descend(w))%s
            w = %s
            for _ in range(200):
                w = step(w)
    """
    check(program % ("", "jax.random.normal(jax.random.key(outer), (3,))"))
    check(program % ("  # E: jax-recompile", "w / 2"))


def test_the_clock_is_reported_once_for_a_function():
    check("""
        import time
        def step(mean, x):
            start = time.time()  # E: jax-frozen
            return mean + x, time.time() - start
        lax.scan(step, 0.0, jnp.ones(5))
    """)


def test_a_step_s_own_variables_feed_nothing_back():
    check(
        """
        optimizer = optax.adam(0.1)
        def step(params, state):
            loss, grads = jax.value_and_grad(lambda p: p.sum())(params)
            updates, state = optimizer.update(grads, state)
            return optax.apply_updates(params, updates), state, loss
        params = jnp.ones(3)
        state = optimizer.init(params)
        for size in [16, 32, 48]:
            _, _, loss = step(params, state)  # E: jax-suspect
        """,
        WITH_OPTAX,
    )
