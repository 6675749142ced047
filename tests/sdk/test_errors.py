"""Each failure is a Python exception that names its cause, and the next computation works."""

import pytest
from plugins import STREAM_ORDERED, SYNCHRONOUS, TAMPERING, run_script

THEN_IT_WORKS = """
        assert jax.jit(lambda x: x * 3)(np.float32(2)).item() == 6
"""


def test_an_unimplemented_op_is_named_with_its_source_line(tmp_path):
    (tmp_path / "model.py").write_text(
        "def forward(outfeed, x):\n    y = x + 1\n    return outfeed.bind(y)\n"
    )
    run_script(
        """
        import model
        from jax._src.lib.mlir.dialects import hlo
        from jax.extend.core import Primitive
        from jax.interpreters import mlir

        def lower(context, x):
            hlo.outfeed([x], hlo.create_token())
            return [x]

        outfeed = Primitive("outfeed")
        outfeed.def_abstract_eval(lambda x: x)
        mlir.register_lowering(outfeed, lower)
        with pytest.raises(Exception, match=r"UNIMPLEMENTED.*stablehlo.outfeed.*model.py:3"):
            jax.jit(lambda x: model.forward(outfeed, x))(1.0)
        """
        + THEN_IT_WORKS,
        PYTHONPATH=str(tmp_path),
    )


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        ("truncate", "INVALID_ARGUMENT.*truncated"),
        ("hlo", "UNIMPLEMENTED.*HLO proto.*XLA_STABLEHLO_COMPILE=1"),
    ],
)
def test_a_program_that_cannot_be_read_is_refused(tamper, message):
    source = f"""
        with pytest.raises(Exception, match={message!r}):
            jax.jit(lambda x: x + 1)(1.0)
    """
    run_script(source + THEN_IT_WORKS, TAMPERING, TEST_TAMPER=tamper)


@pytest.mark.parametrize(
    ("library", "method"),
    [
        (SYNCHRONOUS, "compile"),
        (SYNCHRONOUS, "launch"),
        (STREAM_ORDERED, "upload"),
        (STREAM_ORDERED, "download"),
    ],
    ids=lambda value: getattr(value, "stem", value),
)
def test_a_panic_in_vendor_code_is_named_with_its_place(library, method):
    source = f"""
        with pytest.raises(Exception, match=r"INTERNAL.*panicked: planted in {method} .at .*rs:"):
            np.asarray(jax.jit(lambda x: x + 1)(np.ones(3)))
    """
    run_script(source + THEN_IT_WORKS, library, TEST_FAULT=f"{method}:panic")


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("REFCPU_DEVICE_COUNT", "x", 'an integer, not "x"'),
        ("REFCPU_THREADS", "0", "1 to 4096, not 0"),
    ],
)
def test_a_wrong_count_is_explained(variable, value, message):
    source = f"""
        with pytest.raises(RuntimeError, match='{variable} must be {message}'):
            jax.devices("cpu_plugin")
    """
    run_script(source, **{variable: value})
