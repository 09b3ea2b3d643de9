"""ITLVQ's epochs against PyTorch, and one prediction against its share of a bulk call, over many shapes."""

import functools

import numpy as np

import itlvq
import workloads
from harness import Row

# Rows, features, prototypes and the clusters in the data.
SHAPES = [
    (200_000, 1, 2, 1), (100, 2, 8, 4), (50_000, 2, 1000, 30), (100_000, 7, 20, 1), (20_000, 33, 4096, 30),
    (20_000, 100, 50, 1), (10_000, 960, 2, 1), (5000, 960, 1000, 30),
]  # fmt: skip
MODELS = ["default", "default, column-major", "default, double"]


@functools.lru_cache(maxsize=1)
def data(count, features, clusters):
    samples = workloads.synthetic(count, features, clusters)
    labels = (samples[:, 0] > np.median(samples[:, 0])).astype(np.int64)
    return samples, labels, np.resize(samples, (5000, features)), None


def rows(ours):
    for count, features, k, clusters in SHAPES:
        name, epochs = f"{count:,} x {features}, k = {k:,}", max(2, 20_000 // count)

        def run(job, model="default"):
            return itlvq.call(ours, job, data(count, features, clusters), model, k, epochs=epochs)

        def with_torch():
            return itlvq.torch_epochs(data(count, features, clusters), k, epochs, min(count, 256 if count > 4096 else 128))

        for model in MODELS:
            yield Row(f"epochs, {name} ({model})", functools.partial(run, "epochs", model), {"PyTorch": with_torch})
        bulk = {"bulk on one thread": functools.partial(run, "predict_serial")}
        yield Row(f"one by one, {name} at most", functools.partial(run, "predict_one"), bulk, target=1 / 3)
