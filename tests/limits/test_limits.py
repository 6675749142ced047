"""Input at a limit compiles, and input past it is refused by name, within caps on memory and time.

A process that reaches a cap aborts or is killed, which fails the test. The caps are Linux's.
"""

import itertools
import os
import resource
import subprocess

import pytest
from plugins import BUILD, REFERENCE, TIMEOUT_SECONDS

MIB = 1 << 20
SCALAR = "tensor<f32>"


@pytest.fixture
def answer_to(tmp_path):
    def compile_capped(program, partitions=1, mebibytes=512, seconds=10):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

        path = tmp_path / "program"
        path.write_bytes(program if isinstance(program, bytes) else program.encode())
        command = [BUILD / "examples/compile_file", REFERENCE, path, str(partitions)]
        # glibc would reserve 64 MiB of addresses for each thread.
        variables = {**os.environ, "MALLOC_ARENA_MAX": "1", "RUST_BACKTRACE": "0"}
        done = subprocess.run(
            command,
            env=variables,
            preexec_fn=cap,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        path.unlink()
        assert done.returncode == 0, done.stderr
        return done.stdout

    return compile_capped


def as_bytecode(text):
    command = [BUILD / "examples/convert", "--target", "1.0.0"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def function(body, ty=SCALAR, name="main", attributes=""):
    return f"func.func @{name}(%x: {ty} {{{attributes}}}) -> {ty} {{ {body} return %y : {ty} }}\n"


def negation(ty, attributes=""):
    return function(f"%y = stablehlo.negate %x : {ty}", ty, attributes=attributes)


def call(callee, operand="%x", result="%y"):
    return f"{result} = func.call @{callee}({operand}) : ({SCALAR}) -> {SCALAR}\n"


def calls(depth, body):
    """`main` and `depth` functions more, each with `body(name of the next)`."""
    names = ["main", *(f"f{n}" for n in range(depth))]
    chain = [function(body(callee), name=name) for name, callee in itertools.pairwise(names)]
    return "".join(chain) + function(f"%y = stablehlo.sine %x : {SCALAR}", name=names[-1])


def doubling(callee):
    return call(callee, result="%z") + call(callee, operand="%z")


def nested(depth):
    opening = '%y = "stablehlo.case"(%x) ({ '
    closing = " stablehlo.return %y : tensor<i32> }) : (tensor<i32>) -> tensor<i32>"
    body = opening * depth + "%y = stablehlo.negate %x : tensor<i32>" + closing * depth
    return function(body, "tensor<i32>")


def of_rank(rank):
    return negation(f"tensor<2x{'1x' * (rank - 1)}f32>")


def sharded(sharding):
    return negation("tensor<8xf32>", f'mhlo.sharding = "{sharding}"')


def aliases(depth):
    links = "".join(f"!t{n + 1} = tuple<!t{n}, !t{n}>\n" for n in range(depth))
    return f"!t0 = {SCALAR}\n{links}" + function("", f"!t{depth}").replace("%y", "%x")


def constant(mebibytes):
    ty = f"tensor<{mebibytes * MIB}xi8>"
    digits = "0102" * (mebibytes * MIB // 2)
    return function(f'%y = stablehlo.constant dense<"0x{digits}"> : {ty}', ty)


@pytest.mark.parametrize("partitions", [1, 4])
@pytest.mark.parametrize("encode", [str, as_bytecode], ids=["text", "bytecode"])
@pytest.mark.parametrize(
    "program",
    [of_rank(256), nested(90), calls(250, call), negation(f"tensor<{(1 << 61) - 1}xf32>")],
    ids=["rank", "nesting", "calls", "elements"],
)
def test_a_program_near_a_limit_compiles(answer_to, program, encode, partitions):
    assert answer_to(encode(program), partitions).startswith("ok")


PAST_A_LIMIT = {
    "rank": (of_rank(257), "257 dimensions, but the limit is 256"),
    "huge rank": (of_rank(1_000_000), "the limit is 256"),
    "nesting": (nested(100_000), "nested more than 100 deep"),
    "nested types": (negation("tuple<" * 100_000 + ">" * 100_000), "nested more than 100 deep"),
    "calls": (calls(10_000, call), "nested more than 256 deep"),
    "recursion": (function(call("main")), "@main is recursive"),
    "inlining": (calls(60, doubling), "more than 4194304 ops to partition"),
    "aliases": (aliases(60), "aliases make the text over 1000 times longer"),
    "elements": (negation(f"tensor<{1 << 61}xf32>"), "too large to address"),
    "overflow": (negation(f"tensor<{1 << 32}x{1 << 32}x0xi8>"), "too large to address"),
    "devices": (sharded(f"{{devices=[{MIB + 1}]<=[{MIB + 1}]}}"), "from 1 to 1048576"),
    "shardings": (
        sharded("{" + ", ".join([f"{{devices=[{MIB}]<=[{MIB}]}}"] * 1000) + "}"),
        "devices times its dimensions",
    ),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_program_past_a_limit_is_refused(answer_to, case):
    program, cause = PAST_A_LIMIT[case]
    assert cause in answer_to(program, partitions=4)


def test_too_many_ops_are_refused(answer_to):
    program = function('"a.b"() : () -> ()\n' * (1 << 22)).replace("%y", "%x")
    assert "more than 4194304 ops" in answer_to(program, mebibytes=4096, seconds=60)


def test_calls_that_double_are_not_inlined_on_one_device(answer_to):
    assert answer_to(calls(60, doubling)).startswith("ok")


def test_a_resource_is_decoded_once_however_often_it_is_used(answer_to):
    ty = f"tensor<{MIB}xi8>"
    uses = "".join(f"%c{n} = stablehlo.constant dense_resource<w> : {ty}\n" for n in range(2000))
    blob = f'{{-# dialect_resources: {{builtin: {{w: "0x01000000{"0102" * (MIB // 2)}"}}}} #-}}'
    assert answer_to(function(uses, ty).replace("%y", "%c7") + blob).startswith("ok")


@pytest.mark.parametrize("encode", [str.encode, as_bytecode], ids=["text", "bytecode"])
def test_a_constant_that_does_not_fit_is_an_error_at_whichever_copy(answer_to, encode):
    program = encode(constant(96))
    # The host holds two copies before the plugin sees it.
    least = 2 * len(program) // MIB + 112
    answers = [answer_to(program, mebibytes=cap) for cap in range(least, least + 500, 48)]
    assert "RESOURCE_EXHAUSTED" in answers[0] and answers[-1].startswith("ok")
    assert all(answer.startswith("ok") or "RESOURCE_EXHAUSTED" in answer for answer in answers)
