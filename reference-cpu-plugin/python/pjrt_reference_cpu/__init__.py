"""The reference PJRT plugin, as JAX's platform `refcpu` and PyTorch/XLA's device `REFCPU`."""

from ._hosts import Plugin

# Below JAX's CPU backend, so that installing this changes nobody's default.
plugin = Plugin("refcpu", priority=-1, linear_algebra_calls=True)
initialize = plugin.register_with_jax
