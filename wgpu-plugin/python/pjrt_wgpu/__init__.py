"""The GPU plugin, as JAX's platform `wgpu` and PyTorch/XLA's device `WGPU`."""

from ._hosts import Plugin

plugin = Plugin("wgpu", linear_algebra_calls=True)
initialize = plugin.register_with_jax
