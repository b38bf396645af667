"""The sets of texts whose labels have telling names, and clip2le's runs on them."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from bench.votes.sets import Array, clip2le, read

# Each set's files of labels. "none" labels no row.
PROTOCOLS = {
    "banking": ["none", "one", "five"],
    "banking_skewed": ["none", "one"],
    "hwu": ["none", "one", "five"],
}


@dataclass
class NamedSet:
    """One folder of $DATA/named. Labels are positions in its names.csv, with -1 for none."""

    name: str
    scratch: Path

    @property
    def folder(self) -> Path:
        return Path(os.environ["DATA"]) / "named" / self.name

    @cached_property
    def items(self) -> pd.DataFrame:
        return read(self.folder / "items.csv")

    @cached_property
    def names(self) -> list[str]:
        return list(read(self.folder / "names.csv")["label"])

    @cached_property
    def gold(self) -> Array:
        return self.labels("gold")

    def labels(self, protocol: str) -> Array:
        if protocol == "none":
            return np.full(len(self.items), -1)
        given = read(self.folder / f"{protocol}.csv").set_index("id").loc[self.items["id"]]
        return np.asarray(pd.Index(self.names).get_indexer(given["label"]))

    @cached_property
    def vectors(self) -> Array:
        """What the peers get: the text model's own vectors."""
        return self.embed(list(self.items["text"]))

    def embed(self, texts: list[str]) -> Array:
        path, vectors = self.scratch / "texts.csv", self.scratch / "vectors.npy"
        pd.DataFrame({"text": texts}).to_csv(path, index=False)
        clip2le("embed", path, "--text=text", "-o", vectors)
        return np.asarray(np.load(vectors))

    def enhance(self, labels: Array, names: list[str] | None, *flags: str | Path) -> None:
        """Runs clip2le with the labels called by the given names. With None it has none to read."""
        data, listed = self.scratch / "data.csv", self.scratch / "names.csv"
        called = np.array([*(names or self.names), ""])
        self.items.assign(label=called[labels]).to_csv(data, index=False)
        pd.DataFrame({"label": called[:-1]}).to_csv(listed, index=False)
        naming = f"--label-names={listed}" if names else "--no-recode"
        clip2le("enhance", data, "--id=id", "--text=text", "--labels=label", naming, *flags)

    def clean(self, labels: Array, names: list[str] | None) -> tuple[float, float]:
        """Returns the accuracy and the mean confidence of the unlabelled rows' cleaned labels."""
        path = self.scratch / "cleaned.csv"
        self.enhance(labels, names, "--cleaned", path)
        cleaned = read(path)[labels < 0]
        truth = np.array(names or self.names)[self.gold[labels < 0]]
        right = cleaned["clean_label"].astype(str) == truth
        return float(right.mean()), float(cleaned["clean_confidence"].mean())
