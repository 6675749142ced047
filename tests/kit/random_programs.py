"""Random JAX programs that have one right result: integers wrap, and floats are small integers."""

import math
import random

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

FLOATS = [jnp.float32, jnp.float32, jnp.float32, jnp.bfloat16, jnp.float16]
INTEGERS = [jnp.int8, jnp.uint8, jnp.int16, jnp.uint16, jnp.int32, jnp.uint32, jnp.int64]
TYPES = [*FLOATS, *INTEGERS, jnp.bool_]
# They lie on both sides of the sizes of words, vectors, tiles and workgroups.
SIZES = [1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 33, 64, 65, 130, 257]
MOST_ELEMENTS = 20_000
# No float in the pool is larger, so the product of two is exact even in `bfloat16`.
LARGEST = 16


def is_float(x):
    return jnp.issubdtype(x.dtype, jnp.floating)


def numeric(x):
    return x.astype(jnp.int8) if x.dtype == bool else x


def wide(x):
    """In a type whose sums are exact in any order."""
    return x.astype(jnp.float32) if is_float(x) else numeric(x)


def small(x):
    """Brings a float back below `LARGEST` in a way that any wrong digit would show."""
    return (x.astype(jnp.int32) % 23 - 11).astype(x.dtype) if is_float(x) else x


def random_shape(choices):
    while True:
        shape = [choices.choice(SIZES) for _ in range(choices.randint(1, 4))]
        if math.prod(shape) <= MOST_ELEMENTS:
            return shape


def arguments(seed):
    choices, numbers = random.Random(seed), np.random.default_rng(seed)
    shapes = [random_shape(choices) for _ in range(4)]
    return [numbers.integers(-9, 10, shape).astype(choices.choice(TYPES)) for shape in shapes]


def program(seed):
    def run(*inputs):
        writer = Writer(random.Random(seed), inputs)
        for _ in range(writer.random.randint(3, 14)):
            writer.add_op()
        return writer.unread + writer.random.sample(writer.pool, 2)

    return run


class Writer:
    """Each method whose name starts with `op_` makes a new value of `x`."""

    def __init__(self, choices, inputs):
        self.random, self.pool, self.unread = choices, list(inputs), []

    def add_op(self):
        op = self.random.choice([name for name in dir(self) if name.startswith("op_")])
        result = getattr(self, op)(self.pick())
        if 0 < result.size <= 4 * MOST_ELEMENTS and result.ndim <= 5:
            self.pool.append(jnp.atleast_1d(result))
            self.unread.append(self.pool[-1])

    def pick(self):
        x = self.random.choice(self.pool[-2:] if self.random.random() < 0.7 else self.pool)
        self.unread = [other for other in self.unread if other is not x]
        return x

    def other(self, shape, dtype):
        """Another value of the pool, made to fit."""
        x = self.random.choice(self.pool)
        if x.shape != tuple(shape):
            kept = [size if self.random.random() < 0.8 else 1 for size in shape]
            x = jnp.broadcast_to(jnp.resize(x, tuple(kept)), shape)
        return self.converted(x, dtype)

    def converted(self, x, dtype):
        if jnp.issubdtype(dtype, jnp.floating) and not is_float(x):
            x = x.astype(jnp.int32) % 23 - 11
        # StableHLO leaves open what a float becomes in a type that it does not fit.
        return (x.astype(jnp.int32) if is_float(x) else x).astype(dtype)

    def axis(self, x):
        return self.random.randrange(x.ndim)

    def size(self):
        return self.random.choice(SIZES[:11])

    def indices(self, limit, *shape):
        """Some are out of range."""
        return self.other(shape, jnp.int32) * 7 % (limit + 2) - 1

    def op_arithmetic(self, x):
        x = numeric(x)
        op = self.random.choice([lax.add, lax.sub, lax.mul])
        return small(op(x, self.other(x.shape, x.dtype)))

    def op_extreme(self, x):
        return self.random.choice([lax.max, lax.min])(x, self.other(x.shape, x.dtype))

    def op_bits(self, x):
        x = self.converted(x, self.random.choice(INTEGERS))
        y = self.other(x.shape, x.dtype)
        shift = self.random.choice([lax.shift_left, lax.shift_right_arithmetic])
        return self.random.choice([x ^ y, shift(x, y & 7), lax.div(x, (y & 63) + 1)])

    def op_select(self, x):
        return jnp.where(x < self.other(x.shape, x.dtype), x, self.other(x.shape, x.dtype))

    def op_convert(self, x):
        return self.converted(x, self.random.choice(TYPES))

    def op_reshape(self, x):
        return x.reshape(math.gcd(x.size, self.size() * self.size()), -1)

    def op_transpose(self, x):
        return x.transpose(self.random.sample(range(x.ndim), x.ndim))

    def op_slice(self, x):
        steps = [self.random.choice([1, 1, 2, 3, -1]) for _ in x.shape]
        starts = [self.random.randrange(size) // 3 for size in x.shape]
        return x[tuple(map(slice, starts, [None] * x.ndim, [abs(step) for step in steps]))][
            tuple(slice(None, None, step // abs(step)) for step in steps)
        ]

    def op_pad(self, x):
        edges = [(0, 0, 0)] * x.ndim
        edges[self.axis(x)] = tuple(self.random.randint(low, 2) for low in (-1, 0, 0))
        return lax.pad(x, self.other([], x.dtype), edges)

    def op_concatenate(self, x):
        axis = self.axis(x)
        shape = [*x.shape[:axis], self.random.randint(1, 5), *x.shape[axis + 1 :]]
        return jnp.concatenate([x, self.other(shape, x.dtype), x], axis)

    def op_broadcast(self, x):
        return jnp.repeat(x, self.random.randint(2, 3), self.axis(x))

    def window(self, x):
        sizes = [self.random.randint(1, size) for size in x.shape]
        return sizes, [self.indices(size) for size in x.shape]

    def op_dynamic_slice(self, x):
        sizes, starts = self.window(x)
        return lax.dynamic_slice(x, starts, sizes)

    def op_dynamic_update(self, x):
        sizes, starts = self.window(x)
        return lax.dynamic_update_slice(x, self.other(sizes, x.dtype), starts)

    def op_gather(self, x):
        axis = self.axis(x)
        return jnp.take(x, self.indices(x.shape[axis], self.size()), axis, mode="clip")

    def op_scatter(self, x):
        x, count = wide(x), self.random.choice([1, 5, 70] if x[0].size < 300 else [1, 5])
        rows = x.at[self.indices(len(x), count)]
        update = self.random.choice([rows.add, rows.max])
        return small(update(self.other([count, *x.shape[1:]], x.dtype), mode="drop"))

    def op_reduce(self, x):
        axes = tuple({self.axis(x), self.axis(x)})
        return self.random.choice([small(wide(x).sum(axes)), x.max(axes), x.argmin(axes[0])])

    def op_normalize(self, x):
        x = wide(x)
        return small(x - x.max(self.axis(x), keepdims=True))

    def op_cumulate(self, x):
        return small(lax.cumsum(wide(x), self.axis(x), self.random.random() < 0.3))

    def op_pool(self, x):
        x = wide(x)
        sizes, steps = ([self.random.randint(1, 3) for _ in x.shape] for _ in range(2))
        return small(lax.reduce_window(x, np.zeros((), x.dtype), lax.add, sizes, steps, "SAME"))

    def op_dot(self, x):
        x, axis = wide(x), self.axis(x)
        batch = [0] if axis > 0 and self.random.random() < 0.4 else []
        shape = [x.shape[0]] * len(batch) + [x.shape[axis], self.size()]
        dimensions = ([axis], [len(batch)]), (batch, batch)
        return small(lax.dot_general(x, self.other(shape, x.dtype), dimensions))

    def op_convolve(self, x):
        x = self.converted(x, jnp.float32).reshape(1, x.shape[0], -1, math.gcd(x.size // len(x), 8))
        groups = self.random.choice([1, x.shape[3]])
        shape = [self.random.randint(1, 3), 2, x.shape[3] // groups, groups * self.size()]
        steps, spacing = ([self.random.randint(1, 2), 1] for _ in range(2))
        layouts = "NHWC", "HWIO", "NHWC"
        kernel = self.other(shape, x.dtype)
        return small(
            lax.conv_general_dilated(x, kernel, steps, [(1, 2)] * 2, spacing, None, layouts, groups)
        )

    def op_sort(self, x):
        return lax.sort([x, self.other(x.shape, jnp.int16)], self.axis(x), is_stable=True)[1]

    def op_counted_loop(self, x):
        x = wide(x)
        y = self.other(x.shape, x.dtype)

        def turn(i, state):
            return state[1], small(state[0].at[i % len(x)].add(state[1][0]) + y)

        return lax.fori_loop(0, self.random.randint(0, 5), turn, (x, y))[1]

    def op_scan(self, x):
        x = wide(x)[:6]
        return lax.scan(lambda sum, row: (small(sum + row), sum), x[0], x)[1]

    def op_while(self, x):
        turns = self.indices(3)
        state = lax.while_loop(
            lambda state: state[0] < turns,
            lambda state: (state[0] + 1, jnp.roll(state[1], 1, 0)),
            (jnp.int32(0), x),
        )
        return state[1]

    def op_branch(self, x):
        y = self.other(x.shape, x.dtype)
        return lax.switch(self.indices(3), [lambda: x, lambda: y[::-1], lambda: lax.max(x, y)])


def check(seeds):
    """Compares the plugin with the evaluator."""
    for seed in seeds:
        function, inputs = jax.jit(program(seed)), arguments(seed)
        devices = [jax.devices(platform)[0] for platform in ("cpu_plugin", "evaluator")]
        try:
            actual, expected = (function(*jax.device_put(inputs, device)) for device in devices)
            for ours, theirs in zip(actual, expected, strict=True):
                np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs), strict=True)
        except Exception as error:
            error.add_note(f"seed {seed}:\n{function.lower(*inputs).as_text()}")
            raise
