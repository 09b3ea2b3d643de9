"""k-means on text embeddings at each level of effort: the time, the distortion, and the recall of an inverted index.

A row named "target" times the peer that its target is set against. Each row named "other" times one of the rest.
"""

import functools
import itertools

import faiss
import numpy as np
import superkmeans
from sklearn.cluster import MiniBatchKMeans

import lloyd
import workloads
from harness import Row, timed

DATA = {"glosses": workloads.glosses, "word pieces": workloads.word_pieces}
EFFORTS = ("quick", "moderate", "full")
QUERIES, NEIGHBOURS, PROBED = 500, 10, 0.01


def with_superkmeans(samples, k, flat, quantizer="f32"):
    """Flat is ten iterations on all rows. The tree is SuperKMeans's default above 100,000 rows."""
    exhaustive = {"sampling_fraction": 1.0, "max_points_per_cluster": len(samples), "early_termination": False}
    learner = superkmeans.SuperKMeans(
        k, samples.shape[1], hierarchical=not flat, quantizer=quantizer, n_threads=faiss.omp_get_max_threads(),
        **(exhaustive if flat else {}),
    )
    return timed(lambda: learner.train(samples))


def with_faiss(samples, k):
    learner = faiss.Kmeans(samples.shape[1], k)
    return timed(lambda: (learner.train(samples), learner.centroids)[1])


def with_minibatches(samples, k):
    return timed(lambda: MiniBatchKMeans(k, random_state=0, compute_labels=False).fit(samples).cluster_centers_)


PEERS = {
    f"SuperKMeans {shape}{suffix}": functools.partial(with_superkmeans, flat=shape == "flat", quantizer=quantizer)
    for quantizer, suffix in (("f32", ""), ("sq8", " sq8"), ("lvq4", " lvq4"), ("rabitq", " rabitq"))
    for shape in ("flat", "tree")
} | {"faiss": with_faiss, "MiniBatchKMeans": with_minibatches}

# Our fit, its peer, the speed-up to reach, and by how much our distortion may exceed the peer's.
TARGETS = [
    ("ten iterations", "SuperKMeans flat", 2, 0.005),
    ("full", "SuperKMeans flat", 1, 0),
    ("moderate", "SuperKMeans flat", 4, 0.005),
    ("quick", "SuperKMeans tree", 2, 0),
]


@functools.cache
def true_neighbours(data):
    """Some rows as queries, and the nearest other rows of each. All rows have length 1."""
    queries = np.random.default_rng(1).choice(len(data()), QUERIES, replace=False)
    cosines = data()[queries] @ data().T
    cosines[np.arange(QUERIES), queries] = -1
    return queries, np.argpartition(-cosines, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]


def quality(ours, data, prototypes):
    """The recall is the share of true neighbours in a query's nearest cells, which hold 1% of the rows together."""
    samples, prototypes = data(), np.asarray(prototypes, np.float32)
    labels = ours("assign", "labels", **lloyd.described(samples), prototypes=prototypes, threads=0).value.ravel().astype(int)
    residuals = samples - prototypes[labels]
    queries, neighbours = true_neighbours(data)
    order = np.argsort((prototypes**2).sum(axis=1) - 2 * samples[queries] @ prototypes.T, axis=1)
    sizes = np.bincount(labels, minlength=len(prototypes))[order]
    read = np.empty(order.shape)  # The share of each cell that a query reads; the last one is read in part.
    np.put_along_axis(read, order, np.clip((PROBED * len(samples) - sizes.cumsum(axis=1) + sizes) / np.maximum(sizes, 1), 0, 1), 1)
    return {
        "distortion": np.einsum("ij,ij->i", residuals, residuals).mean(dtype=np.float64),
        "recall": np.take_along_axis(read, labels[neighbours], axis=1).mean(),
    }


@functools.cache
def run_of(peer, data, k, repeat):
    """Several rows share each run of a peer."""
    return PEERS[peer](data(), k)


def row(ours, name, data, k, level, peer, target=0, slack=np.inf):
    def fit():
        inputs = lloyd.described(data())
        if level in EFFORTS:
            return ours("effort", "prototypes", **inputs, k=k, effort=EFFORTS.index(level))
        return ours("fit", "prototypes", **inputs, start=workloads.random_rows(data(), k), iterations=10, threads=0)

    repeats = itertools.count()
    return Row(
        f"{'target' if target else 'other'}, {name}, k = {k:,}, {level}, {peer}", fit,
        {peer: lambda: run_of(peer, data, k, next(repeats))}, target,
        errors=lambda prototypes: quality(ours, data, prototypes), slack=slack, shown_only=("recall",),
    )


def rows(ours):
    others = [("quick", peer) for peer in PEERS if all(peer != target[1] for target in TARGETS)]
    for (name, data), k, comparison in itertools.product(DATA.items(), (256, 1024, 4096), TARGETS + others):
        yield row(ours, name, data, k, *comparison)
