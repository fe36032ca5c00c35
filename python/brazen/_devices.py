"""Opening GPUs."""

import os
import sys

from brazen import _core


def offer_package_folders() -> None:
    """Let the runtime find NVIDIA's wheels. The working folder is no place to load them from."""
    for folder in sys.path:
        if os.path.basename(folder) in ("site-packages", "dist-packages"):
            _core._add_package_folder(os.fsencode(os.path.abspath(folder)))


def device_name(device: str = "cuda") -> str:
    """Open the device and give its model. Raises a DeviceError that says what is missing."""
    return _core._device_name(device)
