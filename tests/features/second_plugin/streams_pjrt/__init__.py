from ._hosts import Plugin

plugin = Plugin("streams", priority=-1, options={"devices": 5})
initialize = plugin.register_with_jax
