"""Whole fits with default settings, and k-means++ alone. Times are summed and distortions averaged over the seeds."""

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus

import lloyd
import workloads
from harness import Row, timed

SKLEARN = {
    "defaults": lambda samples, k, seed: KMeans(k, random_state=seed).fit(samples).cluster_centers_,
    "seeding": lambda samples, k, seed: kmeans_plusplus(samples, k, random_state=seed)[0],
}


def row(ours, job, name, data, k, seeds):
    def mean_distortion(stack):
        fits = np.reshape(stack, (seeds, k, -1))
        return {"distortion": np.mean([lloyd.distortion(data(), fit)["distortion"] for fit in fits])}

    return Row(
        f"{job}, {name}, k = {k}, {seeds} seed{'s' * (seeds > 1)}",
        lambda: ours(job, "prototypes", **lloyd.described(data()), k=k, seeds=seeds),
        {"scikit-learn": lambda: timed(lambda x=data(): [SKLEARN[job](x, k, seed) for seed in range(seeds)])},
        target=2,
        errors=mean_distortion,
    )


def rows(ours):
    letter, mnist = lambda: workloads.letter()[0], lambda: workloads.mnist()[0]
    for job in SKLEARN:
        yield row(ours, job, "Letter", letter, 26, 20)
        yield row(ours, job, "Letter", letter, 256, 10)
        yield row(ours, job, "MNIST", mnist, 10, 5)
        yield row(ours, job, "MNIST", mnist, 64, 2)
        yield row(ours, job, "photo colours", workloads.colours, 64, 2)
