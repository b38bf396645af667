"""What the three estimators share."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ._command import Flags, Job, open_job
from ._datasets import class_column
from ._inputs import read_labelled
from ._label_names import read_descriptions, read_with_listed, write_descriptions
from ._labels import Labels, label_names
from ._model import Model, StrPath
from ._no_answer import without_no_answer
from ._notices import FILE_FLAGS, FIT_ARGUMENTS, Note, Wording, warn
from ._rows import Columns, Rows

# The flags that `apply` shares with a fit.
_RUNTIME_FLAGS = ("device", "offline", "ort_library", "provider", "threads")


@dataclass(frozen=True)
class Fitting:
    """A fit whose data is written, and which is ready to run."""

    job: Job
    rows: Rows
    labels: Labels
    #: The labels' names in the command's outputs.
    names: list[str]
    #: The operand and the flags that give the command the data and the shared parameters.
    data: Path
    flags: Flags

    @property
    def model(self) -> Path:
        return self.job.folder / "model.onnx"

    def run(self, command: str, **flags: Any) -> dict[str, Any]:
        return self.job.run(command, self.data, flags={**flags, **self.flags, "save": self.model})


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Fits by running the command, and keeps the model that it saves."""

    text: Columns
    image: Columns
    categorical: Columns
    text_model: StrPath | None
    image_model: StrPath | None
    tag_separator: str | None
    encoder: StrPath | None
    prior: StrPath | None
    epochs: int | None
    options: Mapping[str, Any] | None
    random_state: int | np.random.RandomState | None
    n_jobs: int | None
    progress: bool | None

    model_: Model
    notes_: list[Note]
    n_features_in_: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def save(self, path: StrPath) -> None:
        """Write the ONNX file that `clip2le.load`, `clip2le apply` and `clip2le export` take."""
        self._model().save(path)

    def _model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    @contextmanager
    def _fitting(self, X: Any, y: Any, votes: Any, listed: Any = None) -> Iterator[Fitting]:
        """Write the data for the body to run the command on, and then keep the model.

        `listed` is the parameter `label_names`, for an estimator that has it.
        """
        descriptions = {} if listed is None else read_descriptions(listed)
        if y is None and votes is None:
            y = class_column(X)
        if descriptions:
            rows, labels = read_with_listed(X, y, votes, self.tag_separator, descriptions)
        elif y is None and votes is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; "
                "give y, or votes"
            )
        else:
            rows, labels = read_labelled(X, y, votes, self.tag_separator)
        columns = self._column_roles(rows)
        flags = self._shared_flags()
        flags |= {role: ",".join(chosen) for role, chosen in columns.items() if chosen}
        arguments = [*self.get_params(deep=False), "votes"]
        arguments += [name for name in FIT_ARGUMENTS if has_fit_parameter(self, name)]
        with open_job(Wording(frozenset(arguments)), self.progress) as job:
            labels = without_no_answer(labels, flags.get("no_answer"), job)
            flags["no_answer"] = "none"  # what is left are answers
            names = label_names(labels.classes, rows.names)
            data, reading = rows.write(job.folder, columns["image"])
            flags |= {**reading, **labels.write(job.folder, names)}
            if descriptions:
                flags |= write_descriptions(job.folder, descriptions, labels.classes, names)
            fitting = Fitting(job, rows, labels, names, data, flags)
            yield fitting
            self._keep(fitting)
        warn(self.notes_)

    def _column_roles(self, rows: Rows) -> dict[str, list[str]]:
        text = rows.select("text", self.text)
        image = list(dict.fromkeys(rows.select("image", self.image) + rows.held_images()))
        categorical = rows.select("categorical", self.categorical)
        if rows.bare and not (image or categorical):
            text = rows.names
        declared = [name for name in rows.declared_categorical() if name not in text + image]
        return {"text": text, "image": image, "categorical": categorical + declared}

    def _shared_flags(self) -> dict[str, Any]:
        options = {name.replace("-", "_"): value for name, value in (self.options or {}).items()}
        for name in options:
            if name in self.get_params(deep=False):
                raise ValueError(f"{name} is a parameter of its own, not one of the options")
            if name.replace("_", "-") in FILE_FLAGS:
                raise ValueError(f"options cannot hold {name!r}, since the package sets it")
        return {
            "text_model": self.text_model,
            "image_model": self.image_model,
            "encoder": self.encoder,
            "prior": self.prior,
            "epochs": self.epochs,
            "seed": _seed(self.random_state),
            "threads": _threads(self.n_jobs),
            **options,
        }

    def _keep(self, fitting: Fitting) -> None:
        model = Model(fitting.model.read_bytes())
        model.classes_ = fitting.labels.classes
        model._fitted_names = fitting.rows.names
        model._owner = type(self).__name__
        model._flags = {name: fitting.flags.get(name) for name in _RUNTIME_FLAGS}
        model._progress = self.progress
        model._separator = self.tag_separator
        self.model_ = model
        self.notes_ = fitting.job.notes
        self.n_features_in_ = fitting.rows.width
        if fitting.rows.named:
            self.feature_names_in_ = np.array(fitting.rows.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_


def method_flags(method: str | None, params: Mapping[str, Any] | None, recode: bool) -> Flags:
    settings = [f"{name.replace('_', '-')}={value}" for name, value in (params or {}).items()]
    return {"method": method, "param": settings, "no_recode": not recode}


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        if int(random_state) < 0:
            raise ValueError(f"random_state is {random_state}; it cannot be negative")
        return int(random_state)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def _threads(n_jobs: int | None) -> int | None:
    if n_jobs is not None:
        return int(effective_n_jobs(n_jobs))
    # joblib sets this in its workers, so that together they do not use more than all cores.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdigit() else None
