"""Hugging Face's `datasets.Dataset` and its columns, as pandas objects.

The library is never imported: whoever has such an object has loaded it.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def _is(value: Any, kind: str) -> bool:
    return any(
        base.__name__ == kind and base.__module__.startswith("datasets.")
        for base in type(value).__mro__
    )


def is_from_datasets(value: Any) -> bool:
    return any(_is(value, kind) for kind in ("Dataset", "DatasetDict", "Column"))


def from_datasets(value: Any) -> pd.DataFrame | pd.Series:
    """Convert a data set or a column. A ClassLabel gives its names, and its -1 is missing."""
    if _is(value, "DatasetDict"):
        raise TypeError(f"this data set has the splits {list(value)}; give one of them")
    if _is(value, "Dataset"):
        # Struct members get dotted names, as in a file. Images stay bytes, and are not decoded.
        flat = value.flatten()
        frame = flat.with_format("arrow")[:].to_pandas()
        return pd.DataFrame({name: _named(frame[name], flat.features[name]) for name in frame})
    if _is(value.source, "Dataset"):
        column = value.source.select_columns([value.column_name]).with_format("arrow")[:]
        return _named(column.to_pandas()[value.column_name], value.features)
    cells = np.fromiter(value, object, len(value))
    return _named(pd.Series(cells, name=value.column_name).infer_objects(), value.features)


def _names_in(feature: Any) -> list[str] | None:
    """Return the names of a ClassLabel, or of a list of them."""
    names: list[str] | None = getattr(getattr(feature, "feature", feature), "names", None)
    return names


def _named(column: pd.Series, feature: Any) -> pd.Series:
    names = _names_in(feature)
    if names is None:
        return column
    by_number = dict(enumerate(names))
    if _is(feature, "ClassLabel"):
        return column.map(by_number).astype(pd.CategoricalDtype(list(dict.fromkeys(names))))
    return column.map(lambda cell: [by_number[k] for k in cell if k >= 0], na_action="ignore")


def class_column(X: Any) -> str | None:
    """Name the column of labels that a data set declares: its only ClassLabel."""
    if not _is(X, "Dataset"):
        return None
    found = [name for name, feature in X.features.items() if _names_in(feature) is not None]
    return found[0] if len(found) == 1 else None


def declared_classes(X: Any, y: Any) -> NDArray[Any] | None:
    """Return the names of y's ClassLabel, in the order of their numbers, if it has one."""
    names = None
    if _is(y, "Column"):
        names = _names_in(y.features)
    elif _is(X, "Dataset") and isinstance(y, str):
        names = _names_in(X.features.get(y))
    return None if names is None else np.array(list(dict.fromkeys(names)), dtype=object)
