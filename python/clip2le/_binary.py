"""Where the command is, and the environment that it runs in."""

import os
import sys
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

# The shared library of the onnxruntime package on Linux, macOS and Windows.
_LIBRARY_PATTERNS = ("libonnxruntime.so*", "libonnxruntime.*dylib", "onnxruntime.dll")


def path() -> str:
    """Return the command that CLIP2LE_BINARY names, or else the package's own."""
    name = "clip2le.exe" if sys.platform == "win32" else "clip2le"
    found = Path(os.environ.get("CLIP2LE_BINARY") or Path(__file__).parent / "bin" / name)
    if not found.is_file():
        raise FileNotFoundError(
            f"the clip2le command is not at {found}; install the package with pip, "
            "or set CLIP2LE_BINARY to the file that `make build` writes"
        )
    return str(found)


def environment() -> dict[str, str]:
    """Return the command's environment, which shows it the libraries that pip has installed.

    The command chooses among them, since only it knows the provider from flags and config files.
    """
    variables = dict(os.environ)
    variables.setdefault("CLIP2LE_ORT_OFFERED", os.pathsep.join(_runtime_libraries()))
    if folders := _nvidia_folders():
        search_path = "PATH" if sys.platform == "win32" else "LD_LIBRARY_PATH"
        own = [variables[search_path]] if variables.get(search_path) else []
        variables[search_path] = os.pathsep.join(own + folders)
    return variables


def _runtime_libraries() -> list[str]:
    """Return the libraries of the package onnxruntime, that of onnxruntime-gpu first.

    Both install into one folder, so only the GPU build's list of files tells which is its own.
    """
    found: list[Path] = []
    with suppress(metadata.PackageNotFoundError):
        found += [Path(file.locate()) for file in metadata.files("onnxruntime-gpu") or []]
    package = find_spec("onnxruntime")
    if package is not None and package.origin is not None:
        found += (Path(package.origin).parent / "capi").glob("*")
    return [str(file) for file in found if any(map(file.match, _LIBRARY_PATTERNS))]


def _nvidia_folders() -> list[str]:
    """Return the folders in which NVIDIA's wheels keep CUDA and cuDNN."""
    package = find_spec("nvidia")
    roots = (package and package.submodule_search_locations) or []
    patterns = ("*/bin", "*/bin/x86_64") if sys.platform == "win32" else ("*/lib",)
    return [
        str(folder) for root in roots for p in patterns for folder in sorted(Path(root).glob(p))
    ]
