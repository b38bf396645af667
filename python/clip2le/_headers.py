"""What a table's columns are for, going by their names. The command decides, as it does for files."""

import json
from functools import lru_cache
from typing import Any, Literal

import pandas as pd

from ._command import open_job
from ._notices import Wording

Role = Literal["id", "annotator", "label", "count"]


def columns_for(table: pd.DataFrame, role: Role) -> list[Any]:
    """Return the columns whose names suit the role, best first."""
    positions = _positions(tuple(map(str, table.columns)))[role]
    return [table.columns[j] for j in positions]


def is_void(table: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the lines whose answers a labelling tool has rejected or ignored."""
    found = _positions(tuple(map(str, table.columns)))
    return table.iloc[:, found["status"]].isin(found["void"]).any(axis=1)


@lru_cache(maxsize=16)  # a fit asks about three or four tables, and each fold about the same ones
def _positions(names: tuple[str, ...]) -> dict[str, list[Any]]:
    with open_job(Wording(frozenset()), False) as job:
        path = job.folder / "names.json"
        path.write_text(json.dumps(names))
        return job.run("headers", path, flags={})
