"""Finds the NVRTC that pip has installed, whether for warpbits or for PyTorch."""

import importlib.util
from pathlib import Path

from . import _core

# For each top-level package, the folders in it that may hold the library.
_FOLDERS = {
    "nvidia": ["cu13/lib", "cuda_nvrtc/lib", "cu13/bin/x86_64", "cuda_nvrtc/bin"],
    "torch": ["lib"],
}


def register_pip_packages() -> None:
    """Adds their folders to the search. It imports no package and loads no library."""
    for package, folders in _FOLDERS.items():
        spec = importlib.util.find_spec(package)
        for root in (spec and spec.submodule_search_locations) or ():
            for folder in filter(Path.is_dir, (Path(root, name) for name in folders)):
                _core.add_nvrtc_folder(folder)
