"""Unlocks the decompositions that JAX lowers only to LAPACK and its GPU equivalents."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from . import jax_linalg_calls
from .jax_private import LoweringRule, generic_rule, host_rule, private, set_rule

# Each feature's primitive in `jax._src.lax.linalg`.
_ON_HOST = {
    "eig": "eig_p",
    "schur": "schur_p",
    "hessenberg": "hessenberg_p",
    "tridiagonal": "tridiagonal_p",
    # Its generic rule does not pivot, and so gives NaN for some regular matrices.
    "tridiagonal_solve": "tridiagonal_solve_p",
}


def unlocks(eigh_custom_call: bool, linear_algebra_calls: bool) -> dict[str, Callable[[str], None]]:
    """One unlock for each decomposition."""
    on_host = {**_ON_HOST, "eigh": "eigh_p", "svd": "svd_p"}
    with_eigh = {"eigh": jax_linalg_calls.unlock_eigh, "svd": _unlock_svd}
    return {
        **{name: functools.partial(_unlock_on_host, which) for name, which in on_host.items()},
        "pivoted QR": _unlock_pivoted_qr,
        "LU": functools.partial(_unlock_on_shards, "lu_p"),
        "pivots": functools.partial(_unlock_on_shards, "lu_pivots_to_permutation_p"),
        "spsolve": _unlock_spsolve,
        **(with_eigh if eigh_custom_call else {}),
        **(jax_linalg_calls.unlocks() if linear_algebra_calls else {}),
    }


class _RulesWithSpsolve(dict[Any, Any]):
    """A platform's rules, and the CPU's for `spsolve`, whose module is too slow to import early."""

    def __contains__(self, primitive: object) -> bool:
        return super().__contains__(primitive) or getattr(primitive, "name", None) == "spsolve"

    def get(self, primitive: Any, default: Any = None) -> Any:
        return self[primitive] if primitive in self else default  # noqa: SIM401

    def __missing__(self, primitive: Any) -> Any:
        if primitive not in self:
            raise KeyError(primitive)
        return private("interpreters.mlir")._platform_specific_lowerings["cpu"][primitive]


def _unlock_spsolve(platform: str) -> None:
    rules = private("interpreters.mlir")._platform_specific_lowerings
    rules[platform] = _RulesWithSpsolve(rules[platform])


def _unlock_on_host(name: str, platform: str) -> None:
    primitive = getattr(private("lax.linalg"), name)
    set_rule(primitive, host_rule(primitive), platform)


def _unlock_pivoted_qr(platform: str) -> None:
    # JAX has had it since 0.5.1.
    if importlib.import_module("jax").__version_info__ >= (0, 5, 1):
        _unlock_on_host("geqp3_p", platform)


def _unlock_on_shards(name: str, platform: str) -> None:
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

    primitive = getattr(linalg, name)
    set_rule(primitive, functools.partial(rule, generic_rule(primitive)), platform)


def _unlock_svd(platform: str) -> None:
    """JAX's generic rule builds on `eigh`, but refuses a request for another algorithm."""
    primitive = private("lax.linalg").svd_p
    generic, on_host = generic_rule(primitive), host_rule(primitive)

    def rule(ctx: Any, operand: Any, *, algorithm: Any = None, **parameters: Any) -> Any:
        if algorithm is None or algorithm.name in ("DEFAULT", "POLAR"):
            return generic(ctx, operand, algorithm=None, **parameters)
        return on_host(ctx, operand, algorithm=algorithm, **parameters)

    set_rule(primitive, rule, platform)
