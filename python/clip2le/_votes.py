"""A table of people's answers, as ballots on the rows of X."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ._cells import some
from ._headers import Role, columns_for, is_void
from ._join import find_key, join, warn_if_reordered
from ._labels import Labels, as_table, read_answers
from ._notices import Note, warn
from ._rows import Rows, library_of, rows_without_features, to_pandas


def read_votes(
    votes: Any, rows: Rows | None, separator: str | None, classes: Any = None
) -> tuple[Rows, Labels]:
    """Return the ballots, and the rows without the column that only joins the two."""
    table = _as_frame(votes)
    answer = _find(table, "label")
    if answer is None:
        return _read_wide(table, rows, separator, classes)
    if any(table.index.names):
        table = table.reset_index(drop=set(table.index.names) <= set(table.columns))
    annotator = _find(table, "annotator")
    count = _find(table, "count") if annotator is None else None
    others = table.drop(columns=[c for c in (answer, annotator, count) if c is not None])
    # A labelling tool is known by all its columns together.
    keys = [name for name in columns_for(table, "id") if name in others.columns]
    key = find_key(others, rows, keys)
    _note_unused(others.columns.drop(key))
    if count is not None:
        table = _repeated(table, table[count])
    if rows is None:
        ids = pd.Index(table[key].dropna().unique(), name=key)
        rows, position = rows_without_features(ids, library_of(votes)), ids.get_indexer(table[key])
    else:
        rows, position = join(rows, table[key])
    people = None if annotator is None else table[annotator]
    return rows, _ballots(position, people, table[answer].mask(is_void(table)), separator, classes)


def _as_frame(votes: Any) -> pd.DataFrame:
    if library_of(votes) == "polars" and hasattr(votes, "columns"):
        return pd.DataFrame({name: as_table(votes[name]) for name in votes.columns})
    return pd.DataFrame(to_pandas(votes))


def _find(table: pd.DataFrame, role: Role) -> Any:
    return next(iter(columns_for(table, role)), None)


def _note_unused(columns: pd.Index) -> None:
    if len(columns):
        advice = "who answered belongs in 'annotator', and how many did in 'count'"
        warn([Note("votes", f"left out {some(columns)} of the votes; {advice}")])


def _repeated(table: pd.DataFrame, count: pd.Series) -> pd.DataFrame:
    """Return a line for each person who is counted."""
    numbers = pd.to_numeric(count, errors="coerce").to_numpy(float, na_value=np.nan)
    is_count = np.isfinite(numbers) & (numbers >= 0) & (numbers == numbers.round())
    if not is_count.all():
        wrong = some(count[~is_count].unique())
        raise ValueError(f"column {count.name!r} of the votes must count people, and has {wrong}")
    return table.iloc[np.repeat(np.arange(len(table)), numbers.astype(int))]


def _read_wide(
    table: pd.DataFrame, rows: Rows | None, separator: str | None, classes: Any
) -> tuple[Rows, Labels]:
    """Take a column for each person, as cleanlab does. A named index, as a pivot's, holds ids."""
    has_ids = table.index.name is not None
    looks_long = columns_for(table, "id") + columns_for(table, "annotator") != []
    if looks_long or (rows is not None and not has_ids and len(table) != len(rows)):
        raise ValueError(
            "votes needs the columns 'id', 'label' and perhaps 'annotator', or else a row for each "
            f"row of X and only a column for each person; it has {some(table.columns)}"
        )
    _note_if_counts(table)
    position = np.arange(len(table))
    if rows is None:
        rows = rows_without_features(table.index, "pandas")
    elif has_ids and not (rows.index.has_duplicates and rows.index.equals(table.index)):
        rows, position = join(rows, table.index.to_series())
    elif rows.library == "pandas":
        warn_if_reordered(rows, "votes", table.index)
    line, person = np.nonzero(table.notna().to_numpy())
    answers = pd.Series(table.to_numpy(object)[line, person]).infer_objects()
    people = pd.Series(table.columns[person])
    return rows, _ballots(position[line], people, answers, separator, classes)


def _note_if_counts(table: pd.DataFrame) -> None:
    are_numbers = all(kind.kind in "iuf" for kind in table.dtypes)
    if are_numbers and table.notna().all(axis=None) and table.ge(0).all(axis=None):
        text = f"took the columns of votes, {some(table.columns)}, as people"
        warn([Note("votes", f"{text}; if they count the votes for each label, pass them as y")])


def _ballots(
    position: Any, people: pd.Series | None, answers: pd.Series, separator: str | None, classes: Any
) -> Labels:
    kept = (position >= 0) & answers.notna().to_numpy()
    ballots = replace(read_answers(answers[kept], separator, classes), row=position[kept])
    if people is None:
        return ballots
    annotator, annotators = pd.factorize(people[kept], sort=True)
    return replace(ballots, annotator=annotator, annotators=np.asarray(annotators))
