"""What is reported, and what is not, when conditions, loops and calls are not known."""

from tests.support import check


def test_an_unknown_condition_takes_both_branches_and_keeps_what_they_share():
    check("""
        flag = input()
        x = jnp.ones((2, 3)) if flag else jnp.ones((5, 3))  # S: float32[?, 3]
        x @ jnp.ones(4)  # E: jax-shape
        if flag:
            only = jnp.ones(2)
            jnp.ones(2) + jnp.ones(3)  # E: jax-shape
        only + jnp.ones(3)
    """)


def test_a_condition_keeps_its_answer_along_a_path():
    check("""
        flag, x = input(), jnp.ones(2)
        if flag:
            if not flag:
                x + jnp.ones(3)
        if flag and x.ndim == 2:
            x[:, 0]
        if flag or x.ndim == 1:
            pass
        else:
            x[:, 0]
    """)


def test_paths_that_return_early_keep_their_own_heap():
    check("""
        def build(flag):
            sizes = [2]
            if flag:
                return sizes
            sizes[0] = 3
            return sizes
        x = jnp.ones(build(input()))  # S: float32[?]
    """)


def test_a_handler_or_an_unknown_context_may_catch():
    check("""
        import pytest, tempfile
        try:
            jnp.ones(2) + jnp.ones(3)
        except Exception:
            pass
        with pytest.raises(TypeError):
            jnp.ones(2) + jnp.ones(3)
        with tempfile.TemporaryDirectory():
            jnp.ones(2) + jnp.ones(3)  # E: jax-shape
        try:
            jnp.ones(2) + jnp.ones(3)  # E: jax-shape
        except KeyboardInterrupt:
            pass
    """)


def test_an_unknown_call_may_change_what_it_reaches():
    check("""
        from elsewhere import mystery
        sizes, seen, kept = [2], [2], [2]
        def note():
            seen[0] = 3
        mystery(sizes, note)
        print(kept)
        jnp.ones(sizes) + jnp.ones(3), jnp.ones(seen) + jnp.ones(3)
        jnp.ones(kept) + jnp.ones(3)  # E: jax-shape
        leaves = []
        jax.tree.map(leaves.append, mystery())
        jnp.stack(leaves)
    """)


def test_assigning_to_a_library_overrides_its_rule():
    check("""
        jnp.dot = lambda a, b: a
        x = jnp.dot(jnp.ones(2), jnp.ones(3))  # S: float32[2]
    """)


def test_a_long_loop_settles_and_its_last_round_counts():
    check("""
        data, rows = jnp.ones((10_005, 2)), []
        for start in range(0, 10_005, 10):
            rows.append(data[start].sum())
            data[start : start + 10] + jnp.ones((10, 2))  # E: jax-shape: [5, 2]
        x = jnp.stack(rows)  # S: float32[1001]
    """)


def test_a_window_at_a_random_start_has_its_width():
    check("""
        data = np.arange(100)
        x = np.stack([data[i + 1 : i + 1 + 8] for i in np.random.randint(90, size=(4,))])  # S: int64[4, 8]
    """)


def test_a_class_may_be_its_own_iterator():
    check("""
        class Loader:
            def __init__(self, size):
                self.size, self.place = size, 0
            def __iter__(self):
                return self
            def __next__(self):
                self.place += 1
                if self.place > 9:
                    raise StopIteration
                return jnp.ones((self.size, self.place))
        first = next(iter(Loader(4)))  # S: float32[4, 1]
        for batch in Loader(4):
            x = batch  # S: float32[4, ?]
    """)


def test_only_some_suppressed_errors_hide_findings():
    check("""
        import contextlib
        with contextlib.suppress(TypeError):
            jnp.ones(2) + jnp.ones(3)
        with contextlib.suppress(SystemExit):
            jnp.ones(2) + jnp.ones(3)  # E: jax-shape
    """)


def test_what_may_be_none_is_known_where_none_would_raise():
    check("""
        best = None
        for _ in range(500):
            if input():
                best = {"w": jnp.ones(3)}
        x = best["w"]  # S: float32[3]
        jnp.ones(2 if best is None else 3) + jnp.ones(2)
    """)


def test_a_replay_buffer_keeps_what_its_items_are_like():
    check("""
        import collections, random
        buffer, batches = collections.deque(maxlen=50), iter([np.ones(2)] * 600)
        for _ in range(500):
            buffer.append((next(batches), random.random()))
        states, rewards = map(np.array, zip(*random.sample(buffer, 8)))  # S: float64[8, 2]
    """)


def test_an_instance_is_read_and_written_through_its_dict():
    check("""
        class Config:
            def __init__(self, **items):
                self.__dict__.update(items)
        config = Config(width=2)
        print(vars(config))
        x = jnp.ones(config.width)  # S: float32[2]
    """)


def test_a_costly_loop_that_changes_shapes_is_unrolled():
    check("""
        def work(x):
            for _ in range(3):
                x = jnp.tanh(jnp.tanh(jnp.tanh(jnp.tanh(x + 1) + 1) + 1) + 1)
            return x
        x, weights = jnp.ones(2), [jnp.ones((i + 2, i + 3)) for i in range(40)]
        for i in range(40):
            x = work(x) @ weights[i]
        y = x  # S: float32[42]
    """)


def test_the_first_round_of_an_unknown_loop_is_the_first():
    check("""
        x = jnp.ones(2)
        for i in range(int(input())):
            x = x @ jnp.ones((3, 3)) if i > 0 else x @ jnp.ones((2, 3))
    """)


def test_functions_are_checked_on_their_own_but_never_with_their_defaults():
    check("""
        def f(size=2):
            jnp.ones(size) + jnp.ones(3)
            def inner():
                return jnp.ones(2) @ jnp.ones(3)  # E: jax-shape
            return inner
        class Model:
            width = 2
            def run(self):
                jnp.ones(self.width) + jnp.ones(3)
    """)


def test_a_method_that_a_subclass_may_override_gives_nothing_certain():
    check("""
        class Base:
            def size(self):
                return 2
            def run(self):
                return jnp.ones(self.size()) + jnp.ones(3)
    """)


def test_globals_that_change_are_unknown_to_functions_on_their_own():
    check("""
        FIXED, size, table = 2, 2, {"n": 2}
        def grow():
            global size
            size = table["n"] = 3
        def f():
            jnp.ones(size) + jnp.ones(table["n"]) + jnp.ones(3)
            jnp.ones(FIXED) + jnp.ones(3)  # E: jax-shape
    """)


def test_a_guard_counts_only_when_a_caller_supplied_the_shapes():
    check("""
        def f(x, path=None):
            assert x.ndim == 2, "a batch is needed"  # E: jax-shape: a batch is needed
        def main(path):
            if path is None:
                raise ValueError("give a path")
        f(jnp.ones(3))
        main(None)
    """)


def test_unknown_data_is_learnt_again():
    check("""
        a, b, c, d = np.load("a"), np.load("b"), np.load("c"), np.load("d")
        rows, columns = a.shape
        a[0, 0, 0]  # E: jax-shape
        assert b.shape == (2, 3)
        b @ jnp.ones(2)  # E: jax-shape
        c.reshape(-1, 4) @ jnp.ones(5)  # E: jax-shape
        e: Float[Array, "n 3"] = d
        e @ jnp.ones(2)  # E: jax-shape
    """)


def test_plain_python_errors_are_left_to_mypy():
    check("""
        {"a": 1}["b"]
    """)


def test_a_failure_in_another_module_is_reported_there():
    check(
        """
        from layers import project
        project(jnp.ones(2))
        """,
        layers="from sizes import *\nimport jax.numpy as jnp\ndef project(x):\n    return x @ jnp.ones((WIDTH, 2))"
        "  # E: jax-shape: reached from line 4 of tests/in_memory/main.py",
        sizes="BASE = 3\nWIDTH = BASE * 2",
    )


def test_a_finding_names_both_sides_their_origins_and_the_calls():
    analysis = check("""
        def add(left, right):
            return left + right  # E: jax-shape: "left" (float32[2, 3]) and "right" (float32[2]) do not broadcast
        weights = jnp.ones((2, 3))
        add(weights, jnp.zeros(2))
    """)
    notes = [note.text for note in analysis.findings[0].notes]
    assert '"left" is float32[2, 3], from "jnp.ones((2, 3))" on line 5' in notes
    assert "reached from line 6" in notes


def test_reveal_type_shows_shapes_trees_and_why_not():
    analysis = check("""
        reveal_type(jnp.ones((2, 3)))
        reveal_type({"a": jnp.arange(2)})
        reveal_type(input())
    """)
    assert [note.text for note in analysis.notes] == [
        'Revealed shape is Float32[Array, "2 3"]',
        """Revealed tree is {'a': Int32[Array, "2"]}""",
        "Revealed shape is unknown on line 5: nothing is known of what input gives",
    ]


def test_eval_shape_takes_whatever_has_a_shape_and_a_dtype():
    check("""
        class Lazy:
            dtype = jnp.float32
            @property
            def shape(self):
                return (2, 3)
        class Other:
            shape = (2, 3)
        jax.eval_shape(jnp.sin, Lazy())
        jax.eval_shape(jnp.sin, Other())  # E: jax-trace
    """)


def test_a_named_tuple_may_get_its_defaults_later():
    check(
        """
        from records import Layer
        from collections import namedtuple
        Layer(jnp.ones(2))
        namedtuple("Pair", "a b")(jnp.ones(2))  # E: jax-call
        """,
        records="import collections\nLayer = collections.namedtuple('Layer', 'w b')\nLayer.__new__.__defaults__ = (0,)",
    )


def test_cond_may_have_an_operand_before_each_branch():
    check("""
        def choose(flag, a):
            return lax.cond(flag, a, lambda a: a + 1, a, lambda a: a - 1)
        def both(flag):
            return lax.cond(flag, jnp.sin, jnp.cos, jnp.ones(2), lambda a: a)  # E: jax-trace
    """)


def test_the_items_of_an_array_of_objects_may_be_anything():
    check("""
        for table in (np.empty(2, dtype=object), np.zeros(2, np.object_), np.ones(2).astype("O")):
            table[0] = np.ones((2, 3))
            table[0][1, 2] = len(table[0])
        np.full(2, "ab", dtype=str)[0][0]
        np.empty(2)[0][1]  # E: jax-shape
    """)


def test_a_typed_dict_may_be_made_by_a_call():
    check("""
        from typing import TypedDict
        Batch = TypedDict("Batch", {"x": jax.Array})
        x = Batch(x=jnp.ones(2))["x"]  # S: float32[2]
    """)


def test_a_generator_may_give_a_shape_or_axes():
    check("""
        x = jnp.ones((3, 1))
        y = jnp.reshape(x, (x.shape[axis] for axis in [1, 0]))  # S: float32[1, 3]
        z = jnp.transpose(x, reversed(range(2)))  # S: float32[1, 3]
    """)


def test_a_default_that_is_an_array_outweighs_a_plain_annotation():
    check("""
        class Sampler:
            key: int = 0
            key = jax.random.key(key)
            def draw(self):
                return jax.random.uniform(self.key)
    """)


def test_a_class_is_vague_if_its_subclass_hook_is_not_followed():
    check(
        """
        from base import Base
        def test():
            class Layer(Base):
                width: int = 0
            Layer(width=3)
        """,
        base="from flax import linen\nclass Base(linen.Module):\n    def __init_subclass__(cls):\n"
        "        super().__init_subclass__()",
    )


def test_a_linen_variable_keeps_the_boxes_inside_it():
    check("""
        from flax import linen as nn
        class Counter(nn.Module):
            @nn.compact
            def __call__(self):
                counts = self.variable("stats", "counts", lambda: {"a": nn.Partitioned(jnp.ones(2), ("x",))})
                counts.value = {"a": jnp.zeros(2)}
        Counter().init(jax.random.key(0))["stats"]["counts"]["a"].names
    """)


def test_code_that_is_not_followed_may_fill_the_lists_of_a_class():
    check("""
        class Hooks:
            losses, sizes = [], [2]

            def on_step(self, loss):
                self.losses.append(loss)

        unknown.train(hooks=Hooks)
        jnp.ones(len(Hooks.losses)) + jnp.ones(3)
        jnp.ones(Hooks.sizes) + jnp.ones(3)  # E: jax-shape
    """)


def test_the_class_of_an_array_is_none_that_it_is_no_instance_of():
    check("""
        def second(x):
            if type(x) == tuple or type(x) is list:
                return x[0][0]
            return x
        y = second(jnp.ones(3))  # S: float32[3]
        z = y if type(y) != dict else None  # S: float32[3]
        either = jnp.ones(2) if type(np.ones(2)) is np.ndarray else jnp.ones(3)  # S: float32[?]
    """)


def test_an_exception_of_the_programs_own_may_be_caught():
    check("""
        class Full(Exception): pass
        class Other(Exception): pass
        def put(x):
            if len(x) > 2:
                raise Full("no room")
        def put_again(x):
            if len(x) > 2:
                raise Full("no room")  # E: jax-shape
        try:
            put(jnp.ones(3))
        except Full:
            pass
        try:
            put_again(jnp.ones(3))
        except Other:
            pass
    """)


def test_a_guard_is_not_decided_by_a_callers_shortcut():
    check("""
        import elsewhere
        def require(x, names):
            if len(x) != len(names):
                raise ValueError("one name for each")
        def call(x, names):
            if len(x) == len(names):
                return x
            require(x, names)
        call(jnp.ones(3), elsewhere.names())
    """)


def test_an_unknown_base_class_may_compare_as_an_array():
    check("""
        import elsewhere
        class Ids(elsewhere.Base): pass
        def rows(ids: Ids):
            return jnp.cumsum(ids == 0, axis=-1)[:, None, :]
    """)


def test_a_stored_flag_may_be_tied_to_the_arguments():
    check("""
        def intensity(field, polarized):
            return field.sum(2) if polarized else field
        def strongest(field):
            return field.sum(2) if field.max() > 1 else field  # E: jax-shape
        field = jnp.ones((4, 4))
        intensity(field, jnp.where(field.ndim == 3, True, False))
        strongest(field)
    """)


def test_a_guard_against_an_empty_list_is_not_about_shapes():
    check("""
        files = []
        if len(files) == 0:
            raise ValueError("add your paths")
    """)


def test_an_assumption_does_not_decide_a_library_s_guard():
    check("""
        import pickle
        from flax import linen as nn
        class Net(nn.Module):
            @nn.compact
            def __call__(self, goals, bases):
                return nn.Dense(2)(goals if bases is None else goals - bases)
        states = pickle.loads(input())
        Net().init(jax.random.key(0), states, states)
    """)
