"""The GPU plugin, as JAX's platform `wgpu` and PyTorch/XLA's device `WGPU`."""

from ._hosts import Plugin

plugin = Plugin("wgpu", eigh_custom_call=True)
initialize = plugin.register_with_jax
