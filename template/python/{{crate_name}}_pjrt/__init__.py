"""Registers the plugin with JAX and PyTorch/XLA. The build adds the library and `_hosts`."""

from ._hosts import Plugin

plugin = Plugin("{{crate_name}}")
initialize = plugin.register_with_jax
