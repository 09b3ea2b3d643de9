"""The exact silhouette, Davies-Bouldin and Calinski-Harabasz against scikit-learn, for the cells of random rows."""

import functools

from sklearn import metrics

import workloads
from harness import Row, timed

SCORES = {
    "silhouette": metrics.silhouette_score,
    "Davies-Bouldin": metrics.davies_bouldin_score,
    "Calinski-Harabasz": metrics.calinski_harabasz_score,
}
DATA = [
    ("photo colours", lambda: workloads.colours()[::5], 5),
    ("Letter", lambda: workloads.letter()[0], 26),
    ("MNIST", lambda: workloads.mnist()[0], 10),
]


def row(ours, score, name, data, k):
    @functools.cache
    def inputs():
        samples = data()[: 10_000 if score == "silhouette" else None].copy()
        return samples, metrics.pairwise_distances_argmin(samples, workloads.random_rows(samples, k))

    def with_sklearn():
        samples, groups = inputs()
        return timed(lambda: SCORES[score](samples, groups))

    return Row(
        f"{score}, {name}, {k} groups",
        lambda: ours(score, "score", samples=inputs()[0], groups=inputs()[1]),
        {"scikit-learn": with_sklearn},
        target=5,
        errors=lambda value: {"size": abs(value), "1/size": 1 / abs(value)},  # so neither may be the larger
        slack=1e-3,
    )


def rows(ours):
    return (row(ours, score, *workload) for score in SCORES for workload in DATA)
