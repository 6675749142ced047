"""We read the text that JAX prints, and jaxlib reads the text that we print."""

import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
from jax import lax
from jax._src.interpreters import mlir
from jaxlib.mlir import ir

CONVERT = Path(__file__).parents[3] / "target/release/examples/convert"

FUNCTIONS = {
    "convolution": lambda x: lax.conv(x[None, None], x[None, None, :2, :2], (2, 1), "SAME"),
    "control_flow": lambda x: lax.fori_loop(0, 3, lambda i, y: lax.cond(i > 1, abs, jnp.sin, y), x),
    "dot": lambda x: jnp.einsum("ab,ac->abc", x, jnp.dot(x, x, precision="highest")),
    "fft": lambda x: jnp.fft.irfft(jnp.fft.rfft(x) * 1j),
    "indexing": lambda x: jnp.pad(x.at[jnp.array([0, 2])].add(1)[jnp.argmax(x, 0), ::2], 1),
    "random": lambda x: x + jax.random.normal(jax.random.key(0), x.shape),
    "sorting": lambda x: (jnp.sort(x), lax.top_k(x, 2), jnp.cumsum(x, 0), jnp.arcsin(x)),
}


def ops(text):
    """The name and result types of each op, as jaxlib parses them."""
    found = []

    def visit(op):
        found.append((op.name, [str(result.type) for result in op.results]))
        return ir.WalkResult.ADVANCE

    ir.Module.parse(text, mlir.make_ir_context()).operation.walk(visit)
    return found


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_program_keeps_its_ops(name, generic):
    lowered = jax.jit(FUNCTIONS[name]).lower(jax.ShapeDtypeStruct((4, 4), jnp.float32))
    module = lowered.compiler_ir().operation
    source = module.get_asm(enable_debug_info=True, print_generic_op_form=generic)
    printed = subprocess.check_output([CONVERT], input=source, text=True)
    assert ops(printed) == ops(source)
