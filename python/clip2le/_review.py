"""The command's lists for review, with the caller's index, labels and annotators in them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq

from ._estimator import Fitting
from ._labels import unique_names

# The columns that are kept of each list. Without their types, a label like a date would become one.
_NAMES = pa.list_(pa.string())
_SUSPECTS = {
    "row": pa.int64(),
    "given": _NAMES,
    "suggested": _NAMES,
    "add": _NAMES,
    "remove": _NAMES,
    "chance_wrong": pa.float64(),
    "flagged": pa.int64(),
    "score": pa.float64(),
}
_QUESTIONS = {"row": pa.int64(), "gain": pa.float64(), "ballots": pa.int64()}
_ANNOTATORS = {
    "annotator": pa.string(),
    "ballots": pa.int64(),
    "agreement": pa.float64(),
    "reliability": pa.float64(),
    "leans_to": pa.string(),
    "accuracy": pa.float64(),
    "verified_ballots": pa.int64(),
    "verified_accuracy": pa.float64(),
    "machine": pa.int64(),
}


def questions(path: Path, fitting: Fitting) -> pd.DataFrame:
    table = _read(path, _QUESTIONS).to_pandas()
    return table.set_axis(fitting.rows.index[table["row"]])


def suspects(path: Path, fitting: Fitting) -> pd.DataFrame:
    """Read the suspects. `given` and `suggested` are single values where y had one class a row."""
    is_single = fitting.labels.form == "classes" and fitting.labels.row is None
    read_names = _first_labels if is_single else _label_lists
    lines = _read(path, _SUSPECTS)
    table = pd.DataFrame()
    for name, column in zip(lines.column_names, lines.columns, strict=True):
        if column.type != _NAMES:
            table[name] = column.to_numpy()
        elif column.null_count == 0:  # only tags have `add` and `remove`
            table[name] = read_names(column, fitting)
    table["flagged"] = table["flagged"].astype(bool)
    return table.set_axis(fitting.rows.index[table["row"]])


def cleaned(path: Path, fitting: Fitting) -> pd.DataFrame:
    """Read the columns that cleaning adds. `clean_label` holds lists where rows have tags."""
    lines = pq.read_table(path)
    added = [name for name in lines.column_names if name.startswith("clean_")]
    table = lines.select(added[1:]).to_pandas().astype({"clean_changed": bool})
    names = lines["clean_label"]
    if pa.types.is_list(names.type):
        table.insert(0, "clean_label", _label_lists(names, fitting))
    else:
        positions = _positions(names.cast(pa.string()), fitting.names)
        table.insert(0, "clean_label", _labels_at(positions, fitting).infer_objects())
    return table.set_axis(fitting.rows.index)


def annotators(path: Path, fitting: Fitting) -> pd.DataFrame | None:
    """Read the annotators. There are none unless the labels were taken as votes."""
    people = fitting.labels.annotators
    if people is None or path.stat().st_size == 0:
        return None
    lines = _read(path, _ANNOTATORS)
    table = lines.drop_columns("annotator").to_pandas()
    if lines["verified_ballots"].null_count:
        table = table.drop(columns=["verified_ballots", "verified_accuracy"])
    machine = table.pop("machine")
    if machine.notna().all():
        table["machine"] = machine.astype(bool)
    table["leans_to"] = _labels_at(_positions(lines["leans_to"], fitting.names), fitting)
    who = people[_positions(lines["annotator"], unique_names(people))]
    return table.set_axis(pd.Index(who, name="annotator"))


def _first_labels(lists: pa.ChunkedArray, fitting: Fitting) -> pd.Series:
    firsts = pc.binary_join(pc.list_slice(lists, 0, 1), "")  # "" for an empty list
    labels = _labels_at(_positions(firsts, fitting.names), fitting)
    # Beside a gap, pandas would turn integers into floats.
    return labels if labels.isna().any() else labels.infer_objects()


def _label_lists(lists: pa.ChunkedArray, fitting: Fitting) -> pd.Series:
    labels = _labels_at(_positions(pc.list_flatten(lists), fitting.names), fitting).tolist()
    ends = np.cumsum(pc.list_value_length(lists).to_numpy()).tolist()
    return pd.Series([labels[start:end] for start, end in zip([0, *ends], ends)], dtype=object)


def _positions(names: pa.ChunkedArray, among: list[str]) -> Any:
    """Return each name's position, or -1."""
    return pc.index_in(names, pa.array(among)).fill_null(-1).to_numpy()


def _labels_at(positions: Any, fitting: Fitting) -> pd.Series:
    """Return the caller's own labels, and None for -1."""
    values = [*pd.Series(fitting.labels.classes).tolist(), None]
    return pd.Series(np.fromiter(values, object)[positions], dtype=object)


def _read(path: Path, columns: dict[str, pa.DataType]) -> pa.Table:
    parsing = pyarrow.json.ParseOptions(pa.schema(columns), unexpected_field_behavior="ignore")
    # A block must hold a whole line, which may name 10,000 labels five times.
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=1 << 24)
    return pyarrow.json.read_json(path, reading, parsing)
