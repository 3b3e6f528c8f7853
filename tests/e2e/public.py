"""The public data streams and the peers' scores on them, which live outside the repository."""

import csv

import numpy as np
from simulation import Pupil, rmse

WARM_UP = 100


def typed(cell):
    try:
        return float(cell)
    except ValueError:
        return cell or None


def peers_scores(folder):
    """One entry for each stream and delay."""
    with open(folder / "scores.tsv") as file:
        lines = list(csv.DictReader(file, delimiter="\t"))
    return [
        {key: typed(cell) for key, cell in ln.items()} | {"delay": int(ln["delay"])} for ln in lines
    ]


def load(folder, peer):
    with open(folder / f"{peer['stream']}.csv") as file:
        header, *lines = csv.reader(file)
    rows = [dict(zip(header, map(typed, line[:-1]))) for line in lines]
    return rows, np.array(
        [line[-1] for line in lines], float if peer["task"] == "regress" else object
    )


def score(task, predictions, labels):
    """The RMSE, or the error rate in percent."""
    if task == "regress":
        return rmse(predictions, labels)
    return 100 * float(np.mean(np.array(predictions, object) != labels))


def progressive_score(peer, predictions, labels):
    return score(peer["task"], predictions[WARM_UP:], labels[WARM_UP:])


def frozen_scores(client, peer, rows, labels):
    """After 80%: its recent progressive score, and that on the rest, frozen and learning on."""
    task, cut, rest = peer["task"], len(rows) * 4 // 5, len(rows) // 5
    pupil = Pupil(client, task)
    recent = score(task, pupil.learn(rows[:cut], labels[:cut])[-rest:], labels[cut - rest : cut])
    frozen = score(task, pupil.predict(rows[cut:])["y"], labels[cut:])
    return recent, frozen, score(task, pupil.learn(rows[cut:], labels[cut:]), labels[cut:])
