"""The figures of the command's summary, under the caller's own labels and annotators."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ._estimator import Fitting
from ._labels import unique_names


def prevalence(summary: Mapping[str, Any], fitting: Fitting) -> pd.DataFrame | None:
    if "prevalence" not in summary:
        return None
    table = pd.DataFrame(summary["prevalence"]).drop(columns="label")
    return table.set_axis(pd.Index(fitting.labels.classes, name="label"))


def agreement(summary: Mapping[str, Any], fitting: Fitting) -> dict[str, Any] | None:
    if "agreement" not in summary:
        return None
    found = summary["agreement"]
    by_label = [found["by_label"][name] for name in fitting.names]
    return {
        **found,
        "alpha": float("nan") if found["alpha"] is None else found["alpha"],
        "by_label": pd.Series(by_label, index=fitting.labels.classes, dtype=float),
    }


def confusions(summary: Mapping[str, Any], fitting: Fitting) -> dict[Any, pd.DataFrame] | None:
    people, matrices = fitting.labels.annotators, summary.get("confusions")
    if people is None or matrices is None:
        return None
    true = pd.Index(fitting.labels.classes, name="true")
    answer = pd.Index(fitting.labels.classes, name="answer")
    return {
        person: pd.DataFrame(matrices[name], index=true, columns=answer)
        for person, name in zip(people.tolist(), unique_names(people), strict=True)
        if name in matrices
    }
