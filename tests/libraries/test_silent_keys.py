"""`jax-key`, and the code that only looks like it."""

from tests.support import IMPORTS, check, findings

R = f"{IMPORTS}; from jax import random"


def test_two_draws_and_two_splits():
    check(
        """
        def pose(key):
            turn = random.normal(key, (4,))
            return turn, random.uniform(key, (3,))  # E: jax-key: "random.normal" on line 4 uses it first
        def keys(key):
            kept = random.split(key, 1)[0]
            return kept, random.normal(random.split(key, 8)[0])  # E: jax-suspect: both get the same keys
        def rows(key):
            keys = random.split(key, 3)
            a, b, c = keys
            return random.normal(b), random.normal(keys[0]), random.normal(keys[-2])  # E: jax-key
        def noise(key): return random.normal(key)
        def mask(key): return random.bernoulli(key)
        def helpers(key):
            return noise(key) * mask(key)  # E: jax-key: "noise" draws with it on line 13
        def samples(key):
            return [noise(key) for _ in range(5)]  # E: jax-key: same key in every round
        def leaves(key):
            return jax.tree.map(lambda p: p + random.normal(key, p.shape), [jnp.ones(2)] * 2)  # E: jax-key: each leaf
        """,
        R,
    )


def test_what_is_meant_or_cannot_happen_is_silent():
    check(
        """
        def branches(key, flag):
            return random.normal(key) if flag else random.uniform(key)
        def traced_branches(key, flag):
            return lax.cond(flag, lambda: random.normal(key), lambda: random.uniform(key))
        def paired(key, x, y):
            return random.permutation(key, x), random.permutation(key, y), [random.permutation(key, a) for a in x]
        def folded(key, n):
            return [random.normal(random.fold_in(key, i)) for i in range(n)], random.normal(random.fold_in(key, -1))
        def halves(key):
            return random.normal(random.split(key)[0]), random.normal(random.split(key)[1])
        def dry(key):
            jax.eval_shape(lambda: random.normal(key))
            return random.uniform(key)
        def advanced(key, n):
            for _ in range(n):
                key, sub = random.split(key)
                random.normal(sub)
            for sub in random.split(key, n):
                random.normal(sub)
        def either(key, flag):
            a, b = random.split(key)
            return random.normal(a if flag else b), random.normal(lax.cond(flag, lambda: a, lambda: b))
        """,
        R,
    )


def test_dummy_data_and_twins_are_only_suspect():
    check(
        """
        key = random.key(0)
        x = random.normal(key, (4,))
        y = random.normal(key, (4,))  # E: jax-suspect
        class Holder:
            def __init__(self, x, y): self.x, self.y = x, y
        def init(key): return random.normal(key, (3,))
        def twins(key):
            online = init(key)
            return online, init(key)  # E: jax-suspect
        """,
        R,
    )


def test_two_draws_are_sure_where_both_results_matter():
    check(
        """
        def inspected(key):
            a = random.normal(key, (3,))
            assert jnp.isfinite(a + random.normal(key, (3,))).all()  # E: jax-suspect
        def own_seed(seed):
            _, key = random.split(random.key(seed))
            return random.normal(key, (3,)), random.normal(key, (3,))  # E: jax-suspect
        own_seed(0), own_seed(0)
        class Layer:
            def __init__(self, key):
                w = random.normal(key, (3, 3))
                self.w, self.b = w / 3, random.normal(key, (3,))  # E: jax-key
        def closure(key):
            a, b = random.normal(key), random.normal(key)  # E: jax-key
            def line(x): return a * x + b
            return line
        def reshuffled(key, rows):
            for _ in range(3):
                rows = random.permutation(key, rows)  # E: jax-suspect
        def reindexed(key, rows):
            for _ in range(3):
                order = random.permutation(key, 9)  # E: jax-suspect
                rows = rows[order]
            return rows
        def one_batch(key, rows, w):
            for _ in range(3):
                order = random.permutation(key, 9)  # E: jax-key
                w = w - rows[order[:2]].mean()
            return w
        def timed(key):
            lax.scan(lambda x, _: (x + random.normal(key), None), 0.0, None, 9)  # E: jax-suspect
        def appended(key, layers):
            found = [random.normal(key, (3,))]
            found.append(random.uniform(key, (3,)))  # E: jax-key
            return found
        def either(key, mask):
            return jnp.where(mask, random.normal(key, (3,)), random.uniform(key, (3,)))  # E: jax-suspect
        def masked(key, kind):
            return random.normal(key) * (kind == 0) + random.uniform(key) * (kind == 1)  # E: jax-suspect
        def mutated(key, x):
            is_hit = random.uniform(key, (3,)) < 0.1
            return jnp.where(is_hit, random.normal(key, (3,)), x)  # E: jax-key
        """,
        R,
    )


def test_samplers_that_split_first_share_no_bits_with_the_others():
    check(
        """
        def noised(key):
            noise = random.normal(key, (3,))
            time = random.randint(key, (3,), 0, 9)  # E: jax-suspect: nothing keeps the two independent
            return noise, time, random.uniform(key, (3,))  # E: jax-key: "random.normal" on line 4 uses it first
        def place(key):
            return random.randint(key, (), 0, 9), random.randint(key, (), 0, 9)  # E: jax-key
        def resampled(key, x, y, p):
            leaves = jax.tree.map(lambda leaf: random.choice(key, leaf, p=p), [jnp.ones(3)] * 2)
            return leaves, random.choice(key, x, p=p), random.choice(key, y, p=p)
        """,
        R,
    )


def test_the_helpers_of_tests_and_benchmarks_are_only_suspect():
    inputs = "from jax import random\ndef inputs(key): return random.normal(key), random.normal(key)  # E: jax-suspect"
    check(f"{inputs}\ndef run(f, x): f(x).block_until_ready()")
    check("import model_test_utils; model_test_utils.inputs(jax.random.key(0))", model_test_utils=inputs)


STEP = """
@jax.jit
def step(w, key):
    key, sub = random.split(key)
    return w - jax.grad(lambda w: (w * random.normal(sub, (3,))).sum())(w), key
w, key = jnp.ones(3), random.key(0)
"""


def test_a_training_step_is_read_once_and_its_keys_are_still_followed():
    for rounds in ("range(3)", "range(100)", "range(10_000)", "open('data')"):
        check(f"{STEP}for i in {rounds}:\n    w, key = step(w, key)", R)
        check(f"{STEP}for i in {rounds}:\n    w, _ = step(w, random.fold_in(key, i))", R)
        check(f"{STEP}for i in {rounds}:\n    w, _ = step(w, key)  # E: jax-key: same key in every round", R)
        check(f"{STEP}for i in {rounds}:\n    w, _ = step(w, random.key(1))  # E: jax-key: makes the same key", R)


def test_evaluations_and_timings_keep_their_keys():
    check(
        STEP
        + """
def evaluate(w, key): return (w * random.normal(key, (3,))).sum()
for epoch in range(5):
    w, key = step(w, key)
    print(evaluate(w, random.key(1)))
def timing(w, key):
    for _ in range(5):
        step(w, key)[0].block_until_ready()
""",
        R,
    )


def test_traced_loops():
    check(
        """
        def carried(key, x):
            def body(carry, _):
                x, key = carry
                return (x + random.normal(key), key), None  # E: jax-key: same key in every round
            return lax.scan(body, (x, key), None, 5)
        def closed_over(key, x):
            return lax.fori_loop(0, 5, lambda i, x: x + random.normal(key), x)  # E: jax-key
        def wrong_one(key, x):
            def policy(own):
                return random.normal(key)  # E: jax-key
            return lax.scan(lambda x, own: (x + policy(own), None), x, random.split(random.fold_in(key, 1), 5))
        def sampled(key, policy):
            return lax.scan(lambda key, x: (key, policy(x).sample(seed=key)), key, jnp.ones(4))  # E: jax-key
        def right(key, x):
            def body(key, _):
                key, sub = random.split(key)
                return key, random.normal(sub)
            key, _ = lax.scan(body, key, None, 5)
            key, a, b = random.split(key, 3)
            lax.scan(lambda x, sub: (x + random.normal(sub), None), x, random.split(a, 5))
            lax.fori_loop(0, 5, lambda i, x: x + random.normal(random.fold_in(b, i)), x)
            return random.normal(key)
        """,
        R,
    )


def test_a_loop_around_the_guilty_one_adds_no_finding():
    check(
        """
        def walk(key, x):
            def body(x, _):
                return x + random.normal(key), None  # E: jax-key
            for _ in range(3):
                x, _ = lax.scan(body, x, None, 5)
            return x
        """,
        R,
    )


def test_dropout_in_linen():
    program = """
        class Net(nn.Module):
            @nn.compact
            def __call__(self, x, train):
                for _ in range(2):
                    x = nn.Dropout(0.5, deterministic=not train)(nn.Dense(3)(x))
                return x.sum()
        key, x = random.key(0), jnp.ones((2, 3))
        w = Net().init(key, x, False)
        for i in range(4):
            grads = jax.grad(lambda w: Net().apply(w, x, %s, rngs={"dropout": %s}))(w)%s
    """
    for case in (("True", "key", "  # E: jax-key"), ("False", "key", ""), ("True", "random.fold_in(key, i)", "")):
        check(program % case, f"{R}; import flax.linen as nn")


def test_streams_of_nnx():
    program = """
        model, rngs = nnx.Linear(3, 3, rngs=nnx.Rngs(0)), nnx.Rngs(0)
        for i in range(4):
            grads = nnx.grad(lambda m: nnx.Dropout(0.5)(m(jnp.ones(3)), rngs=%s).sum())(model)%s
    """
    for case in (("nnx.Rngs(0)", "  # E: jax-key"), ("nnx.Rngs(i)", "")):
        check(program % case, f"{R}; from flax import nnx")


def test_a_stream_that_jit_advances():
    check(
        """
        @nnx.jit
        def step(rngs, w):
            noise = random.normal(rngs())
            return w - jax.grad(lambda w: w * noise)(w)
        rngs, w = nnx.Rngs(0), 1.0
        for i in range(4):
            w = step(rngs, w)
        nnx.fori_loop(0, 3, lambda i, both: (both[0], random.normal(both[0]())), (rngs, w))
        """,
        f"{R}; from flax import nnx",
    )


def test_layers_of_equinox():
    check(
        """
        class Net(eqx.Module):
            first: eqx.nn.Linear
            second: eqx.nn.Linear
            def __init__(self, key):
                self.first = eqx.nn.Linear(3, 3, key=key)
                self.second = eqx.nn.Linear(3, 3, key=key)  # E: jax-key
        """,
        f"{R}; import equinox as eqx",
    )


def test_a_seed_for_each_variant_of_a_sweep_is_only_suspect():
    check(
        """
        for width in range(2, 5):
            inputs = random.normal(random.key(0), (width,))  # E: jax-suspect: same key in every round
        for step in range(5):
            print(step, jnp.sin(random.normal(random.key(1), (3,))))  # E: jax-key: same key in every round
        for step in range(5):
            shown = random.normal(random.key(2))  # E: jax-suspect
            print(f"always {shown}")
        """,
        R,
    )


def test_rounds_that_start_afresh_may_share_their_numbers():
    check(
        """
        def sweep(widths, loss, w):
            for width in widths:
                inputs = random.normal(random.key(0), (3,))  # E: jax-suspect
                print(jax.grad(lambda w: (w * inputs).sum())(w))
        def batches(loader, w, update):
            for batch in loader:
                noise = random.normal(random.key(0), (3,))  # E: jax-key
                w = update(w, jax.grad(lambda w: (w * noise).sum())(w))
        def jitter(w, key): return w + random.normal(key)
        def checkpoints(paths, load, key):
            for path in paths:
                w = load(path)
                w = jitter(w, key)  # E: jax-suspect
        def objectives(key):
            for gradient in [jax.grad(jitter)] * 2:
                gradient(1.0, key)
        def made_up():
            return jax.tree.map(lambda p: random.normal(random.key(0), p.shape), [jnp.ones(2)] * 2)  # E: jax-suspect
        def act(key):
            key, sub = random.split(key)
            return random.normal(sub), key
        def episodes():
            start, total = random.key(0), 0
            for episode in range(3):
                key, other = start, random.key(episode)
                for _ in range(2):
                    action, key = act(key)  # E: jax-suspect: "act" gets the same key
                    total += action
            return total
        """,
        R,
    )


def test_the_keys_that_scan_runs_along_differ_also_when_its_carry_is_promoted():
    check("lax.scan(lambda total, key: (total + random.normal(key), None), 0, random.split(random.key(0), 4))", R)


def test_rejection_samplers_split_first_too():
    check(
        """
        def speed(key):
            return random.normal(key) + random.gamma(key, 2.0)  # E: jax-suspect: nothing keeps the two independent
        """,
        R,
    )


def test_a_draw_that_is_only_waited_for_may_repeat():
    check(
        """
        for epoch in range(9):
            print(epoch), [jax.grad(jnp.cos)(1.0) for _ in range(3)]
            random.normal(random.PRNGKey(0), ()).block_until_ready()
        """,
        R,
    )


def test_a_derivative_for_each_row_is_no_training():
    check(
        """
        def points(key):
            return random.normal(key, (8,))
        def study(key, widths):
            for width in widths:
                print(jax.vmap(jax.grad(jnp.tanh))(points(key) * width))
        def fit(key, batches, w):
            for batch in batches:
                noise = points(key)  # E: jax-key
                w -= jax.grad(lambda w: jax.vmap(jnp.tanh)(w * noise * batch).sum())(w)
        """,
        R,
    )


def test_an_occasional_evaluation_may_repeat_its_key():
    check(
        """
        def train(key, update, evaluate, x):
            for step in range(900):
                update(step)
                if step % 100 == 0:
                    for task in range(3):
                        evaluate(task, x + random.normal(key, x.shape))  # E: jax-suspect
        def sample(key, evaluate, x):
            for epoch in range(9):
                for task in range(3):
                    evaluate(task, x + random.normal(key, x.shape))  # E: jax-key
        """,
        R,
    )


def test_a_function_that_tests_its_module_may_repeat_its_data():
    check(
        """
        def test_training(train):
            def batches():
                key = random.PRNGKey(0)
                for _ in range(9):
                    yield random.randint(key, (4, 16), 0, 100)  # E: jax-suspect
            train(list(batches()))
        """,
        R,
    )


def test_a_loop_that_only_collects_gradients_is_no_training():
    check(
        """
        def loss(w, x, key): return (w * x * random.bernoulli(key, 0.5, x.shape)).sum()
        def analyse(w, batches, key):
            found = []
            for x in batches:
                found.append(jax.grad(loss)(w, x, key))
            return found
        def train(w, batches, key):
            found = []
            for x in batches:
                grads = jax.grad(loss)(w, x, key)  # E: jax-key
                w = w - grads
                found.append(grads)
            return w, found
        def log(w, batches, key, fixed):
            found = []
            for i, x in enumerate(batches):
                found.append(float(loss(w, x, fixed)))
                w = w - jax.grad(loss)(w, x, random.fold_in(key, i))
            return found
        def step(model, optimizer, x, key):
            value, grads = jax.value_and_grad(loss)(model.w, x, key)
            optimizer.update(model, grads)
            return value
        def train_in_place(model, optimizer, batches, key):
            found = []
            for x in batches:
                found.append(step(model, optimizer, x, key))  # E: jax-key
            return found
        """,
        R,
    )


def test_a_helper_that_gets_fresh_data_with_one_key_is_only_suspect():
    check(
        """
        def score(key, x): return x + random.normal(key)
        def evaluate(key, batches, n):
            found = []
            for _ in range(n):
                x = next(batches)
                found.append(score(key, x))  # E: jax-suspect
            return found
        def walk(key, x, n):
            for _ in range(n):
                y = score(key, x)  # E: jax-key
                x = y * 2
            return x
        """,
        R,
    )


def test_a_seed_inside_a_compiled_step_is_blamed_once():
    check(
        """
        @jax.jit
        def step(w):
            def loss(w):
                return (w * random.bernoulli(random.key(42), 0.5, w.shape)).sum()  # E: jax-key: makes the same key
            return w - jax.grad(loss)(w)
        w = jnp.ones(3)
        for epoch in range(3):
            for _ in range(3):
                w = step(w)
            other = random.key(42)
        """,
        R,
    )


def test_other_parts_of_one_draw_are_other_numbers():
    check(
        """
        def parts(key):
            return random.normal(key, (4, 3))[..., :-1], random.normal(key, (4, 3))[..., -1]
        def reshaped(key):
            return random.normal(key, (4,))[:, None] + random.normal(key, (4,))[None]  # E: jax-key
        """,
        R,
    )


def test_the_examples_for_init_are_dummy_data():
    check(
        """
        def build(model, key):
            state = random.normal(key, (4,))
            action = random.normal(key, (2,))  # E: jax-suspect
            return model.init(random.key(0), (state, action))
        def start(optimizer, key):
            weights = random.normal(key, (4,))
            bias = random.normal(key, (2,))  # E: jax-key
            return optimizer.init((weights, bias))
        """,
        R,
    )


def test_jit_may_keep_a_key_that_nothing_draws_with():
    program = """
        def layer(x, key, train):
            return x + random.normal(key, x.shape) if train else x
        key, noise = random.split(random.key(0))
        apply = jax.jit(lambda x: layer(x, noise, %s))%s
        for _ in range(3):
            key, noise = random.split(key)
            apply(jnp.ones(3))%s
    """
    for case in ((False, "", ""), (True, "  # E: jax-frozen", "  # E: jax-suspect")):
        check(program % case, R)


def test_a_draw_may_be_used_only_where_the_other_is_not_made():
    program = """
        def loss(key, joint):
            z = random.normal(key, (3,))
            total = 0.0
            if %s:
                total += z.sum()
            if joint:
                total += random.normal(key, (3,)).sum()  # E: %s
            return total
    """
    check(program % ("not joint", "jax-suspect"), R)
    check(program % ("joint", "jax-key"), R)


def test_only_layers_of_one_class_start_alike():
    check(
        """
        import equinox as eqx
        def block(key):
            return eqx.nn.MultiheadAttention(2, 8, key=key), eqx.nn.Linear(8, 8, key=key)  # E: jax-suspect
        def twins(key):
            return eqx.nn.Linear(8, 8, key=key), eqx.nn.Linear(8, 8, key=key)  # E: jax-key
        """,
        R,
    )


NOISY_MODEL = """
import flax.linen as nn
class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dropout(0.1, deterministic=False)(nn.Dense(3)(x))
x = jnp.ones((2, 3))
params = Net().init(random.key(0), x)
"""


def test_a_seed_is_blamed_where_it_is_made_for_training():
    program = """
def loss(params):
    key = random.key(1)
    return Net().apply(params, x, rngs={"dropout": key}).mean()
def metric(params):
    return Net().apply(params, x, rngs={"dropout": random.key(1)}).mean()
for step in range(10):
    params = jax.tree.map(jnp.subtract, params, jax.grad(loss)(params))
    print(metric(params))
"""
    found = findings(f"{R}\n{NOISY_MODEL}{program}")
    assert [one.span.line for one in found if one.code == "jax-key"] == [12]


def test_a_search_over_inputs_may_hold_the_noise_fixed():
    program = """
def speed(state):
    return jnp.sum((Net().apply(params, state, rngs={"dropout": random.key(0)}) - state) ** 2)
for _ in range(100):
    x = x - jax.grad(speed)(x)
"""
    check(NOISY_MODEL + program, R)


def test_variants_and_trials_may_share_their_noise():
    check(
        """
        key = jnp.asarray(np.load(input()))
        for shape in (jnp.sin, jnp.cos, jnp.exp):
            np.save(input(), shape(jnp.ones(5)) + random.normal(key, (5,)))
        for trial in range(3):
            np.save(input(), np.load(f"{trial}.npy") + random.normal(random.key(6), (3,)))  # E: jax-suspect
        for _ in range(3):
            np.save(input(), random.normal(random.key(7), (3,)))  # E: jax-key
        """,
        R,
    )


def test_a_custom_derivative_draws_the_same_noise_again():
    check(
        """
        @jax.custom_jvp
        def noisy(key, x):
            return x + x * random.normal(key, x.shape)
        @noisy.defjvp
        def noisy_jvp(primals, tangents):
            key, x = primals
            return noisy(key, x), tangents[1] * (1 + random.normal(key, x.shape))
        jax.grad(lambda x: noisy(random.key(0), x).sum())(jnp.ones(3))
        """,
        R,
    )


def test_a_draw_is_unused_after_an_early_return():
    check(
        """
        def forward(key, x, mode):
            order = random.permutation(key, len(x))
            if mode == "diffusion":
                return x * random.randint(key, (), 0, 10)  # E: jax-suspect
            return x[order]
        """,
        R,
    )
