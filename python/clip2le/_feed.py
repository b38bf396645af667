"""Rows as the inputs of the graph that `export --inputs columns` writes, which encodes them itself.

The command has rules for dates, lists, numbers written as text, and odd spellings of a category.
Those are not repeated here: at the first cell that might need one, the rows are left to the command.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._cells import is_missing, text_of
from ._few_rows import FewRows

Matrix = NDArray[np.float32]

_NUMBERS = (int, float, np.integer, np.floating, np.bool_)


class NeedsCommand(Exception):
    """Only the command knows how to read these rows."""


class Cells:
    """A table's columns by name."""

    def __init__(self, rows: pd.DataFrame | FewRows, needed: set[str]) -> None:
        if isinstance(rows, FewRows):
            names, self._table = rows.names, rows.cells
        else:
            names, self._table = rows.columns.tolist(), rows.iloc
        self._place = {name: j for j, name in enumerate(names)}
        if len(self._place) < len(names) or not needed <= self._place.keys():
            raise NeedsCommand

    def numbers(self, names: Sequence[str]) -> Matrix:
        """Return those columns side by side, with NaN for a missing cell."""
        cells = self._table[:, [self._place[name] for name in names]]
        if isinstance(cells, pd.DataFrame) and all(kind.kind in "fiub" for kind in cells.dtypes):
            return finite(cells.to_numpy(np.float64, na_value=np.nan))
        values = np.asarray(cells, object)
        values = np.where(pd.isna(values), np.nan, values)
        if not all(issubclass(kind, _NUMBERS) for kind in set(map(type, values.flat))):
            raise NeedsCommand
        return finite(values)

    def column(self, name: str) -> NDArray[np.object_]:
        return np.asarray(self._table[:, self._place[name]], object)


def finite(values: NDArray[Any]) -> Matrix:
    with np.errstate(over="ignore"):
        numbers = np.ascontiguousarray(values, np.float32)
    if np.isinf(numbers).any():
        raise NeedsCommand  # which names the cell
    return numbers


def strings(cells: NDArray[np.object_]) -> NDArray[np.object_]:
    """Return a column as an input of strings, with "" for a missing cell."""
    try:
        texts = {cell: _string(cell) for cell in dict.fromkeys(cells)}
    except TypeError:  # cells that are lists
        raise NeedsCommand from None
    return np.array([texts[cell] for cell in cells], object).reshape(-1, 1)


def _string(cell: Any) -> str:
    if is_missing(cell):
        return ""
    if not isinstance(cell, (str, *_NUMBERS)):
        raise NeedsCommand
    if isinstance(cell, float | np.floating) and not cell.is_integer():
        raise NeedsCommand  # its name depends on its column's precision
    return text_of(cell)


def outline(text: str) -> str | float:
    """Return what all spellings of a category share, and some different categories too."""
    try:
        return float(text)
    except ValueError:
        return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).upper().casefold()))
