"""The ways in which a program has a say in how it is partitioned, and rare collectives."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from any_jax import on_each_device, since
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

X = np.arange(32, dtype=np.float32).reshape(8, 4)


DROPPED = pytest.mark.skipif(jax.__version_info__ >= (0, 12), reason="JAX has dropped it")
GSPMD = pytest.param(False, marks=DROPPED, id="GSPMD")


@pytest.fixture(params=[GSPMD, pytest.param(True, marks=since(0, 6), id="Shardy")])
def shardy(request):
    with jax._src.config.use_shardy_partitioner(request.param):
        yield request.param


def centred(partition, shardy):
    """Subtracts each column's mean, and also gives those."""
    function = custom_partitioning(lambda x: (x - x.mean(0), x.mean(0)))

    def infer(mesh, operands, _):
        return operands[0].sharding, NamedSharding(mesh, P())

    how = {"sharding_rule": "i j -> i j, j"} if shardy else {}
    function.def_partition(partition=partition, infer_sharding_from_operands=infer, **how)
    return jax.jit(function)


def test_the_partition_callback_says_what_each_device_runs(rows, shardy):
    def partition(mesh, operands, results):
        assert operands[0].sharding.is_equivalent_to(rows, 2)
        assert results[0].sharding.is_equivalent_to(rows, 2)

        def on_shard(x):
            mean = jax.lax.pmean(jnp.sort(x, 0).mean(0), "i")
            # The shard's height shows that this ran, and not the function itself.
            return x - mean, mean + len(x)

        return mesh, on_shard, (rows, NamedSharding(mesh, P())), (rows,)

    with rows.mesh:
        differences, means = centred(partition, shardy)(jax.device_put(X, rows))
    assert differences.sharding.is_equivalent_to(rows, 2)
    assert (differences.tolist(), means.tolist()) == ((X - X.mean(0)).tolist(), [16, 17, 18, 19])


def test_an_exception_in_the_callback_fails_the_compilation(rows, shardy):
    def partition(*_):
        raise ValueError("no such split")

    with rows.mesh, pytest.raises(Exception, match="(?s)CustomSPMDPartitioning.*no such split"):
        centred(partition, shardy)(jax.device_put(X, rows))


def test_a_program_can_inspect_a_sharding(rows, shardy):
    seen = []

    def program(x):
        jax.debug.inspect_array_sharding(x.T + 1, callback=seen.append)
        return x

    jax.jit(program)(jax.device_put(X, rows))
    assert [sharding.shard_shape((4, 8)) for sharding in seen] == [(4, 2)]


@DROPPED
def test_shard_alike_shards_the_other_array(rows, shardy):
    from jax.experimental.shard_alike import shard_alike

    _, other = jax.jit(lambda x, y: shard_alike(x, y * 2))(jax.device_put(X, rows), X)
    assert other.sharding.is_equivalent_to(rows, 2) and other.tolist() == (2 * X).tolist()


@since(0, 10)
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("all_gather", {}),
        ("all_to_all", {"split_axis": 1, "concat_axis": 0, "tiled": True}),
        ("ppermute", {"perm": [(0, 1), (1, 2), (2, 3), (3, 0)]}),
        ("psum", {}),
        ("psum_scatter", {"scatter_dimension": 1, "tiled": True}),
    ],
)
def test_an_asynchronous_collective_gives_what_the_plain_one_does(rows, name, arguments):
    def both(x):
        future = getattr(jax._src.lax.parallel, f"{name}_start")(x, "i", **arguments)
        return future.done(), getattr(jax.lax, name)(x, "i", **arguments)

    program = jax.shard_map(both, mesh=rows.mesh, in_specs=P("i"), out_specs=P("i"))
    later, at_once = jax.jit(program)(jax.device_put(X, rows))
    assert later.tolist() == at_once.tolist()


@since(0, 6)
def test_ragged_all_to_all_moves_runs_of_rows(rows):
    random = np.random.default_rng(0)
    # From each device to each, two runs.
    sizes = random.integers(0, 3, (4, 4, 2))
    starts = random.integers(0, 5, (4, 4, 2))
    received = sizes.transpose(1, 0, 2)
    ends = received.reshape(4, 8).cumsum(1).reshape(4, 4, 2)
    destinations = (ends - received).transpose(1, 0, 2)
    operand, expected = random.normal(size=(4, 6, 3)).astype("f"), np.full((4, 16, 3), -1, "f")
    arrays = [
        operand,
        expected.copy(),
        *(x.reshape(4, 8) for x in (starts, sizes, destinations, received)),
    ]
    for at in np.ndindex(4, 4, 2):
        run = operand[at[0], starts[at] : starts[at] + sizes[at]]
        expected[at[1], destinations[at] : destinations[at] + sizes[at]] = run

    def exchange(*shards):
        return jax.lax.ragged_all_to_all(*(x[0] for x in shards), axis_name="i")[None]

    assert jax.jit(on_each_device(exchange, rows))(*arrays).tolist() == expected.tolist()
