"""The sets of crowds with gold labels, and clip2le's runs on them."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from bench.votes.sets import Array, clip2le, read

# The standard benchmark of truth inference.
PEOPLE = ["adult", "bird", "cf", "cf_amt", "labelme", "music", "sp", "trec", "web", "zc_in"]


def read_text(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@dataclass
class Crowd:
    """One folder of $DATA/crowd."""

    name: str
    scratch: Path

    @property
    def folder(self) -> Path:
        return Path(os.environ["DATA"]) / "crowd" / self.name

    @cached_property
    def gold(self) -> "pd.Series[str]":
        return read_text(self.folder / "gold.csv").set_index("id")["label"]

    @cached_property
    def items(self) -> pd.DataFrame:
        return read(self.folder / "items.csv").set_index("id")

    @property
    def arguments(self) -> list[str]:
        text = ["--text=text"] if "text" in self.items else []
        return [str(self.folder / "items.csv"), "--id=id", *text]

    @cached_property
    def features(self) -> Array:
        """What the peers get: the numbers, or the vectors that clip2le itself works on."""
        if "text" not in self.items:
            return np.asarray(self.items, dtype=float)
        clip2le("embed", *self.arguments, "-o", self.scratch / "vectors.npy")
        vectors = np.load(self.scratch / "vectors.npy")
        return np.asarray(np.nan_to_num(vectors))  # an empty text has no vector

    def ballots(self, name: str = "votes") -> pd.DataFrame:
        return read_text(self.folder / f"{name}.csv")

    def accuracy(self, scores: pd.DataFrame) -> float:
        """How often the top label is the gold one. Ties share their credit, as do missing rows."""
        scores = scores.reindex(self.gold.index).fillna(0)
        top = scores.eq(scores.max(axis=1), axis=0)
        is_gold = pd.get_dummies(self.gold).reindex(columns=top.columns, fill_value=False)
        return float(((top & is_gold).sum(axis=1) / top.sum(axis=1)).mean())

    def clean(self, *flags: str, votes: str = "votes") -> tuple[float, float]:
        """Returns the accuracy and the mean confidence of clip2le's labels on the gold rows."""
        path = self.scratch / "cleaned.csv"
        clip2le("enhance", *flags, "--votes", self.folder / f"{votes}.csv", "--cleaned", path)
        cleaned = read_text(path).set_index("id")
        confidence = cleaned["clean_confidence"].reindex(self.gold.index).astype(float)
        return self.accuracy(pd.get_dummies(cleaned["clean_label"], dtype=float)), confidence.mean()
