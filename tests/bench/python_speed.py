"""The Python client's time over that of bare calls: medians of alternating rounds, in one run.

The bare calls pack float32 without looking, number nothing, and send one request at a time."""

import tempfile
import time

import numpy as np
import pandas as pd
from harness import Daemon, floats
from packaged import learnd

ROUNDS = 9


def batch_cases(model, bare, name, x, calls):
    y = np.asarray(x)[:, 0].copy()

    def learn():
        bare.call("learn", model="m", rows=floats(x), columns=8, labels=floats(y))

    def predict():
        return np.array(bare.call("predict", model="m", rows=floats(x), columns=8)["y"])

    yield f"partial_fit, {name}", calls, lambda: model.partial_fit(x, y), learn
    yield f"predict, {name}", calls, lambda: model.predict(x), predict


def cases(model, pipeline, bare):
    """Each one's name, count of calls in a round, call of the client, and bare call."""
    x = np.random.default_rng(0).normal(size=(200_000, 8))
    row = dict(zip("01234567", x[0].tolist()))

    def learn():
        bare.call("learn", model="m", x=row, y=1.5)

    def predict():
        bare.call("predict", model="m", x=row)

    yield "predict_one", 300, lambda: model.predict_one(row), predict
    yield "learn_one", 50, lambda: model.learn_one(row, 1.5), learn
    yield "learn_one, pipelined", 300, lambda: pipeline.learn_one(row, 1.5), learn
    yield from batch_cases(model, bare, "10 rows", x[:10], 50)
    yield from batch_cases(model, bare, "1,000 rows", x[:1000], 10)
    yield from batch_cases(model, bare, "frame of 1,000", pd.DataFrame(x[:1000]), 10)
    yield from batch_cases(model, bare, "200,000 float32", x.astype("f4"), 1)
    yield from batch_cases(model, bare, "200,000 float64", x, 1)
    yield from batch_cases(model, bare, "200,000 exact", x + np.eye(8)[7] * 1.7e9, 1)


def measure(call, count, pipeline):
    start = time.perf_counter()
    for _ in range(count):
        call()
    pipeline.flush()
    return (time.perf_counter() - start) / count


def main():
    with tempfile.TemporaryDirectory() as folder, Daemon(folder) as daemon:
        with daemon.connect() as bare, learnd.Client(daemon.address) as client:
            model = client.model("m", "regress", rule="kaczmarz")
            with model.pipelined() as pipeline:
                for name, count, *calls in cases(model, pipeline, bare):
                    rounds = [[measure(c, count, pipeline) for c in calls] for _ in range(ROUNDS)]
                    ratio, micros = np.median([(a / b, a * 1e6) for a, b in rounds], axis=0)
                    print(f"python    {name:30} x{ratio:.2f}  {micros:9,.0f} µs")


if __name__ == "__main__":
    main()
