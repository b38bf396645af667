"""y and votes, in whatever form they come, and their way to a file.

Labels travel as one column of numbers for each label. The command then has no spelling to guess
at, and column j of every result is the caller's `classes[j]`.
"""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from ._cells import COLLECTIONS, is_missing, some, text_of
from ._command import Flags
from ._notices import Note, warn
from ._rows import library_of, to_pandas, write_parquet

Form = Literal["classes", "tags", "matrix"]

# The command's limit. It is checked here too, before a matrix that wide is made.
_MOST_LABELS = 10_000

# As for the command, fewer lists that repeat a label, or up to a quarter of all, are slips.
_FEWEST_REPEATING = 5

# The columns that stand beside the labels in a file of votes or of known rows.
_RESERVED_NAMES = ("row", "annotator")


class TooFewClassesError(ValueError):
    """The rows have no class, or only one."""

    def __init__(self, message: str, classes: Any = ()) -> None:
        super().__init__(message)
        self.classes = np.asarray(classes, dtype=object)


@dataclass(frozen=True)
class Labels:
    """The labels of rows, or of ballots."""

    #: The caller's own value for each label.
    classes: NDArray[Any]
    #: A column for each label. NaN is unknown.
    values: NDArray[np.float32]
    form: Form
    #: For ballots: the position in X of each one's row, and perhaps its place among `annotators`.
    row: NDArray[np.intp] | None = None
    annotator: NDArray[np.intp] | None = None
    annotators: NDArray[Any] | None = None

    @property
    def are_votes(self) -> bool:
        return self.row is not None or bool((self.values > 1).any())

    @property
    def are_distributions(self) -> bool:
        return bool(((self.values > 0) & (self.values < 1)).any())

    @property
    def have_one_class(self) -> bool:
        """Whether each labelled row has one 1, and otherwise 0."""
        labelled = self.values[~np.isnan(self.values).all(axis=1)]
        return bool(np.isin(labelled, (0, 1)).all() and (labelled.sum(axis=1) == 1).all())

    def top_share(self, chosen: NDArray[np.intp], weights: Any) -> float:
        """Return the share of labelled rows whose chosen label is one of their commonest."""
        values = np.nan_to_num(self.values)
        of_chosen = values[np.arange(len(values)), chosen]
        return self.mean_over_labelled((of_chosen > 0) & (of_chosen == values.max(axis=1)), weights)

    def mean_over_labelled(self, by_row: Any, weights: Any) -> float:
        labelled = ~np.isnan(self.values).all(axis=1)
        return float(
            np.average(by_row, weights=labelled * np.asarray(1 if weights is None else weights))
        )

    def write(self, folder: Path, names: Sequence[str]) -> Flags:
        """Write the labels under the given names, and return the flags that read them."""
        if self.row is None:
            np.savez(folder / "y.npz", labels=self.values, label_names=np.array(names))
            return {"labels_file": folder / "y.npz"}
        columns: dict[str, Any] = {"row": self.row}
        if self.annotator is not None and self.annotators is not None:
            people = pa.array(self.annotator, mask=self.annotator < 0)
            columns["annotator"] = pa.array(unique_names(self.annotators)).take(people)
        columns |= dict(zip(names, self.values.T, strict=True))
        write_parquet(pa.table(columns), folder / "votes.parquet")
        return {"votes": folder / "votes.parquet", "labels": f"last:{len(names)}"}


def label_names(classes: NDArray[Any], features: Iterable[str]) -> list[str]:
    """Name the labels for the report and the saved model, where none may be a feature's name."""
    return unique_names(classes, taken=[*features, *_RESERVED_NAMES])


def unique_names(values: Iterable[Any], taken: Iterable[str] = ()) -> list[str]:
    """Name each value, with a prime after a name that is in use."""
    # The command finds a column by its name in any letter case.
    elsewhere = {name.lower() for name in taken}
    names: dict[str, None] = {}
    for value in values:
        name = " ".join(text_of(value).split())
        while not name or name in names or name.lower() in elsewhere:
            name += "'"
        names[name] = None
    return list(names)


def read_labels(y: Any, separator: str | None = None, classes: Any = None) -> Labels:
    """Take classes, collections of tags, or a matrix. Given `classes`, use those and no others."""
    y = as_table(y)
    if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected; it is taken as one",
            DataConversionWarning,
            stacklevel=2,
        )
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y[:, 0]
    if getattr(y, "ndim", 1) == 2:
        return read_matrix("y", y, classes)
    if getattr(y, "ndim", 1) != 1:
        raise ValueError(f"y has the shape {y.shape}; give an entry, or a row, for each row of X")
    cells = pd.Series(y)
    if _is_nested_matrix(cells):
        return _read_nested_matrix(cells, classes)
    return read_answers(cells, separator, classes)


def as_table(y: Any) -> Any:
    """Return an array or a pandas object, in which a gap has not turned integers into floats."""
    if library_of(y) == "polars" and len(y.shape) == 1 and y.dtype.is_integer():
        return y.to_pandas(use_pyarrow_extension_array=True)
    y = to_pandas(y)
    if sparse.issparse(y):
        return y.toarray()
    if isinstance(y, list | tuple):
        return pd.Series(y, dtype=object)
    if isinstance(y, pd.Series | pd.DataFrame | pd.api.extensions.ExtensionArray):
        return y
    return np.asarray(y)


def read_answers(cells: pd.Series, separator: str | None, classes: Any) -> Labels:
    """Take cells that each hold one class, or a collection of tags."""
    cells = cells.reset_index(drop=True)
    if separator:
        cells = cells.astype(object).map(lambda cell: _split(cell, separator))
    known = cells.notna().to_numpy()
    has_tags = cells.dtype.kind == "O" and any(isinstance(cell, COLLECTIONS) for cell in cells)
    answers = (cells.explode() if has_tags else cells).dropna()
    codes, found = _factorize(answers)
    if classes is None:
        if has_tags and not separator:
            _check_not_answers(cells[known])
        classes = found
        _check_classes(found, declared=isinstance(cells.dtype, pd.CategoricalDtype))
    else:
        codes = _positions(found, classes)[codes]
    values = np.zeros((len(cells), len(classes)), np.float32)
    rows, seen = answers.index.to_numpy(), codes >= 0
    values[rows[seen], codes[seen]] = 1
    values[~known] = np.nan
    return Labels(classes, values, "tags" if has_tags else "classes")


def _factorize(answers: pd.Series) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return a code for each answer, and the distinct answers, sorted as scikit-learn sorts."""
    codes, distinct = pd.factorize(pd.Series(np.asarray(answers)).infer_objects(), sort=True)
    return codes, np.asarray(distinct)


def _positions(found: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.intp]:
    """Find each value among a model's labels, or give -1. A loaded model has only their names."""
    by_value = {value: j for j, value in enumerate(classes)}
    by_name = {text_of(value): j for j, value in enumerate(classes)}
    places = [by_value.get(value, by_name.get(text_of(value), -1)) for value in found]
    positions = np.array(places, np.intp)
    unseen = [value for value in found[positions < 0] if text_of(value) != "-1"]  # no answer
    if unseen:
        warn([Note("unseen", f"ignored labels that the model has not seen: {some(unseen)}")])
    return positions


def _check_classes(classes: NDArray[Any], declared: bool) -> None:
    if len(classes) == 0:
        raise TooFewClassesError("no row has a label")
    is_measured = classes.dtype.kind == "f" and not all(value.is_integer() for value in classes)
    if is_measured and not declared:
        raise ValueError(
            f"Unknown label type: continuous. The labels include {some(classes, 3)}; "
            'if those are classes, convert them with astype("category")'
        )
    if len(classes) == 1:
        message = f"the labels have only one class, {some(classes)}; at least 2 are needed"
        raise TooFewClassesError(message, classes)
    if len(classes) > _MOST_LABELS:
        raise ValueError(f"the labels have {len(classes)} classes; the limit is {_MOST_LABELS}")
    _warn_of_joined_tags(classes)


def _check_not_answers(cells: pd.Series) -> None:
    """Refuse lists that often name a label twice, as people's answers do, and tags do not."""
    lists = [cell for cell in cells if isinstance(cell, COLLECTIONS) and len(cell) > 1]
    repeating = [cell for cell in lists if len(set(cell)) < len(cell)]
    if len(repeating) >= _FEWEST_REPEATING and 4 * len(repeating) > len(lists):
        raise ValueError(
            f"[{some(repeating[0])}] names a label more than once, as many lists do; if they are "
            "people's answers, try fit(..., votes=list(y)), and if they are tags, give sets"
        )


def _warn_of_joined_tags(classes: NDArray[Any]) -> None:
    texts = {value for value in classes if isinstance(value, str)}
    for separator in ";|,":
        for text in sorted(texts):
            if separator in text and any(part in texts for part in _split(text, separator)):
                advice = f"if it is several tags, try tag_separator={separator!r}"
                warn([Note("labels", f"took {text!r} as one class; {advice}", warning=True)])
                return


def _split(cell: Any, separator: str) -> Any:
    if not isinstance(cell, str):
        return cell
    return [tag.strip() for tag in cell.split(separator) if tag.strip()]


def _is_nested_matrix(cells: pd.Series) -> bool:
    """Tell rows of numbers, all of one length, from lists of tags."""
    if cells.dtype.kind != "O" or cells.empty:
        return False
    if not all(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
        return False
    if len({len(cell) for cell in cells}) != 1 or len(cells.iloc[0]) < 2:
        return False
    return all(isinstance(item, Real | np.bool_) or is_missing(item) for item in cells.iloc[0])


def _read_nested_matrix(cells: pd.Series, classes: Any) -> Labels:
    labels = read_matrix("y", cells.tolist(), classes)
    if classes is None and labels.are_votes:
        text = f"took each list in y as the counts of votes for {len(labels.classes)} labels"
        warn([Note("votes", f"{text}; if the numbers are tags, give sets")])
    return labels


def read_matrix(argument: str, table: Any, classes: Any) -> Labels:
    """Take a column for each label. Given `classes`, find a data frame's columns by name."""
    frame = pd.DataFrame(table)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()]
        raise ValueError(f"{argument} has two columns named {some(repeated)}")
    if classes is None:
        classes = np.asarray(frame.columns)
    elif isinstance(table, pd.DataFrame):
        frame = _in_order(argument, frame, classes)
    if frame.shape[1] != len(classes):
        raise ValueError(f"{argument} has {frame.shape[1]} columns, for {len(classes)} labels")
    try:
        values = frame.to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{argument} has a column for each label, so its cells must be numbers ({error}); "
            "if it holds people's answers, pass it as votes"
        ) from None
    return Labels(classes, np.ascontiguousarray(values), "matrix")


def _in_order(argument: str, frame: pd.DataFrame, classes: NDArray[Any]) -> pd.DataFrame:
    """Return the column of each class, or all the columns if they are merely numbered."""
    named = frame.rename(columns=text_of)
    absent = [value for value in classes if text_of(value) not in named.columns]
    if not absent:
        return named[[text_of(value) for value in classes]]
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return frame
    raise ValueError(f"{argument} has no column for the labels {some(absent)}")
