"""X together with y or votes."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ._cells import some
from ._datasets import declared_classes, is_from_datasets
from ._join import warn_if_reordered
from ._labels import Labels, read_labels
from ._notices import Note, warn
from ._rows import Rows, library_of, read_rows
from ._votes import read_votes


def read_labelled(
    X: Any, y: Any, votes: Any, separator: str | None, classes: Any = None
) -> tuple[Rows, Labels]:
    """Return the rows and their labels. With votes, X may be None."""
    if votes is not None:
        if y is not None:
            raise ValueError("give y or votes, not both")
        return read_votes(votes, None if X is None else read_rows(X), separator, classes)
    if X is None:
        raise ValueError(
            "X is None; only votes, or y with pred_probs, can be fitted without features"
        )
    rows = read_rows(X)
    declared = declared_classes(X, y) if classes is None else classes
    if isinstance(y, str):
        rows, y = _split_off(rows, y)
    labels = read_labels(y, separator, declared)
    if len(labels.values) != len(rows):
        raise ValueError(f"X has {len(rows)} rows, but y has {len(labels.values)}")
    if rows.library == "pandas" and library_of(y) == "pandas":
        warn_if_reordered(rows, "y", y.index)
        if classes is None:  # a fitted model ignores other columns
            _warn_if_among_features(rows.data, y)
    elif library_of(y) == "pandas" and library_of(X) == "numpy" and not is_from_datasets(X):
        rows = replace(rows, index=y.index, library="pandas")
    return rows, labels


def _split_off(rows: Rows, name: str) -> tuple[Rows, pd.Series]:
    """Return the rows without the column that y names, and that column."""
    if not rows.is_frame or name not in rows.names:
        raise ValueError(f"y names the column {name!r}, but X has only {some(rows.names, 12)}")
    return replace(rows, data=rows.data.drop(columns=name)), rows.data[name]


def _warn_if_among_features(X: pd.DataFrame, y: pd.Series | pd.DataFrame) -> None:
    columns = y.items() if isinstance(y, pd.DataFrame) else [(y.name, y)]
    copies = [name for name, column in columns if name in X.columns and X[name].equals(column)]
    if copies:
        text = f"X holds the labels themselves, in {some(copies)}; drop them from X"
        warn([Note("matched", text, warning=True)])
