"""Whether a class, such as -1, stands for no answer. The command decides, as it does for files."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ._cells import text_of
from ._command import Job
from ._labels import Labels, unique_names
from ._rows import write_parquet


def without_no_answer(labels: Labels, option: Any, job: Job) -> Labels:
    """Return the labels less that class, if it is one. `option` is the command's --no-answer."""
    names = [text_of(value) for value in labels.classes]
    mark = "-1" if option is None else text_of(option)
    if labels.form != "classes" or option == "none" or mark not in names:
        return labels
    j = names.index(mark)
    if option is None and not _minus_one_abstains(labels, names, job):
        return labels
    abstained = labels.values[:, j] == 1
    values = np.delete(labels.values, j, axis=1)
    fewer = replace(labels, classes=np.delete(labels.classes, j), values=values)
    if labels.row is None:
        values[abstained] = np.nan
        return fewer
    kept = ~abstained
    annotator = None if labels.annotator is None else labels.annotator[kept]
    return replace(fewer, values=values[kept], row=labels.row[kept], annotator=annotator)


def _minus_one_abstains(labels: Labels, names: list[str], job: Job) -> bool:
    """Have the command inspect the answers as a file would hold them."""
    answered = labels.values[~np.isnan(labels.values).any(axis=1)]
    columns: dict[str, Any] = {"label": pa.array(names).take(answered.argmax(axis=1))}
    path = job.folder / ("y.parquet" if labels.row is None else "votes.parquet")
    flags: dict[str, Any] = {"labels": "label", "tag_separator": "none"}
    if labels.row is None:
        columns["x"] = np.zeros(len(answered))
    else:
        columns["row"], flags["votes"] = labels.row, path
    if labels.annotator is not None and labels.annotators is not None:
        people = pa.array(labels.annotator, mask=labels.annotator < 0)
        columns["annotator"] = pa.array(unique_names(labels.annotators)).take(people)
    write_parquet(pa.table(columns), path)
    summary = replace(job, notes=[]).run("inspect", path, flags=flags)
    for event in summary["notices"]:
        if event["kind"] == "minus-one":
            job.notes.append(job.wording.note(event, job.folder))
    return "-1" not in summary["schema"]["labels"]
