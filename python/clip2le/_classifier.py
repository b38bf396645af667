"""SoftLabelClassifier: the command's `learn`."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from ._estimator import Estimator, method_flags
from ._feed import Matrix
from ._inputs import read_labelled
from ._labels import Labels
from ._model import StrPath
from ._rows import Columns

Task = Literal["classify", "multi-label", "partial", "single-positive"]


class SoftLabelClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A classifier that recovers soft labels from its training labels, and trains on them.

    Parameters
    ----------
    task : "classify", "multi-label", "partial", "single-positive" or None
        Whether a row's labels are its class, all its true labels, candidates for its class, or
        some of its true labels. None is "classify" if y gives each row one class, counts of
        votes or a distribution, and otherwise "multi-label".
    method : str
        The learning method. `clip2le learn --help` lists those of each task.

    The other parameters, and the forms of X, y and votes, are those of `LabelEnhancer`.

    Attributes
    ----------
    classes_, notes_, model_
        As in `LabelEnhancer`.
    task_ : str
        The task that was fitted.
    """

    def __init__(
        self,
        *,
        task: Task | None = None,
        text: Columns = None,
        image: Columns = None,
        categorical: Columns = None,
        text_model: StrPath | None = None,
        image_model: StrPath | None = None,
        tag_separator: str | None = None,
        method: str = "ensemble",
        method_params: Mapping[str, Any] | None = None,
        recode: bool = True,
        encoder: StrPath | None = None,
        prior: StrPath | None = None,
        epochs: int | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.task = task
        self.text = text
        self.image = image
        self.categorical = categorical
        self.text_model = text_model
        self.image_model = image_model
        self.tag_separator = tag_separator
        self.method = method
        self.method_params = method_params
        self.recode = recode
        self.encoder = encoder
        self.prior = prior
        self.epochs = epochs
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any = None, *, votes: Any = None) -> Self:
        """Train on all the rows."""
        with self._fitting(X, y, votes) as fitting:
            task = self.task or _usual_task(fitting.labels)
            method = method_flags(self.method, self.method_params, self.recode)
            fitting.run("learn", task=task, no_score=True, **method)
            self.task_ = task
            self.classes_ = fitting.labels.classes
            self._gives_tags = fitting.labels.form == "tags"
        return self

    def predict_proba(self, X: Any) -> Matrix:
        """Return each label's probability. A row's sum to 1 only if it has one class."""
        return self._model().predict_proba(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class, or else its likely labels: lists if y had tags, or a 0/1 matrix."""
        probabilities = self.predict_proba(X)
        if self._has_one_class:
            classes: NDArray[Any] = self.classes_[probabilities.argmax(axis=1)]
            return classes
        chosen = _likely(probabilities)
        if not self._gives_tags:
            return chosen.astype(int)
        return np.fromiter((self.classes_[row].tolist() for row in chosen), dtype=object)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. Where a row may have several labels, all must be right."""
        probabilities = self.predict_proba(X)
        _, labels = read_labelled(X, y, None, self.tag_separator, self.classes_)
        if self._has_one_class:
            return labels.top_share(probabilities.argmax(axis=1), sample_weight)
        wrong = (_likely(probabilities) != (labels.values > 0)) & ~np.isnan(labels.values)
        return labels.mean_over_labelled(~wrong.any(axis=1), sample_weight)

    @property
    def _has_one_class(self) -> bool:
        return self.task_ in ("classify", "partial")


def _usual_task(labels: Labels) -> Task:
    has_shares = labels.form == "matrix" and (labels.are_votes or labels.are_distributions)
    return "classify" if labels.form == "classes" or has_shares else "multi-label"


def _likely(probabilities: Matrix) -> NDArray[np.bool_]:
    return probabilities > 0.5
