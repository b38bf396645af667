"""X, in whatever form it comes, and its way to a file."""

import os
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse
from sklearn.utils import check_array

from ._cells import COLLECTIONS, is_missing, some, text_of
from ._command import Flags
from ._datasets import from_datasets, is_from_datasets
from ._images import image_cells, is_image

#: One column or several, by name or by position.
Columns = str | int | Sequence[str | int] | None

Library = Literal["numpy", "pandas", "polars"]


def library_of(value: object) -> Library:
    """Tell which kind of table the caller expects back."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return "pandas"
    return "polars" if type(value).__module__.startswith("polars.") else "numpy"


def to_pandas(value: Any) -> Any:
    """Convert what can convert itself, such as a polars or Arrow table or column."""
    if is_from_datasets(value):
        return from_datasets(value)
    if library_of(value) != "pandas" and hasattr(type(value), "to_pandas"):
        return value.to_pandas()
    return value


@dataclass(frozen=True)
class Rows:
    """The caller's rows."""

    #: A data frame, an array of floats, or a CSR matrix.
    data: Any
    index: pd.Index
    library: Library
    #: Whether the columns have names of their own. If not, they are x0, x1 and so on.
    named: bool
    #: Whether X was a bare sequence of strings or images.
    bare: bool = False

    def __len__(self) -> int:
        return len(self.index)

    @property
    def is_frame(self) -> bool:
        return isinstance(self.data, pd.DataFrame)

    @property
    def is_dense_table(self) -> bool:
        return self.data.ndim == 2 and not sparse.issparse(self.data)

    @property
    def width(self) -> int:
        return int(np.prod(self.data.shape[1:]))

    @property
    def names(self) -> list[str]:
        return list(self.data.columns) if self.is_frame else positional_names(self.width)

    def select(self, argument: str, columns: Columns) -> list[str]:
        """Return the names of the columns that an argument such as `text` gives."""
        if columns is None:
            return []
        wanted = [columns] if isinstance(columns, str | int | np.integer) else list(columns)
        names = self.names
        if any(isinstance(column, bool | np.bool_) for column in wanted):
            raise ValueError(f"{argument} takes columns' names or positions, not True or False")
        found = []
        for column in wanted:
            if column in names:
                found.append(str(column))
            elif isinstance(column, int | np.integer) and -len(names) <= column < len(names):
                found.append(names[column])
            elif self.bare:
                found.append(names[0])
            else:
                raise ValueError(f"{argument} names {column!r}, but X has only {some(names, 12)}")
        return found

    def with_names(self, names: Sequence[str]) -> "Rows":
        """Name the columns by position."""
        data = self.data.toarray() if sparse.issparse(self.data) else self.data
        return replace(self, data=pd.DataFrame(data).set_axis(names, axis=1), named=True)

    def declared_categorical(self) -> list[str]:
        if not self.is_frame:
            return []
        kinds = self.data.dtypes.items()
        return [name for name, kind in kinds if isinstance(kind, pd.CategoricalDtype)]

    def held_images(self) -> list[str]:
        """Name the columns whose cells are images themselves."""
        if not self.is_frame:
            return []
        objects = [name for name, kind in self.data.dtypes.items() if kind == np.dtype(object)]
        return [name for name in objects if is_image(_first_filled(self.data[name]))]

    def write(self, folder: Path, images: Container[str] = ()) -> tuple[Path, Flags]:
        """Write the rows in a format that keeps their types. Return the file and its flags."""
        if sparse.issparse(self.data):
            sparse.save_npz(folder / "X.npz", self.data, compressed=False)
            return folder / "X.npz", {}
        if not self.is_frame:
            np.save(folder / "X.npy", self.data)
            return folder / "X.npy", {}
        if self.width == 0:  # a file needs a column to have rows
            write_parquet(pa.table({"row": np.arange(len(self))}), folder / "X.parquet")
            return folder / "X.parquet", {"id": "row"}
        columns = {
            name: image_cells(name, column) if name in images else _portable(name, column)
            for name, column in self.data.items()
        }
        frame = pd.DataFrame(columns, copy=False)
        write_parquet(pa.Table.from_pandas(frame, preserve_index=False), folder / "X.parquet")
        return folder / "X.parquet", {}


def write_parquet(table: pa.Table, path: Path) -> None:
    """Write a file that is read once, at once, so that packing it would only cost time."""
    words = [f.name for f in table.schema if pa.types.is_dictionary(f.type)]
    pq.write_table(table, path, compression="none", use_dictionary=words, write_statistics=False)


def read_rows(X: Any) -> Rows:
    """Take a data frame, an array, a sparse matrix, or a sequence of texts, paths or images."""
    library = library_of(X)
    X = to_pandas(X)
    if sparse.issparse(X):
        matrix = check_array(X, accept_sparse="csr", dtype=np.float32, ensure_all_finite=False)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return Rows(matrix, pd.RangeIndex(matrix.shape[0]), library, named=False)
    if isinstance(X, pd.DataFrame):
        return _frame_rows(X, library)
    if _is_bare_content(X):
        # np.array would take an image for its pixels.
        column = X
        if not isinstance(X, pd.Series):
            column = pd.Series(np.fromiter(X, object, len(X)), dtype=object)
        name = column.name if isinstance(column.name, str) and column.name else "x0"
        return Rows(column.to_frame(name), column.index, library, named=False, bare=True)
    if isinstance(X, dict):
        is_one_row = not any(isinstance(value, (*COLLECTIONS, pd.Series)) for value in X.values())
        return _frame_rows(pd.DataFrame([X] if is_one_row else X), library)
    if isinstance(X, list) and X and isinstance(X[0], dict):
        return _frame_rows(pd.DataFrame(X), library)
    array = np.asarray(X)
    if array.ndim == 2 and array.dtype.kind in "OUS":
        return _frame_rows(pd.DataFrame(np.asarray(X, dtype=object)).infer_objects(), library)
    if array.ndim < 2:
        raise ValueError(
            "X must have rows and columns. Reshape your data: one row is X.iloc[[i]] or "
            "X.reshape(1, -1), and one column is X.to_frame() or X.reshape(-1, 1)"
        )
    # Only float32 stays so: it would merge the codes of categories above 16,777,216.
    floats = [np.float64, np.float32]
    array = check_array(array, dtype=floats, ensure_all_finite=False, allow_nd=True)
    return Rows(array, pd.RangeIndex(len(array)), library, named=False)


def rows_without_features(index: pd.Index, library: Library) -> Rows:
    return Rows(pd.DataFrame(index=index), index, library, named=True)


def _frame_rows(frame: pd.DataFrame, library: Library) -> Rows:
    if len(frame) == 0:
        raise ValueError("X has no rows")
    names = frame.columns.tolist()
    named = not names or names != list(range(len(names)))
    if not named:
        frame = frame.set_axis(positional_names(len(names)), axis=1)
    elif not all(isinstance(name, str) for name in names):
        frame = frame.set_axis([str(name) for name in names], axis=1)
    if frame.columns.has_duplicates:
        raise ValueError(
            f"X has two columns named {some(frame.columns[frame.columns.duplicated()])}"
        )
    return Rows(frame, frame.index, library, named)


def positional_names(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


def _first_filled(cells: Any) -> Any:
    return next((cell for cell in cells if not is_missing(cell)), None)


def _is_bare_content(X: Any) -> bool:
    if not isinstance(X, list | tuple | pd.Series | np.ndarray) or getattr(X, "ndim", 1) != 1:
        return False
    first = _first_filled(X)
    if first is None:
        return len(X) > 0
    return isinstance(first, str | os.PathLike) or is_image(first)


def _portable(name: Hashable, column: pd.Series) -> pd.Series:
    """Return a column in a type that Parquet has, and that means the same in every table."""
    column = column.reset_index(drop=True)
    kind = column.dtype
    if isinstance(kind, pd.CategoricalDtype):
        return column.astype(object).map(text_of, na_action="ignore").astype("category")
    if isinstance(kind, pd.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(kind, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if kind.kind == "m":
        return column.dt.total_seconds()
    if kind.kind == "c":
        raise ValueError(f"Complex data not supported, and column {name!r} of X is complex")
    if kind != np.dtype(object) and not isinstance(kind, pd.IntervalDtype):
        return column
    try:
        inferred = pa.array(column.astype(object), from_pandas=True).type
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        inferred = None
    if inferred is not None and not pa.types.is_struct(inferred):
        return column
    # As bytes the cells have no declared type, and are read as those of a CSV file are.
    texts = [_cell_text(name, cell) for cell in column]
    return pd.Series([None if text is None else text.encode() for text in texts], dtype=object)


def _cell_text(name: Hashable, cell: Any) -> str | None:
    """Write a cell of a column of mixed types."""
    if is_missing(cell):
        return None
    if isinstance(cell, COLLECTIONS):
        return str([text_of(item) for item in cell])
    if not isinstance(cell, str | Real | Decimal | np.bool_ | date | os.PathLike | pd.Interval):
        raise TypeError(
            f"column {name!r} of X holds a {type(cell).__name__}, but each cell of the "
            "argument must be a string, a number, a date or a list"
        )
    return text_of(cell)
