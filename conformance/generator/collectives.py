"""Programs on several devices: collectives as replicas and as partitions, and sharded programs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .case import EXACT_ANY_ZERO, Case, apply, case, combiner, i64_table, i64s, main, tensor
from .element_types import COMMON, F32, I32, U32, Array, Type, small, varied, wide

CHANNEL = "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>"
# The ops whose groups hold global ids when they span partitions.
GLOBAL_IDS = ("all_reduce", "all_gather", "reduce_scatter")

# What each member of a group gets, from the operands of all members and its own place among them.
Exchange = Callable[[list[Array], int], Any]


def collectives(t: Type) -> Iterator[tuple[str, str, list[str], Exchange]]:
    def total(parts: list[Array]) -> Array:
        return t.cast(sum(map(wide, parts)))

    def all_to_all(parts: list[Array], place: int) -> Array:
        return np.concatenate([np.split(part, len(parts), 1)[place] for part in parts], 0)

    add = [combiner("add", t)]
    yield "all_reduce", "", add, lambda parts, _: total(parts)
    yield "all_gather", "all_gather_dim = 1 : i64", [], lambda parts, _: np.concatenate(parts, 1)
    scatter = "scatter_dimension = 1 : i64"
    yield (
        "reduce_scatter",
        scatter,
        add,
        lambda parts, place: np.split(total(parts), len(parts), 1)[place],
    )
    swap = "split_dimension = 1 : i64, concat_dimension = 0 : i64, split_count = COUNT : i64"
    yield "all_to_all", swap, [], all_to_all
    yield "collective_broadcast", "", [], lambda parts, _: parts[0]
    # Along each group, so that its first member receives nothing.
    yield (
        "collective_permute",
        "",
        [],
        lambda parts, place: parts[place - 1] if place else np.zeros_like(parts[0]),
    )


def module(replicas: int, partitions: int, body: str) -> str:
    counts = f"mhlo.num_partitions = {partitions} : i32, mhlo.num_replicas = {replicas} : i32"
    return f"module @test attributes {{{counts}}} {{\n{body}}}\n"


def manual(notation: str, count: int, x: Array, y: Array, lines: Sequence[str]) -> str:
    """What `shard_map` makes of `lines`, which turn `%own`, like `x`, into `%new`, like `y`."""
    whole_x, whole_y = (tensor(np.concatenate([array] * count)) for array in (x, y))
    if notation == "shardy":
        split = '<@mesh, [{"i"}, {}]>'
        head, note = f'sdy.mesh @mesh = <["i"={count}]>\n', f"sdy.sharding = #sdy.sharding{split}"
        body = [
            f"%y = sdy.manual_computation(%x) in_shardings=[{split}] out_shardings=[{split}]",
            f'    manual_axes={{"i"}} (%own: {tensor(x)}) {{',
            *lines,
            f"sdy.return %new : {tensor(y)}",
            f"}} : ({whole_x}) -> {whole_y}",
        ]
    else:
        head, note = "", f'mhlo.sharding = "{{devices=[{count},1]<=[{count}]}}"'
        own, call = 'mhlo.sharding = "{manual}"', "stablehlo.custom_call"
        body = [
            f"%split = {call} @Sharding(%x) {{{note}}} : ({whole_x}) -> {whole_x}",
            f"%own = {call} @SPMDFullToShardShape(%split) {{{own}}} : ({whole_x}) -> {tensor(x)}",
            *lines,
            f"%part = {call} @Sharding(%new) {{{own}}} : ({tensor(y)}) -> {tensor(y)}",
            f"%y = {call} @SPMDShardToFullShape(%part) {{{note}}} : ({tensor(y)}) -> {whole_y}",
        ]
    head += f"func.func @main(%x: {whole_x} {{{note}}}) -> ({whole_y} {{{note}}}) {{"
    return module(1, count, "\n  ".join([head, *body, f"return %y : {whole_y}"]) + "\n}\n")


def collective_cases(t: Type, form: str, groups: list[list[int]], variant: str) -> Iterator[Case]:
    count = sum(map(len, groups))
    for op, own_attributes, regions, exchange in collectives(t):
        inputs = [(small if regions else varied)(t, 2, 4, seed=device) for device in range(count)]
        outputs = [np.empty(0)] * count
        for group in groups:
            for place, device in enumerate(group):
                outputs[device] = exchange([inputs[member] for member in group], place)

        pairs = [pair for group in groups for pair in zip(group, group[1:], strict=False)]
        key, table = (
            ("source_target_pairs", pairs)
            if op == "collective_permute"
            else ("replica_groups", groups)
        )
        attributes = [
            f"{key} = {i64_table(table)}",
            own_attributes.replace("COUNT", str(len(groups[0]))),
        ]
        if form != "replicas":
            attributes += [CHANNEL, "use_global_device_ids" if op in GLOBAL_IDS else ""]
        x, y, operand = inputs[0], outputs[0], "%a0" if form == "replicas" else "%own"
        line = apply(
            op, operand, tensor(x), tensor(y), ", ".join(filter(None, attributes)), regions
        )
        if form == "replicas":
            program = module(count, 1, main([x], [line], [y]))
        else:
            program = manual(form, count, x, y, [f"%new = {line}"])
        members = (
            "replicas" if form == "replicas" else f"partitions, in {form.capitalize()} notation"
        )
        yield case(
            ".".join(filter(None, ["op", op, t.name, variant])),
            f"On {t.name}, {op} works over the groups {groups} of {members}.",
            program,
            [[array] for array in inputs],
            [[array] for array in outputs],
            EXACT_ANY_ZERO,
            partitions=1 if form == "replicas" else count,
        )


def id_cases() -> Iterator[Case]:
    ids = [U32.cast(device) for device in range(2)]
    program = module(2, 1, main([], ["stablehlo.replica_id : tensor<ui32>"], ids[:1]))
    yield case(
        "op.replica_id.ui32",
        "Each replica has its own id.",
        program,
        [[], []],
        [[own] for own in ids],
    )
    x = U32.cast([[10]])
    lines = [
        "%id = stablehlo.partition_id : tensor<ui32>",
        f"%ids = stablehlo.reshape %id : (tensor<ui32>) -> {tensor(x)}",
        f"%new = stablehlo.add %own, %ids : {tensor(x)}",
    ]
    for notation in ("gspmd", "shardy"):
        program, rule = manual(notation, 2, x, x, lines), "Each partition has its own id."
        results = [[x + own] for own in ids]
        yield case(
            f"op.partition_id.ui32.{notation}", rule, program, [[x], [x]], results, partitions=2
        )


# A sharding names, for each axis of a matrix, the axis of the 2 x 2 mesh that splits it.
Spec = tuple[str, str]
WHOLE, ROWS, COLUMNS, BLOCKS, CROSSED = ("", ""), ("x", ""), ("", "x"), ("x", "y"), ("y", "x")


def shard(array: Array, spec: Spec, device: int) -> Array:
    for axis, name in enumerate(spec):
        if name:
            array = np.split(array, 2, axis)[device // 2 if name == "x" else device % 2]
    return array


def annotation(notation: str, spec: Spec) -> str:
    if notation == "shardy":
        axes = ", ".join(f'{{"{name}"}}' if name else "{}" for name in spec)
        return f"sdy.sharding = #sdy.sharding<@mesh, [{axes}]>"
    strings = {
        WHOLE: "replicated",
        ROWS: "devices=[2,1,2]<=[4] last_tile_dim_replicate",
        COLUMNS: "devices=[1,2,2]<=[4] last_tile_dim_replicate",
        BLOCKS: "devices=[2,2]<=[4]",
        CROSSED: "devices=[2,2]<=[2,2]T(1,0)",
    }
    return f'mhlo.sharding = "{{{strings[spec]}}}"'


def sharded_cases(notation: str) -> Iterator[Case]:
    x, y = I32.cast(np.arange(16).reshape(4, 4)), small(I32, 4, 4)
    ty = tensor(x)
    add = f"stablehlo.add %x, %y : {ty}"
    dot = f"stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : ({ty}, {ty}) -> {ty}"
    transpose = apply("transpose", "%x", ty, ty, f"permutation = {i64s([1, 0])}")
    programs: list[tuple[str, str, tuple[Spec, Spec, Spec], Array]] = [
        ("elementwise", add, (BLOCKS, BLOCKS, BLOCKS), x + y),
        ("mixed", add, (ROWS, WHOLE, COLUMNS), x + y),
        ("crossed", add, (BLOCKS, CROSSED, CROSSED), x + y),
        ("gathered", add, (BLOCKS, ROWS, WHOLE), x + y),
        ("data_parallel_dot", dot, (ROWS, WHOLE, ROWS), x @ y),
        ("summed_dot", dot, (COLUMNS, ROWS, WHOLE), x @ y),
        ("transpose", transpose, (BLOCKS, WHOLE, BLOCKS), x.T),
        ("reverse", f"stablehlo.reverse %x, dims = [0] : {ty}", (ROWS, WHOLE, ROWS), x[::-1]),
    ]
    for name, line, (of_x, of_y, of_result), result in programs:
        x_type, y_type, result_type = (
            f"{ty} {{{annotation(notation, spec)}}}" for spec in (of_x, of_y, of_result)
        )
        mesh = 'sdy.mesh @mesh = <["x"=2, "y"=2]>\n' if notation == "shardy" else ""
        head = f"{mesh}func.func @main(%x: {x_type}, %y: {y_type}) -> ({result_type})"
        yield case(
            f"program.sharded.{name}.{notation}",
            "A global program takes and gives the shards that its annotations name.",
            module(1, 4, f"{head} {{\n  %r = {line}\n  return %r : {ty}\n}}\n"),
            [[shard(x, of_x, device), shard(y, of_y, device)] for device in range(4)],
            [[shard(result, of_result, device)] for device in range(4)],
            partitions=4,
        )


def cases() -> Iterator[Case]:
    for t in COMMON:
        yield from collective_cases(t, "replicas", [[0, 1]], "")
    for form in ("replicas", "gspmd", "shardy"):
        if form != "replicas":
            yield from collective_cases(I32, form, [[0, 1]], form)
            yield from sharded_cases(form)
        yield from collective_cases(F32, form, [[0, 1, 2, 3]], f"{form}_four")
        yield from collective_cases(F32, form, [[0, 2], [3, 1]], f"{form}_groups")
    yield from id_cases()
