"""Which row of X a label or a ballot is for."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._cells import some
from ._headers import columns_for
from ._notices import Note, warn
from ._rows import Rows


def find_key(votes: pd.DataFrame, rows: Rows | None, keys: list[Any]) -> Any:
    """Find the column that says which row a ballot is for. `keys` are those named like one."""
    if rows is not None and rows.index.name in votes.columns:
        return rows.index.name
    if keys:
        # Beside a key that repeats, one that never does is the ballots' own id.
        return next((key for key in keys if votes[key].duplicated().any()), keys[0])
    if votes.shape[1] == 1:
        return votes.columns[0]
    raise ValueError(
        "nothing says which row each of the votes is for; "
        "it needs a column 'id', 'task' or 'row', or one named as the index of X"
    )


class Ids(NamedTuple):
    """What the rows are known by."""

    values: pd.Index
    #: Their place, for messages.
    where: str
    #: The column of X that holds them, if one does.
    column: Any = None


def ids_for(rows: Rows, keys: pd.Series) -> Ids:
    """Return what the keys refer to: a column of X, its row numbers, or its index."""
    column = _id_column(rows, keys)
    if column is not None:
        return Ids(pd.Index(rows.data[column]), f"column {column!r} of X", column)
    if keys.name == "row" and rows.index.name != "row":
        return Ids(pd.RangeIndex(len(rows)), "the row numbers of X")
    return Ids(rows.index, "the index of X")


def join(rows: Rows, keys: pd.Series) -> tuple[Rows, NDArray[np.intp]]:
    """Return the rows without their column of ids, and each key's position among them, or -1."""
    ids, where, column = ids_for(rows, keys)
    if column is not None:
        rows = replace(rows, data=rows.data.drop(columns=column))
    if ids.has_duplicates:
        raise ValueError(
            f"votes cannot be joined to {where}: it repeats {some(ids[ids.duplicated()])}"
        )
    position = ids.get_indexer(keys)
    strays = keys[position < 0]
    if strays.empty:
        return rows, position
    if len(strays) == len(keys):
        raise ValueError(
            f"no {keys.name!r} of the votes, such as {some(keys.head(1))}, "
            f"is in {where}, which starts with {some(ids[:1])}"
        )
    text = f"left out {len(strays)} votes whose {keys.name!r} is not in {where}"
    warn([Note("votes", f"{text}: {some(strays.unique())}", warning=True)])
    return rows, position


def _id_column(rows: Rows, keys: pd.Series) -> Any:
    """Find the column of X that has the keys' name, or else a usual name and the keys' values."""
    if not rows.is_frame:
        return None
    if keys.name in rows.data.columns:
        return keys.name
    if keys.name in (None, "row", rows.index.name):
        return None
    in_index = keys.isin(rows.index).sum()
    for column in columns_for(rows.data, "id"):
        ids = rows.data[column]
        if ids.is_unique and keys.isin(ids).sum() >= in_index:
            return column
    return None


def warn_if_reordered(rows: Rows, argument: str, index: pd.Index) -> None:
    """Warn of a table that is matched to the rows by position, if its index says otherwise."""
    if not rows.index.equals(index) and rows.index.isin(index).all():
        text = (
            f"matched {argument} to X by position, although their indexes are in different orders"
        )
        warn([Note("matched", f"{text}; try {argument}.loc[X.index]", warning=True)])
