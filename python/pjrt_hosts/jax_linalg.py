"""Unlocks the decompositions that JAX lowers only to LAPACK and its GPU equivalents."""

import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

from .jax_private import LoweringRule, private, set_rule

# Each feature's primitive in `jax._src.lax.linalg`.
_ON_HOST = {
    "eig": "eig_p",
    "schur": "schur_p",
    "hessenberg": "hessenberg_p",
    "tridiagonal": "tridiagonal_p",
    # Its generic rule does not pivot, and so gives NaN for some regular matrices.
    "tridiagonal_solve": "tridiagonal_solve_p",
}


def unlocks(eigh_custom_call: bool) -> dict[str, Callable[[str], None]]:
    """One unlock for each decomposition."""
    on_host = {**_ON_HOST, "eigh": "eigh_p", "svd": "svd_p"}
    on_device = {"eigh": _unlock_eigh, "svd": _unlock_svd} if eigh_custom_call else {}
    return {
        **{name: functools.partial(_unlock_on_host, which) for name, which in on_host.items()},
        "pivoted QR": _unlock_pivoted_qr,
        "LU of sharded arrays": _unlock_sharded_lu,
        **on_device,
    }


def _unlock_on_host(name: str, platform: str) -> None:
    primitive = getattr(private("lax.linalg"), name)
    set_rule(primitive, _host_rule(primitive), platform)


def _unlock_pivoted_qr(platform: str) -> None:
    # JAX has had it since 0.5.1.
    if importlib.import_module("jax").__version_info__ >= (0, 5, 1):
        _unlock_on_host("geqp3_p", platform)


def _unlock_sharded_lu(platform: str) -> None:
    """JAX's generic rules fail its own checks once a type says how its array is sharded."""
    jax, linalg = importlib.import_module("jax"), private("lax.linalg")
    # Before that, no type does.
    if jax.__version_info__ < (0, 6, 2):
        return
    meshes, array_type = private("mesh"), private("core").ShapedArray
    no_mesh = functools.partial(meshes.use_abstract_mesh, meshes.empty_abstract_mesh)

    def rule(generic: LoweringRule, ctx: Any, *operands: Any, **parameters: Any) -> Any:
        with no_mesh():
            given, made = (
                [array_type(aval.shape, aval.dtype) for aval in avals]
                for avals in (ctx.avals_in, ctx.avals_out)
            )
            return generic(ctx.replace(avals_in=given, avals_out=made), *operands, **parameters)

    for primitive in (linalg.lu_p, linalg.lu_pivots_to_permutation_p):
        set_rule(primitive, functools.partial(rule, _generic_rule(primitive)), platform)


def _generic_rule(primitive: Any) -> Any:
    entry = private("interpreters.mlir")._lowerings[primitive]
    return getattr(entry, "rule", entry)


def _host_rule(primitive: Any) -> LoweringRule:
    """A rule that calls back to the same primitive on JAX's CPU backend."""
    jax, lower_fun = importlib.import_module("jax"), private("interpreters.mlir").lower_fun

    def rule(ctx: Any, *operands: Any, **parameters: Any) -> Any:
        results = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in ctx.avals_out]

        def on_host(*arrays: Any) -> list[Any]:
            computed = primitive.bind(*arrays, **parameters)
            return list(computed) if primitive.multiple_results else [computed]

        call = functools.partial(jax.pure_callback, on_host, results)
        return lower_fun(call, multiple_results=True)(ctx, *operands)

    return rule


def _unlock_eigh(platform: str) -> None:
    mlir, ir = private("interpreters.mlir"), private("lib.mlir").ir
    custom_call, element_type, lower_fun = mlir.custom_call, mlir.dtype_to_ir_type, mlir.lower_fun

    def rule(
        ctx: Any, operand: Any, *, lower: bool, subset_by_index: Sequence[int] | None, **_: Any
    ) -> Any:
        (matrix,), (_vectors, values) = ctx.avals_in, ctx.avals_out
        values_type = ir.RankedTensorType.get(matrix.shape[:-1], element_type(values.dtype))
        # As XLA spells it: the triangle, whether to sort, most sweeps, tolerance.
        results = custom_call(
            "Eigh",
            result_types=[operand.type, values_type],
            operands=[operand],
            backend_config=f"{int(lower)},1,100,1e-6",
            api_version=1,
        ).results
        if subset_by_index is None:
            return results
        whole = ctx.replace(avals_in=[matrix, values.update(shape=matrix.shape[:-1])])
        subset = slice(*subset_by_index)
        return lower_fun(lambda *both: [each[..., subset] for each in both])(whole, *results)

    set_rule(private("lax.linalg").eigh_p, rule, platform)


def _unlock_svd(platform: str) -> None:
    """JAX's generic rule builds on `eigh`, but refuses a request for another algorithm."""
    primitive = private("lax.linalg").svd_p
    generic, on_host = _generic_rule(primitive), _host_rule(primitive)

    def rule(ctx: Any, operand: Any, *, algorithm: Any = None, **parameters: Any) -> Any:
        if algorithm is None or algorithm.name in ("DEFAULT", "POLAR"):
            return generic(ctx, operand, algorithm=None, **parameters)
        return on_host(ctx, operand, algorithm=algorithm, **parameters)

    set_rule(primitive, rule, platform)
