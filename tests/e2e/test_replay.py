"""The longest journals that heavy models can leave, and the time it takes to replay them."""

import itertools

import numpy as np
import pytest
from harness import (
    MODELS,
    SANITIZED,
    SOAK,
    Daemon,
    cpu_seconds,
    figure,
    floats,
    mixed_samples,
    query,
    sized,
)

CHECKPOINTS = "SELECT serial FROM records WHERE kind = 0 ORDER BY serial DESC"


def batch(count, columns, classes=0, seed=0):
    x = np.random.default_rng(seed).normal(size=(count, columns))
    y = np.arange(seed * count, (seed + 1) * count) % classes if classes else np.sin(x).sum(axis=1)
    return "learn", dict(rows=floats(x), columns=columns, labels=floats(y))


def steady(past, count, columns, classes=0):
    return batch(past, columns, classes), lambda i: [batch(count, columns, classes, i)]


def late_labels(i):
    x = np.random.default_rng(i).normal(size=(10, 20))
    calls = [("predict", dict(x=row, id=k)) for k, row in enumerate(x.tolist())]
    return calls + [("label", dict(id=k, y=y)) for k, y in enumerate(np.sin(x).sum(1).tolist())]


def words(count, seed):
    picks = np.random.default_rng(seed).integers(500_000, size=(count, 50)).tolist()
    rows = [{f"w{word}": 1 for word in row} for row in picks]
    return "learn", dict(rows=rows, labels=[i % 5 for i in range(count)])


def narrow_rows(i):
    return [("learn", dict(rows=[[i % 7]] * 2, labels=[i % 5] * 2))]


REGRESS, CLASSIFY = dict(task="regress"), dict(task="classify")
KACZMARZ = dict(REGRESS, rule="kaczmarz")

# Options, and then: a call that gives the model its past, and the calls of the i-th commit.
CASES = {
    "default": lambda: (REGRESS, steady(3000, 50, 10)),
    "wide": lambda: (REGRESS, steady(1000, 10, 5000)),
    "large budget": lambda: (dict(REGRESS, budget=16384), steady(17000, 50, 64)),
    "many classes": lambda: (CLASSIFY, steady(2000, 10, 20, 1000)),
    "wide, many classes": lambda: (dict(CLASSIFY, rule="bregman"), steady(500, 5, 4000, 500)),
    "quantiles, history": lambda: (
        dict(REGRESS, loss="quantile", quantiles=[i / 16 for i in range(1, 16)], history=512),
        steady(2000, 50, 1),
    ),
    "additive": lambda: (dict(REGRESS, kernel="additive", budget=2048), steady(2100, 10, 500)),
    "sum of kernels": lambda: (
        dict(REGRESS, kernel=["spline", "additive", "laplace"], budget=4096),
        steady(4200, 10, 30),
    ),
    "replay": lambda: (dict(KACZMARZ, replay=10_000, budget=16384), steady(500, 5, 100)),
    "late labels": lambda: (dict(REGRESS, budget=8192), (batch(3000, 20), late_labels)),
    "sparse": lambda: (dict(CLASSIFY, sparse=True), (words(10_000, 0), lambda i: [words(100, i)])),
    "narrow rows that replay wide ones": lambda: (
        dict(KACZMARZ, replay=1000),
        (batch(200, 5000), narrow_rows),
    ),
    "a batch that brings its classes": lambda: (
        dict(CLASSIFY, budget=2048),
        (batch(3000, 5, 2), lambda i: [batch(5000, 5, 1000, i)]),
    ),
}


def feed(daemon, commit):
    """Until it has worked so long that a checkpoint must have come."""
    enough = cpu_seconds(daemon) + sized(0.1, 2)
    with daemon.connect() as client:
        for i in itertools.takewhile(lambda _: cpu_seconds(daemon) < enough, itertools.count(1)):
            client.pipeline([(method, dict(params, model="m")) for method, params in commit(i)])
        return client.seen("m")


def time_a_start(daemon):
    daemon.start()
    seen = daemon.call("status", model="m")["seen"]  # which loads it
    seconds = cpu_seconds(daemon)
    daemon.kill()
    return seconds, seen


def go_back_to_the_longest_journal(daemon):
    """The checkpoint before the latest is kept, with the journal that made the latest one due."""
    latest, *earlier = [serial for serial, in query(daemon, CHECKPOINTS)]
    if earlier and latest - earlier[0] > 1:
        query(daemon, "DELETE FROM records WHERE serial >= ?", latest - 1)


@pytest.mark.parametrize("case", sized(["default"], CASES))
def test_replay_takes_under_a_second(tmp_path, case):
    options, ((method, past), commit) = CASES[case]()
    with Daemon(tmp_path) as daemon:
        daemon.call("create", model="m", **options)
        daemon.call(method, model="m", **past)
        seen = feed(daemon, commit)
        daemon.kill()
        as_left, recovered = time_a_start(daemon)
        assert recovered == seen
        go_back_to_the_longest_journal(daemon)
        start = max(as_left, time_a_start(daemon)[0])
        query(daemon, f"DELETE FROM records WHERE serial > ({CHECKPOINTS} LIMIT 1)")
        replay = start - time_a_start(daemon)[0]
    figure(f"{case}: {replay:.2f} s of CPU to replay, in a start of {start:.2f} s")
    assert SANITIZED or not SOAK or replay < 1


def test_a_checkpoint_after_every_sample_or_never_gives_the_same_predictions(tmp_path):
    """A clean stop writes a checkpoint, and the next start has nothing else."""

    def predictions(name, between):
        (tmp_path / name).mkdir()
        with Daemon(tmp_path / name) as daemon:
            for model, options in MODELS.items():
                daemon.call("create", model=model, **options)
            for lesson in zip(*lessons):
                with daemon.connect() as client:
                    yield client.pipeline(lesson)
                between(daemon)

    lessons = [
        [
            ("learn", dict(model=model, x=x, y=y, predictions=True))
            for x, y in zip(*mixed_samples(options["task"], sized(30, 300)))
        ]
        for model, options in MODELS.items()
    ]
    always = predictions("always", lambda daemon: (daemon.stop(), daemon.start()))
    assert list(always) == list(predictions("never", lambda _: None))
