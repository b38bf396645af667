"""Few labels or none: how often the other rows get their true label."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from bench.named.sets import PROTOCOLS, NamedSet
from bench.votes.cleaning import means
from bench.votes.measures import print_table
from bench.votes.sets import Array, read

# A weak penalty, since unit vectors have small values and few labels cannot choose one.
INVERSE_PENALTY = 100
RANDOM_BATCHES = 3


def nearest_name(data: NamedSet, labels: Array) -> float:
    names = data.embed([name.replace("_", " ") for name in data.names])
    nearest = (data.vectors @ names.T).argmax(axis=1)
    return float((nearest == data.gold)[labels < 0].mean())


def logistic(data: NamedSet, labels: Array) -> float:
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=300)
    model.fit(data.vectors[labels >= 0], labels[labels >= 0])
    return float(model.score(data.vectors[labels < 0], data.gold[labels < 0]))


def accuracy(scratch: Path) -> None:
    titles, rows = [], list[list[float | str]]()
    for name, protocols in PROTOCOLS.items():
        data = NamedSet(name, scratch)
        for protocol in protocols:
            labels = data.labels(protocol)
            peer = "" if protocol == "none" else logistic(data, labels)
            titles.append([name, protocol])
            rows.append([nearest_name(data, labels), peer, *data.clean(labels, data.names)])
    table = [[*title, *row] for title, row in zip(titles, rows, strict=True)]
    header = ["Set", "Labels", "nearest name", "logistic", "clip2le", "mean confidence"]
    table.append(["mean", "", *means(rows)])
    print_table("Accuracy on the unlabelled rows", header, table, style=".3f")


def misleading(scratch: Path) -> None:
    rows: list[list[object]] = []
    for data in (NamedSet("banking", scratch), NamedSet("hwu", scratch)):
        shuffled = [str(name) for name in np.random.default_rng(0).permutation(data.names)]
        numbers = [str(k) for k in range(len(data.names))]
        for protocol in ("one", "five"):
            labels = data.labels(protocol)
            found = [data.clean(labels, names) for names in (None, shuffled, numbers)]
            rows.append([data.name, protocol, *(right for right, _ in found), found[-1][1]])
    header = ["Set", "Labels", "--no-recode", "shuffled", "numbers", "their mean confidence"]
    print_table("Accuracy with useless names", header, rows, style=".3f")


def first_batch(scratch: Path) -> None:
    """Labels as many rows as there are labels, starting from none."""
    rows: list[list[object]] = []
    for data in (NamedSet(name, scratch) for name in PROTOCOLS):
        size, path = len(data.names), scratch / "questions.csv"
        data.enhance(data.labels("none"), data.names, "--ask-next", path)
        asked = after_labelling(data, read(path)["row"].to_numpy()[:size])
        rng = np.random.default_rng(0)
        batches = [rng.permutation(len(data.gold))[:size] for _ in range(RANDOM_BATCHES)]
        random = np.mean([after_labelling(data, batch) for batch in batches], axis=0)
        rows.append([data.name, size, f"{random[0]:.0f}", asked[0], float(random[1]), asked[1]])
    header = ["Set", "Rows", "Classes met, at random", "by --ask-next"]
    header += ["Accuracy, at random", "by --ask-next"]
    print_table("The first batch", header, rows, style=".3f")


def after_labelling(data: NamedSet, batch: Array) -> tuple[int, float]:
    """Returns the number of classes in the batch, and the accuracy on the other rows."""
    labels = data.labels("none")
    labels[batch] = data.gold[batch]
    return len(set(data.gold[batch])), data.clean(labels, data.names)[0]
