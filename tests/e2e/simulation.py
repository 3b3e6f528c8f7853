"""Simulated sensors with a known truth, and the default form of each rule to learn them."""

import itertools

import numpy as np

RULES = {
    "kernel": {},
    "linear": {"kernel": "linear"},
    "kaczmarz": {"rule": "kaczmarz"},
    "bregman": {"rule": "bregman"},
}
NOISE = 0.3
BATCH = 20_000

model_numbers = itertools.count()


def sensors(count, seed=0, noise=NOISE):
    """Five standard readings, of which the last is useless, and a label near 10."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 5))
    return x, 10 + x @ [2, -1, 1, 0.5, 0] + noise * random.normal(size=count)


def named(x):
    return [dict(zip("abcdefghij", row)) for row in np.asarray(x).tolist()]


def rmse(predictions, labels):
    return float(np.sqrt(np.mean((np.asarray(predictions, float) - labels) ** 2)))


class Pupil:
    """A new model, with numpy at both ends."""

    def __init__(self, client, task="regress", **options):
        self.client, self.name = client, f"pupil {next(model_numbers)}"
        self.call("create", task=task, **options)

    def call(self, method, **params):
        return self.client.call(method, model=self.name, **params)

    def learn(self, rows, labels, **params):
        """Returns what was predicted before each row was learnt; NaN or None if it was refused."""
        labels, predictions = np.asarray(labels).tolist(), []
        for at in range(0, len(rows), BATCH):
            part = dict(rows=as_list(rows[at : at + BATCH]), labels=labels[at : at + BATCH])
            predictions += self.call("learn", **part, predictions=True, **params)["predictions"]
        return np.array(predictions, float if isinstance(labels[0], float) else object)

    def predict(self, rows):
        return self.call("predict", rows=as_list(rows))

    def serve(self, rows, labels, delay=0):
        """Predicts each row under an id, and labels it `delay` rows later. Returns the replies."""
        rows, labels, calls = as_list(rows), np.asarray(labels).tolist(), []
        for i, row in enumerate(rows):
            calls.append(("predict", dict(model=self.name, x=row, id=i)))
            if i >= delay:
                calls.append(("label", dict(model=self.name, id=i - delay, y=labels[i - delay])))
        return [result for result in self.client.pipeline(calls) if "y" in result]


def as_list(rows):
    return rows.tolist() if isinstance(rows, np.ndarray) else rows


def coverage(replies, labels):
    low, high = np.array([reply["interval"] for reply in replies]).T
    return float(np.mean((low <= labels) & (labels <= high)))


def calibration_error(replies, labels):
    """The gap between stated and real chances of being right, averaged over ten bands."""
    stated = np.array([reply["probabilities"][reply["y"]] for reply in replies])
    right = np.array([reply["y"] == label for reply, label in zip(replies, labels)])
    gaps = np.bincount((stated * 9.999).astype(int), stated - right)
    return float(np.abs(gaps).sum() / len(replies))
