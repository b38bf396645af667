"""Cells that hold an image or its path, and their way to a file."""

import base64
import io
import os
from typing import Any

import pandas as pd

from ._cells import is_missing

# Pillow's modes that PNG holds without loss.
_PNG_MODES = frozenset({"1", "L", "LA", "I;16", "P", "RGB", "RGBA"})

# What the image files that the command reads start with: PNG, JPEG, GIF, BMP and TIFF.
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"BM", b"II*\0", b"MM\0*")


def _is_pillow(cell: Any) -> bool:
    return any(base.__module__ == "PIL.Image" for base in type(cell).__mro__)


def _is_held_file(cell: Any) -> bool:
    """Recognise the form in which Hugging Face datasets stores a file."""
    return isinstance(cell, dict) and cell.keys() == {"bytes", "path"}


def is_image(cell: Any) -> bool:
    """Tell whether a cell can be nothing but an image, as a path can."""
    if not _is_held_file(cell):
        return _is_pillow(cell)
    content = cell["bytes"]
    return content is None or content.startswith(_IMAGE_STARTS) or content[8:12] == b"WEBP"


def image_cells(name: str, column: pd.Series) -> pd.Series:
    """Return each image as a data URL, or as a path that holds where the command runs."""
    return pd.Series([_image_cell(name, cell) for cell in column], dtype="string")


def _image_cell(name: str, cell: Any) -> str | None:
    if _is_held_file(cell):
        cell = cell["bytes"] or cell["path"]
    if _is_pillow(cell):
        file = io.BytesIO()
        lossless = cell if cell.mode in _PNG_MODES else cell.convert("RGB")
        lossless.save(file, "PNG", compress_level=1)  # it is read once, at once
        cell = file.getvalue()
    if isinstance(cell, bytes):
        return "data:image/*;base64," + base64.b64encode(cell).decode()
    if is_missing(cell) or (isinstance(cell, str) and not cell):
        return None
    if not isinstance(cell, str | os.PathLike):
        raise TypeError(
            f"column {name!r} of X holds a {type(cell).__name__}; "
            "give each image as its path, as its file's bytes, or as a PIL image"
        )
    # The command reads a data URL, and refuses any other by name.
    is_url = "://" in str(cell) or str(cell).startswith("data:")
    return str(cell) if is_url else os.path.abspath(cell)
