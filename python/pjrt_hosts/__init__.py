"""Registers a PJRT plugin with JAX and PyTorch/XLA.

Each plugin's wheel carries its own copy of this package, and each copy changes the hosts for its
own platform alone. Importing it imports neither host.
"""

from .plugin import Plugin, UnlockWarning

__all__ = ["Plugin", "UnlockWarning"]
