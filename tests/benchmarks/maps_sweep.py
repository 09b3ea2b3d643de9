"""The online learners and BatchSom against R on small and large shapes, in the best and the worst layout. None may be slower."""

import functools

import numpy as np

import maps
import workloads
from harness import Row

EPOCHS = 4
# Rows, features, the side of the map, and the clusters in the data.
SHAPES = [
    (500_000, 1, 2, 1), (100_000, 2, 10, 20), (5_000, 2, 50, 1), (200_000, 7, 4, 20), (2_000, 33, 40, 1),
    (10_000, 100, 10, 20), (10_000, 960, 2, 1), (500, 960, 20, 20),
]
JOBS = {"kohonen": "Kohonen", "online": "Som", "one by one": "Som by learn_one", "batch": "BatchSom", "lvq1": "Lvq1"}
LAYOUTS = {"float by rows": 0, "double by columns": 1}


def inputs(count, features, side, clusters):
    samples = workloads.synthetic(count, features, clusters)
    labels = samples[:, 0] > np.median(samples[:, 0])
    return dict(
        samples=samples, labels=labels, start=samples[: side**2], start_labels=labels[: side**2], side=side, epochs=EPOCHS
    )


@functools.lru_cache(maxsize=1)
def with_r(job, shape):
    """One run serves both of our layouts."""
    radius = [0 if job == "kohonen" else shape[2] / 2, 0]
    return maps.with_r(job if job in ("batch", "lvq1") else "online", steps=EPOCHS * shape[0], radius=radius, **inputs(*shape))


def rows(ours):
    def with_protovq(job, shape, layout):
        return ours(job, first_radius=shape[2] / 2, double_by_columns=LAYOUTS[layout], **inputs(*shape))

    for job, learner in JOBS.items():
        for shape in SHAPES:
            for layout in LAYOUTS:
                yield Row(
                    f"{learner}, {shape[0]:,} x {shape[1]}, k = {shape[2] ** 2:,}, {layout}",
                    functools.partial(with_protovq, job, shape, layout), {"R": functools.partial(with_r, job, shape)},
                )
