"""PyTorch/XLA finds the plugin through its wheel, and must never look for a cloud's TPU."""

import os

os.environ.update(PJRT_DEVICE="REFCPU", TPU_SKIP_MDS_QUERY="1", NO_GCE_CHECK="true")
os.environ.pop("XLA_STABLEHLO_COMPILE", None)
