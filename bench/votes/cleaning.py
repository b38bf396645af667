"""How often the cleaned label is the gold one, from people, language models and rules."""

from pathlib import Path

import numpy as np

from bench.votes import aggregators
from bench.votes.crowds import PEOPLE, Crowd
from bench.votes.measures import print_table

PEERS = ["majority", "Dawid-Skene"]
LANGUAGE_MODELS = "--machines=llm_*"


def peer_accuracies(data: Crowd, votes: str = "votes") -> list[float | str]:
    ballots = data.ballots(votes)
    found = [aggregators.majority(ballots), aggregators.crowd_kit("DawidSkene", ballots)]
    return [data.accuracy(scores) for scores in found]


def means(rows: list[list[float | str]]) -> list[float | str]:
    """The mean of each column that has no gap."""
    columns = zip(*rows, strict=True)
    return ["" if "" in column else float(np.mean(np.array(column))) for column in columns]


def crowd(scratch: Path) -> None:
    rows: list[list[float | str]] = []
    for name in PEOPLE:
        data = Crowd(name, scratch)
        theirs, (right, confidence) = peer_accuracies(data), data.clean()
        lead = right - float(theirs[0])
        rows.append([*theirs, right, lead, confidence, abs(confidence - right)])
    header = ["Set", *PEERS, "clip2le", "less majority", "mean confidence", "its gap"]
    named = [
        [name, *row] for name, row in zip([*PEOPLE, "mean"], [*rows, means(rows)], strict=True)
    ]
    print_table("Accuracy from people's votes alone", header, named, style=".3f")

    data = Crowd("labelme", scratch)
    crowdlab = data.accuracy(aggregators.crowdlab(data, data.ballots()))
    row = [data.name, crowdlab, *data.clean(*data.arguments)]
    header = ["Set", "CROWDLAB", "clip2le", "mean confidence"]
    print_table("Accuracy with the items", header, [row], style=".3f")


def machines(scratch: Path) -> None:
    named: list[list[object]] = []
    for votes in ("votes", "few"):
        names = ["framing", "cebab_stars"]
        rows = [beside_models(Crowd(name, scratch), votes) for name in names]
        for name, row in zip([*names, "mean"], [*rows, means(rows)], strict=True):
            named.append([f"{votes}.csv", name, *row])
    header = ["Votes", "Set", "the person", "the models' majority", *PEERS, "clip2le"]
    title = "Accuracy from six language models and a person"
    print_table(title, [*header, "with --machines", "mean confidence"], named, style=".3f")

    data = Crowd("youtube", scratch)
    crowdlab = data.accuracy(aggregators.crowdlab(data, data.ballots()))
    glad = data.accuracy(aggregators.crowd_kit("GLAD", data.ballots()))
    rules = [*peer_accuracies(data), glad, data.clean()[0]]
    rules += [crowdlab, data.clean(*data.arguments)[0]]
    header = ["Set", *PEERS, "GLAD", "clip2le", "CROWDLAB, with text", "clip2le, with text"]
    print_table("Accuracy from ten rules", header, [[data.name, *rules]], style=".3f")


def beside_models(data: Crowd, votes: str) -> list[float | str]:
    ballots = data.ballots(votes)
    by_model = ballots["annotator"].str.startswith("llm_")
    person = data.accuracy(aggregators.majority(ballots[~by_model])) if votes == "votes" else ""
    models = data.accuracy(aggregators.majority(ballots[by_model]))
    ours = [data.clean(votes=votes)[0], *data.clean(LANGUAGE_MODELS, votes=votes)]
    return [person, models, *peer_accuracies(data, votes), *ours]
