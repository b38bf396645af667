"""The labels that the caller lists beside those of the rows, and what they mean."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ._cells import is_missing, text_of
from ._command import Flags
from ._inputs import read_labelled
from ._labels import Labels, TooFewClassesError
from ._rows import Rows, read_rows, to_pandas, write_parquet

#: The description of each label, which may be empty.
Descriptions = dict[Any, str]


def read_descriptions(label_names: Any) -> Descriptions:
    """Take labels, a mapping from labels to descriptions, or a table as the command takes it."""
    given = to_pandas(label_names)
    if isinstance(given, pd.DataFrame) and "label" in given.columns:
        given = dict(zip(given["label"], given.get("description", [""] * len(given)), strict=True))
    elif isinstance(given, pd.Series) and not pd.api.types.is_integer_dtype(given.index):
        given = given.to_dict()
    if isinstance(given, Mapping):
        return {label: "" if is_missing(text) else str(text) for label, text in given.items()}
    if isinstance(given, str | pd.DataFrame) or not isinstance(given, Iterable):
        raise TypeError(
            "label_names must be a list of labels, a dict from labels to descriptions, "
            "or a data frame with the columns 'label' and perhaps 'description'"
        )
    return dict.fromkeys(given, "")


def read_with_listed(
    X: Any, y: Any, votes: Any, separator: str | None, listed: Descriptions
) -> tuple[Rows, Labels]:
    """Return the rows and their labels, among which are the listed ones. No row needs a label."""
    if y is None and votes is None and X is not None:
        y = [None] * len(read_rows(X))
    try:
        rows, labels = read_labelled(X, y, votes, separator)
    except TooFewClassesError as few:
        return read_labelled(X, y, votes, separator, _union(few.classes, listed, sort=True))
    classes = _union(labels.classes, listed, sort=labels.form != "matrix")
    values = np.zeros((len(labels.values), len(classes)), np.float32)
    values[np.isnan(labels.values).all(axis=1)] = np.nan
    values[:, pd.Index(classes).get_indexer(pd.Index(labels.classes))] = labels.values
    return rows, replace(labels, classes=classes, values=values)


def _union(classes: NDArray[Any], listed: Descriptions, sort: bool) -> NDArray[Any]:
    """Add the listed labels that classes lacks. The label 1 and the label "1" are one."""
    known = {text_of(value) for value in classes}
    added = [label for label in listed if text_of(label) not in known]
    if not added:
        return classes
    _, union = pd.factorize(pd.Series([*classes, *added]), sort=sort)
    return np.asarray(union)


def write_descriptions(
    folder: Path, listed: Descriptions, classes: NDArray[Any], names: Sequence[str]
) -> Flags:
    """Write each class's description under its name, and return the flag that reads them."""
    by_text = {text_of(label): text for label, text in listed.items()}
    descriptions = [by_text.get(text_of(value), "") for value in classes]
    path = folder / "label_names.parquet"
    write_parquet(pa.table({"label": list(names), "description": descriptions}), path)
    return {"label_names": path}
