"""X together with y or votes."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ._cells import some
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
    labels = read_labels(y, separator, classes)
    if len(labels.values) != len(rows):
        raise ValueError(f"X has {len(rows)} rows, but y has {len(labels.values)}")
    if rows.library == "pandas" and library_of(y) == "pandas":
        warn_if_reordered(rows, "y", y.index)
        if classes is None:  # a fitted model ignores other columns
            _warn_if_among_features(rows.data, y)
    elif library_of(y) == "pandas" and rows.library == "numpy":
        rows = replace(rows, index=y.index, library="pandas")
    return rows, labels


def _warn_if_among_features(X: pd.DataFrame, y: pd.Series | pd.DataFrame) -> None:
    columns = y.items() if isinstance(y, pd.DataFrame) else [(y.name, y)]
    copies = [name for name, column in columns if name in X.columns and X[name].equals(column)]
    if copies:
        text = f"X holds the labels themselves, in {some(copies)}; drop them from X"
        warn([Note("matched", text, warning=True)])
