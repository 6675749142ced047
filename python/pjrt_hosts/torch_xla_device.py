"""A plugin as PyTorch/XLA's `DevicePlugin`."""

import os
from collections.abc import Mapping
from pathlib import Path

from torch_xla.experimental.plugins import DevicePlugin


class SdkDevicePlugin(DevicePlugin):
    """One process drives all of the plugin's devices."""

    def __init__(self, name: str, library: Path, options: Mapping[str, object]) -> None:
        super().__init__()
        self._name, self._library, self._options = name, library, options

    def library_path(self) -> str:
        # The default is HLO, which the SDK does not read. The switch is global, so it is thrown
        # only when this is the device in use.
        if os.environ.get("PJRT_DEVICE", "").upper() == self._name.upper():
            os.environ["XLA_STABLEHLO_COMPILE"] = "1"
        return str(self._library)

    def client_create_options(self) -> dict[str, object]:
        return dict(self._options)

    def configure_single_process(self) -> None:
        """There is nothing to configure."""
