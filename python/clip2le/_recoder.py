"""Recoder: the command's `recode`."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from ._estimator import Estimator
from ._feed import Matrix
from ._model import StrPath
from ._rows import Columns


class Recoder(TransformerMixin, Estimator):  # type: ignore[misc]
    """Transform rows into CLIP2LE's feature code, which is trained to agree with their labels.

    The fit needs labels, and `transform` does not. Fit it inside each fold, as a Pipeline does.

    Parameters
    ----------
    code_width : int or None
        The number of columns of the code. By default, features plus labels, and at most 32.

    The other parameters, and the forms of X, y and votes, are those of `LabelEnhancer`.
    """

    def __init__(
        self,
        *,
        code_width: int | None = None,
        text: Columns = None,
        image: Columns = None,
        categorical: Columns = None,
        text_model: StrPath | None = None,
        image_model: StrPath | None = None,
        tag_separator: str | None = None,
        encoder: StrPath | None = None,
        prior: StrPath | None = None,
        epochs: int | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.code_width = code_width
        self.text = text
        self.image = image
        self.categorical = categorical
        self.text_model = text_model
        self.image_model = image_model
        self.tag_separator = tag_separator
        self.encoder = encoder
        self.prior = prior
        self.epochs = epochs
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None, *, votes: Any = None) -> Self:
        """Train the feature encoder against the rows' labels."""
        with self._fitting(X, y, votes) as fitting:
            fitting.run("recode", code_width=self.code_width)
            encoder = fitting.job.folder / "encoder.onnx"
            fitting.job.run("export", fitting.model, flags={"part": "features", "output": encoder})
            encoder.replace(fitting.model)
        return self

    def transform(self, X: Any) -> Matrix:
        """Return the feature code of each row. Its values lie between -1 and 1."""
        return self._model()._predict(X, "feature_code")

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return a name for each column of the code."""
        width = self._model()._graph.outputs["feature_code"]
        return np.array([f"recoder{j}" for j in range(width)], dtype=object)
