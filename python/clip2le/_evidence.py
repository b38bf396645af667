"""What the caller knows of the rows beyond their labels, and its way to the command."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ._cells import COLLECTIONS, is_missing, some, text_of
from ._command import Flags
from ._estimator import Fitting
from ._headers import columns_for
from ._join import ids_for, warn_if_reordered
from ._labels import read_matrix, unique_names
from ._rows import Rows, library_of, read_rows, to_pandas, write_parquet


def evidence_flags(X: Any, fitting: Fitting, known: Any, verified: Any, pred_probs: Any) -> Flags:
    """Write those of the tables that are given, and return the flags that read them."""
    if known is None and verified is None and pred_probs is None:
        return {}
    # The fit's own rows have lost the column of ids, if votes were joined by it.
    rows = fitting.rows if X is None else replace(read_rows(X), index=fitting.rows.index)
    return {
        "known": None if known is None else _write_known(known, rows, fitting),
        "verified": None if verified is None else _write_verified(verified, rows, fitting),
        "predictions": None if pred_probs is None else _write_probs(pred_probs, rows, fitting),
    }


def machines_flag(machines: Any, fitting: Fitting) -> str | None:
    """Spell a glob, an annotator, or a collection of either as the command takes them."""
    if machines is None:
        return None
    is_several = isinstance(machines, Iterable) and not isinstance(machines, str)
    people = [] if fitting.labels.annotators is None else fitting.labels.annotators.tolist()
    names = dict(zip(people, unique_names(people), strict=True))
    wanted = machines if is_several else [machines]
    return ",".join(names.get(machine, text_of(machine)) for machine in wanted) or None


def _write_known(known: Any, rows: Rows, fitting: Fitting) -> Path:
    table = to_pandas(known)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            "known must be a data frame with some rows' index and a column for each label"
        )
    others = table.drop(columns=fitting.labels.classes, errors="ignore")
    positions = _positions("known", others, rows, has_index=library_of(known) == "pandas")
    values = read_matrix("known", table, fitting.labels.classes).values
    path = fitting.job.folder / "known.parquet"
    columns = {"row": positions} | dict(zip(fitting.names, values.T, strict=True))
    write_parquet(pa.table(columns), path)
    return path


def _write_verified(verified: Any, rows: Rows, fitting: Fitting) -> Path | None:
    table = pd.Series(verified, dtype=object) if isinstance(verified, Mapping) else verified
    has_index = library_of(table) == "pandas"
    table = table.to_frame("label") if isinstance(table, pd.Series) else to_pandas(table)
    if not isinstance(table, pd.DataFrame) or not columns_for(table, "label"):
        raise TypeError(
            "verified must be a Series or a dict from the index of X to labels, "
            "or a data frame with a column 'label' and those rows' index, 'id' or 'row'"
        )
    column = columns_for(table, "label")[0]
    table = table[[not is_missing(cell) for cell in table[column]]]
    if len(table) == 0:
        return None
    names = {text_of(own): name for own, name in zip(fitting.labels.classes, fitting.names)}

    def spell(cell: Any) -> str:
        if isinstance(cell, COLLECTIONS):
            return json.dumps([spell(tag) for tag in cell])
        return names.get(text_of(cell), text_of(cell))

    columns = {
        "row": _positions("verified", table, rows, has_index),
        "label": [spell(cell) for cell in table[column]],
    }
    path = fitting.job.folder / "verified.parquet"
    write_parquet(pa.table(columns), path)
    return path


def _write_probs(pred_probs: Any, rows: Rows, fitting: Fitting) -> Path:
    """Write a row for each row of X, which is NaN where there is no prediction."""
    table, classes = to_pandas(pred_probs), fitting.labels.classes
    if not isinstance(table, pd.DataFrame):
        table = np.asarray(table)
    values = read_matrix("pred_probs", table, classes).values
    if isinstance(table, pd.DataFrame):
        others = table.drop(columns=classes, errors="ignore")
        has_index = library_of(pred_probs) == "pandas"
        if _says_which_rows(others, rows, has_index):
            values = _spread(values, _positions("pred_probs", others, rows, has_index), len(rows))
    if len(values) != len(rows):
        raise ValueError(f"pred_probs has {len(values)} rows, and the data has {len(rows)}")
    path = fitting.job.folder / "pred_probs.npz"
    np.savez(path, labels=values, label_names=np.array(fitting.names))
    return path


def _says_which_rows(table: pd.DataFrame, rows: Rows, has_index: bool) -> bool:
    """Tell a table with ids, or with an index of its own, from one that is in the rows' order."""
    if columns_for(table, "id") or rows.index.name in table.columns:
        return True
    if not has_index or table.index.equals(rows.index):
        return False
    if table.index.name is None and table.index.equals(pd.RangeIndex(len(table))):
        warn_if_reordered(rows, "pred_probs", table.index)
        return False
    return True


def _spread(values: NDArray[Any], positions: NDArray[np.intp], rows: int) -> NDArray[Any]:
    if len(np.unique(positions)) < len(positions):
        raise ValueError("pred_probs has two lines for one row")
    spread = np.full((rows, values.shape[1]), np.nan, np.float32)
    spread[positions] = values
    return spread


def _positions(argument: str, table: pd.DataFrame, rows: Rows, has_index: bool) -> NDArray[np.intp]:
    """Find the row of each line, by its position in a column `row`, its id, or its index."""
    keys = _keys(argument, table, rows, has_index)
    ids = ids_for(rows, keys).values
    if ids.has_duplicates:
        raise ValueError(f"the ids of X repeat, so {argument} needs a column 'row' of positions")
    positions: NDArray[np.intp] = ids.get_indexer(keys)
    if (positions < 0).any():
        raise ValueError(f"{argument} has rows that X lacks: {some(keys[positions < 0])}")
    return positions


def _keys(argument: str, table: pd.DataFrame, rows: Rows, has_index: bool) -> pd.Series:
    """Return what says which row each line is for."""
    if "row" in table.columns:
        return table["row"]
    if rows.index.name in table.columns:
        return table[rows.index.name]
    if named := columns_for(table, "id"):
        return table[named[0]]
    if not has_index:
        raise ValueError(f"{argument} needs a column 'row' of positions, or 'id'")
    return table.index.to_series()
