"""LabelEnhancer: the command's `enhance`."""

import warnings
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from . import _findings, _review, _reviewing
from ._command import Flags
from ._estimator import Estimator, Fitting, method_flags
from ._evidence import evidence_flags, machines_flag
from ._feed import Matrix
from ._inputs import read_labelled
from ._labels import Labels
from ._model import StrPath
from ._notices import PREVALENCE, Clip2leWarning
from ._report import Report
from ._results import like
from ._rows import Columns, library_of


class LabelEnhancer(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Recover how much each label describes each row, and find the labels that look wrong.

    Parameters
    ----------
    labels_are : "votes", "consensus", "top" or None
        Whether a row's labels are people's answers, the class that most people or an expert chose,
        or the largest of its degrees. None tells it from the data, and says which it took.
    mass : float or None
        The share of a row's distribution that its labels just pass. It implies "top".
    machines : str, list or None
        The annotators that are models or rules, by name or glob, such as "llm_*". People and
        verified rows then define what is right.
    label_names : list, dict, data frame or None
        All the labels, or a dict from them to their descriptions. Texts are matched with what the
        labels are called, so with this `y` may be left out, or may lack some of the labels.
    text, image, categorical : column, list of columns, or None
        Columns of free text, of image paths, and of numbers or many words that are categories, by
        name or position. A categorical dtype needs no mention, nor does an X that is only texts.
    text_model, image_model : str, path or None
        A Hugging Face repository, or a folder, in place of the default model.
    tag_separator : str or None
        What stands between the tags in a string, such as ";". By default a string is one class.
    method : str
        The enhancement method. `clip2le enhance --help` lists them, with their settings.
    method_params : dict or None
        The method's settings, such as {"alpha": 0.3}.
    recode : bool
        Whether CLIP2LE may recode the rows for the method.
    encoder, prior, epochs : optional
        CLIP2LE's feature encoder, its frozen prior, and its most epochs.
    options : dict or None
        Any other flags of the command, such as {"sample": 100_000, "offline": True}.
    random_state : int, RandomState or None
        One seed gives one result, at any `n_jobs`.
    n_jobs : int or None
        Threads. By default all cores, or OMP_NUM_THREADS if that is set.
    progress : bool or None
        Whether to show a bar. By default a long fit shows one in a terminal or a notebook.

    Attributes
    ----------
    distribution_ : data frame or array, rows x labels
        The soft labels. A data frame, with the caller's index, if the data came in one.
    classes_ : array
        The label of each column, as the caller's own values.
    cleaned_ : pandas.DataFrame or None
        Each row's best label, under the index of X: `clean_label`, `clean_confidence` and
        `clean_changed`. Where some rows are model-labelled `clean_origin` says which, and a rating
        scale has `clean_mean` and `clean_spread`. None unless the method is "posterior".
    prevalence_ : pandas.DataFrame or None
        Each label's `share` of all rows, and `low` and `high` of a 95% interval. That takes the rows
        that people answered for a random sample. None unless the method is "posterior".
    agreement_ : dict or None
        Krippendorff's `alpha`, its `level`, the `rows` with several ballots, and a Series `by_label`.
    suspects_ : pandas.DataFrame
        All rows, the most likely wrong first: `row` (the position), `given`, `suggested`,
        `chance_wrong`, `flagged` and `score`. The labels are lists, unless y had one class a row.
    annotators_ : pandas.DataFrame or None
        Each person's `ballots`, `agreement`, `reliability`, `leans_to` and estimated `accuracy`, if
        the votes name them. Where they apply, also `verified_ballots`, `verified_accuracy`, `machine`.
    confusions_ : dict of pandas.DataFrame, or None
        Each annotator's chance of each answer, with a row for each true label.
    ask_next_ : pandas.DataFrame or None
        All rows, by the `gain` expected of one more ballot. None for top labels.
    labels_are_ : str or None
        The kind of labels that was fitted, if the method has kinds.
    report_ : Report
        A page to review the result in. A notebook shows it for the estimator itself too.
    notes_ : list of Note
        All that was filled, guessed or left out, and every warning.
    summary_ : dict
        The command's summary, with the `self_check` on held-back ballots if there was one, and
        under `machines` whether each can replace a person.
    model_ : Model
        All that new rows need, without the results above.
    """

    def __init__(
        self,
        *,
        labels_are: Literal["votes", "consensus", "top"] | None = None,
        mass: float | None = None,
        machines: str | Collection[Hashable] | None = None,
        label_names: Any = None,
        text: Columns = None,
        image: Columns = None,
        categorical: Columns = None,
        text_model: StrPath | None = None,
        image_model: StrPath | None = None,
        tag_separator: str | None = None,
        method: str = "posterior",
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
        self.labels_are = labels_are
        self.mass = mass
        self.machines = machines
        self.label_names = label_names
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

    def fit(
        self,
        X: Any = None,
        y: Any = None,
        *,
        votes: Any = None,
        known: Any = None,
        verified: Any = None,
        pred_probs: Any = None,
    ) -> Self:
        """Recover the soft labels of X.

        Parameters
        ----------
        X : data frame, array, sparse matrix, or None beside votes or pred_probs
            Or a `datasets.Dataset`, or a sequence of texts or of PIL images.
        y : a class for each row, a collection of tags for each, or a matrix of 0/1 or of counts
            None or NaN is unknown. A string names a column of X, and a data set's ClassLabel is
            the default.
        votes : data frame, in place of y
            A line for each ballot: `id`, `label` and perhaps `annotator`. The id is looked up in
            the column of X with its name, or else in the index. Or a column for each person
            or rule, as in Snorkel's label matrix, whose -1 is no answer.
        known : data frame
            The true distributions, or many people's counts, of a few rows, to calibrate to. It has
            a column for each label, and those rows' index or a column of ids, as votes have.
        verified : Series, dict or data frame
            The labels that you have checked, by the index of X. Or a data frame with a column
            `label`, whose rows are named as those of `known`. They stay, and are not flagged.
        pred_probs : array or data frame, rows x labels
            Your own model's out-of-fold probabilities or logits. An array's columns are the sorted
            labels, as scikit-learn's are. A data frame's are found by name, and its rows as those
            of `known`. A row that is left out, or is all NaN, has no prediction.
        """
        X = _rows_for(X, y, votes, pred_probs)
        with self._fitting(X, y, votes, self.label_names) as fitting:
            self._enhance(fitting, evidence_flags(X, fitting, known, verified, pred_probs))
        return self

    def review(
        self,
        X: Any = None,
        y: Any = None,
        *,
        verified: StrPath,
        votes: Any = None,
        known: Any = None,
        pred_probs: Any = None,
        port: int | None = None,
        browser: bool = True,
    ) -> Self:
        """Check the doubtful labels in the browser, and then fit with your decisions.

        It returns when you finish on the page, or interrupt it. The data is given as to `fit`.

        Parameters
        ----------
        verified : str or path
            The .csv or .tsv file that keeps your decisions. A later review goes on from it, and
            `fit` takes it as `verified=pd.read_csv(path)`. It names rows by the ids of their votes
            or the index of X, or by position if there is no index that tells them apart.
        port : int or None
            The port on 127.0.0.1. By default any that is free.
        browser : bool
            Whether to open the page. Its address is printed either way.
        """
        if self.method != "posterior" or self.method_params:
            raise ValueError('a review needs method="posterior", without method_params')
        X, file = _rows_for(X, y, votes, pred_probs), Path(verified).expanduser()
        with self._fitting(X, y, votes, self.label_names) as unnamed:
            fitting = _reviewing.with_ids(X, unnamed)
            evidence = evidence_flags(X, fitting, known, None, pred_probs)
            page = {"port": port, "no_browser": not browser, "no_recode": not self.recode}
            _reviewing.serve(fitting, file, {**page, **evidence, **self._label_flags(fitting)})
            self._enhance(fitting, {**evidence, "verified": file if file.exists() else None})
        return self

    def _label_flags(self, fitting: Fitting) -> Flags:
        """Return the flags that say how the labels were made."""
        machines = machines_flag(self.machines, fitting)
        return {"labels_are": self.labels_are, "mass": self.mass, "machines": machines}

    def _enhance(self, fitting: Fitting, evidence: Flags) -> None:
        folder, labels = fitting.job.folder, fitting.labels
        is_posterior = self.method == "posterior"
        has_annotators = is_posterior and labels.annotators is not None
        has_questions = is_posterior and self._has_answers(labels)
        soft, page = folder / "soft.npy", folder / "report.html"
        suspects = folder / "suspects.jsonl"
        annotators = folder / "annotators.jsonl" if has_annotators else None
        questions = folder / "questions.jsonl" if has_questions else None
        cleaned = folder / "cleaned.parquet" if is_posterior else None
        summary = fitting.run(
            "enhance",
            **method_flags(self.method, self.method_params, self.recode),
            **self._label_flags(fitting),
            **evidence,
            cleaned=cleaned,
            cleaned_ids_only=is_posterior,
            prevalence=folder / "prevalence.csv" if is_posterior else None,
            output=soft,
            report=page,
            suspects=suspects,
            annotators=annotators,
            ask_next=questions,
        )
        self.classes_ = labels.classes
        self.distribution_ = like(fitting.rows, np.load(soft), labels.classes)
        self.cleaned_ = _review.cleaned(cleaned, fitting) if cleaned else None
        self._prevalence = _findings.prevalence(summary, fitting)
        self.agreement_ = _findings.agreement(summary, fitting)
        self.confusions_ = _findings.confusions(summary, fitting)
        self.suspects_ = _review.suspects(suspects, fitting)
        self.annotators_ = _review.annotators(annotators, fitting) if annotators else None
        self.ask_next_: pd.DataFrame | None = (
            _review.questions(questions, fitting) if questions else None
        )
        self.labels_are_: str | None = summary.get("labels_are")
        self.report_ = Report(page.read_text(encoding="utf-8"))
        self.summary_ = {key: value for key, value in summary.items() if key not in _NOT_KEPT}

    @property
    def prevalence_(self) -> pd.DataFrame | None:
        """Each label's share of all rows. A doubt about its intervals is issued here, not by `fit`."""
        shares = self._prevalence
        for note in self.notes_:
            if note.kind == PREVALENCE and note.warning:
                warnings.warn(note.text, Clip2leWarning, stacklevel=2)
        return shares

    def _has_answers(self, labels: Labels) -> bool:
        """Tell whether the labels are people's answers, of which one more could be asked."""
        settings = {name.replace("-", "_"): v for name, v in (self.method_params or {}).items()}
        kind = settings.get("labels_are", self.labels_are)
        if settings.get("mass", self.mass) is not None or kind == "top":
            return False
        return kind is not None or labels.have_one_class or labels.are_votes

    def predict_proba(self, X: Any) -> Matrix:
        """Return what the features predict: an array with a column for each of `classes_`."""
        return self._model().predict_proba(X)

    def predict_distribution(self, X: Any, y: Any = None, *, votes: Any = None) -> Any:
        """Return `distribution_` for new rows, from their features and any labels that they have."""
        return self._model().predict_distribution(X, y, votes=votes)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the label that describes each row best."""
        best = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of labelled rows whose predicted label is among their commonest in y."""
        best = self.predict_proba(X).argmax(axis=1)
        _, labels = read_labelled(X, y, None, self.tag_separator, self.classes_)
        return labels.top_share(best, sample_weight)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        if not hasattr(self, "report_"):
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": repr(self), "text/html": self.report_._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        return self.report_._repr_html_ if hasattr(self, "report_") else super()._repr_html_


def _rows_for(X: Any, y: Any, votes: Any, pred_probs: Any) -> Any:
    """Return X, or rows without features where predictions stand in for those."""
    if X is None and votes is None and y is not None and pred_probs is not None:
        return pd.DataFrame(index=y.index if library_of(y) == "pandas" else range(len(y)))
    return X


# The parts of the command's summary that name temporary files, spell advice as flags, or have an
# attribute of their own and may be large.
_NOT_KEPT = (
    *("output", "cleaned", "prevalence_file", "suspects", "annotators", "ask_next", "model"),
    *("report", "notes", "notices", "confusions"),
)
