"""A fitted model, apart from the estimator that fitted it."""

import os
import uuid
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._cells import some
from ._command import Flags, open_job
from ._feed import Matrix, NeedsCommand
from ._few_rows import FewRows, few_rows
from ._graph import Graph
from ._inputs import read_labelled
from ._labels import Labels
from ._notices import Note, Wording, warn
from ._results import like
from ._rows import Rows, positional_names, read_rows

StrPath = str | os.PathLike[str]


def load(
    path: StrPath,
    *,
    text_model: StrPath | None = None,
    image_model: StrPath | None = None,
    provider: Literal["cpu", "cuda"] | None = None,
    device: int | None = None,
) -> "Model":
    """Open a model that `save`, or the command's `--save`, wrote. Its labels are strings.

    `text_model` and `image_model` say where its pretrained encoders are, if they have moved.
    With `provider="cuda"` it and they run on the GPU numbered `device`, or fail with the reason.
    """
    if provider not in (None, "cpu", "cuda"):
        raise ValueError(f"provider is {provider!r}; use 'cpu' or 'cuda'")
    model = Model(Path(path).read_bytes())
    model._flags = {
        "text_model": text_model,
        "image_model": image_model,
        "provider": provider,
        "device": device,
    }
    model._runs_here = provider != "cuda" and not device
    try:
        model.classes_ = np.array(model._graph.schema["labels"], dtype=object)
    except Exception as error:  # onnxruntime's own exceptions have no common class
        raise ValueError(f"{os.fspath(path)} is not a model that clip2le saved: {error}") from error
    return model


class Model:
    """A model for new rows. Get one from `clip2le.load`. It can be pickled.

    Columns are matched by name, and others are ignored. An array's are matched by position.
    """

    #: The label of each column of a result.
    classes_: NDArray[Any]
    #: Whether this process may run the graph, which it does on the CPU.
    _runs_here = True

    def __init__(self, onnx: bytes) -> None:
        self._onnx = onnx
        #: The columns of X at the fit, which name those of an array.
        self._fitted_names: list[str] | None = None
        self._owner = type(self).__name__
        self._flags: Flags = {}
        self._progress: bool | None = None
        self._separator: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_graph"}

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self._onnx)

    def predict_proba(self, X: Any) -> Matrix:
        """Return what the features predict: an array with a column for each of `classes_`."""
        return self._predict(X, "distribution")

    def predict_distribution(self, X: Any, y: Any = None, *, votes: Any = None) -> Any:
        """Return the soft labels of new rows, from their features and any labels that they have.

        The result is a data frame, with the index of X, if X is one.
        """
        if y is None and votes is None:
            return like(read_rows(X), self.predict_proba(X), self.classes_)
        rows, labels = read_labelled(X, y, votes, self._separator, self.classes_)
        if labels.form == "classes":  # a class that the model has not seen says nothing
            labels.values[~labels.values.any(axis=1)] = np.nan
        given = None if np.isnan(labels.values).all() else labels
        return like(rows, self._apply(self._matched(rows), given), self.classes_)

    def save(self, path: StrPath) -> None:
        """Write the ONNX file that `clip2le.load`, `clip2le apply` and `clip2le export` take."""
        write_whole(path, self._onnx)

    def _predict(self, X: Any, output: str) -> Matrix:
        """Take the quickest way that can read the rows. All three give the same result."""
        if output not in self._graph.outputs:
            raise ValueError(f"this model gives only {some(self._graph.outputs)}")
        few = few_rows(X, () if self._takes_array else self._names)
        if few is not None:
            with suppress(NeedsCommand):
                return self._run_here(few, output)
        rows = self._matched(read_rows(X))
        with suppress(NeedsCommand):
            return self._run_here(rows, output)
        return self._apply(rows, None)

    def _run_here(self, rows: Rows | FewRows, output: str) -> Matrix:
        if not self._runs_here:
            raise NeedsCommand
        notes: list[Note] = []
        values = self._graph.run(rows, output, notes)
        warn(dict.fromkeys(notes))
        return values

    @cached_property
    def _columns(self) -> list[str]:
        """The columns that the model uses."""
        return [c["name"] for c in self._graph.columns + self._graph.schema.get("content", [])]

    @property
    def _names(self) -> list[str]:
        """The names that an array's columns stand for."""
        return self._fitted_names or self._columns

    @cached_property
    def _takes_array(self) -> bool:
        """Whether an array needs no names, as the fit took all its columns as they stood."""
        return self._graph.takes_array and self._names == self._columns and self._was_nameless

    @cached_property
    def _was_nameless(self) -> bool:
        return self._names == positional_names(len(self._names))

    def _matched(self, rows: Rows) -> Rows:
        """Give rows without column names those of the fit."""
        names = self._names
        if rows.named:
            if self._was_nameless and not set(self._columns) <= set(rows.names):
                raise ValueError(
                    f"X has the columns {some(rows.names)}, but those of the fit had no names; "
                    "if they are in the same order, pass X.to_numpy()"
                )
            return rows
        if rows.library == "pandas" and not rows.bare:
            numbers = [str(j) for j in range(rows.width)]
            if set(names) <= set(numbers):  # the fit had these columns, in another order
                return rows.with_names(numbers)
        if rows.width != len(names):
            raise ValueError(
                f"X has {rows.width} features, but {self._owner} is expecting {len(names)} "
                "features as input"
            )
        if rows.is_frame or not self._was_nameless:
            return rows.with_names(names)
        return rows.with_names(names) if rows.is_dense_table and not self._takes_array else rows

    def _apply(self, rows: Rows, labels: Labels | None) -> Matrix:
        """Run the command's `apply`."""
        schema = self._graph.schema
        images = [c["name"] for c in schema.get("content", []) if c["kind"] == "image"]
        if rows.is_frame and set(self._columns) <= set(rows.names):
            # Other columns need not travel, and one named like a label would be read as one.
            rows = replace(rows, data=rows.data[self._columns])
        parameters = {"text_model", "image_model"} | (set() if self._runs_here else {"provider"})
        with open_job(Wording(frozenset(self._flags) & parameters), self._progress) as job:
            model, output = job.folder / "model.onnx", job.folder / "result.npy"
            model.write_bytes(self._onnx)
            data, reading = rows.write(job.folder, images)
            flags = {**self._flags, **reading, "output": output}
            if labels is not None:
                flags |= labels.write(job.folder, schema["labels"])
            job.run("apply", model, data, flags=flags)
            values: Matrix = np.load(output)
        # That the rows have no labels is no news to a caller who passed none.
        warn(note for note in job.notes if note.kind != "unlabelled-rows")
        return values


def write_whole(path: StrPath, content: bytes) -> None:
    """Replace a file all at once, so that a failure leaves the earlier one whole."""
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        partial.write_bytes(content)
        partial.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
