"""The command's `review`, on the data of a fit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ._cells import text_of
from ._command import Flags
from ._estimator import Fitting
from ._labels import unique_names
from ._rows import read_rows

# The flags of `enhance` that have no meaning for a review, which ranks all rows by one method.
_NOT_FOR_REVIEW = ("sample", "recoded")


def with_ids(X: Any, fitting: Fitting) -> Fitting:
    """Write the rows again with their ids, so that decisions outlast a sorting or a filtering of X."""
    ids = _ids(X, fitting)
    if ids is None:
        return fitting
    rows = fitting.rows
    (name,) = unique_names([ids.name or "id"], taken=[*rows.names, *fitting.names, "label", "row"])
    table = rows.data.assign(**{name: [text_of(value) for value in ids]})
    images = fitting.flags.get("image", "").split(",")
    data, _ = replace(rows, data=table).write(fitting.job.folder, images)
    return replace(fitting, data=data, flags={**fitting.flags, "id": name})


def _ids(X: Any, fitting: Fitting) -> pd.Index | None:
    """Return the column by which votes were joined, or else the index, if it tells rows apart."""
    rows = fitting.rows
    if not rows.is_frame:
        return None
    ids = rows.index
    if X is not None:
        own = read_rows(X).data
        for column in own.columns.difference(rows.data.columns):
            ids = pd.Index(own[column])
    return ids if ids.is_unique and ids.nlevels == 1 else None


def serve(fitting: Fitting, verified: Path, flags: Flags) -> None:
    """Run the review until the user finishes it on the page, or interrupts it."""
    shared = {name: value for name, value in fitting.flags.items() if name not in _NOT_FOR_REVIEW}
    job = replace(fitting.job, notes=[])  # the fit that follows makes the same notes
    try:
        job.run("review", fitting.data, flags={**flags, **shared, "verified": verified})
    except KeyboardInterrupt:
        if job.address is None:
            raise
