"""Loads the reference plugin into this process's JAX, as `refcpu`, beside the built-in `cpu`."""

import os

from plugins import REFERENCE

os.environ["PJRT_NAMES_AND_LIBRARY_PATHS"] = f"refcpu:{REFERENCE}"
os.environ["JAX_PLATFORMS"] = "refcpu,cpu"
