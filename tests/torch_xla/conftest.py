"""PyTorch/XLA finds the plugin through its wheel, and must never look for a cloud's TPU."""

import os

device = os.environ.get("TEST_PJRT_DEVICE", "REFCPU")
os.environ.update(PJRT_DEVICE=device, TPU_SKIP_MDS_QUERY="1", NO_GCE_CHECK="true")
os.environ.pop("XLA_STABLEHLO_COMPILE", None)
