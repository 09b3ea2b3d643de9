"""Twenty Lloyd iterations in float, from the same start where the peer accepts one."""

import faiss
import numpy as np
import superkmeans
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

import workloads
from harness import Row, timed

WORKLOADS = [
    ("photo colours, 546,560 x 3, k = 256", workloads.colours, 256),
    ("4x4 patches, 500,000 x 16, k = 256", lambda: workloads.patches(4, 4, 500_000), 256),
    ("8x16 patches, 200,000 x 128, k = 1,024", lambda: workloads.patches(8, 16, 200_000), 1024),
    *((f"MNIST, 60,000 x 784, k = {k:,}", lambda: workloads.mnist()[0], k) for k in (10, 256, 1024)),
]


def described(samples):
    """The inputs that tell lloyd.cpp about the samples."""
    return {"samples": samples, "double": samples.dtype == np.float64, "by_columns": not samples.flags.c_contiguous}


def distortion(samples, prototypes):
    prototypes = np.reshape(prototypes, (-1, samples.shape[1])).astype(samples.dtype)
    residuals = samples - prototypes[pairwise_distances_argmin(samples, prototypes)]
    return {"distortion": np.einsum("ij,ij->i", residuals, residuals).mean(dtype=np.float64)}


def with_sklearn(samples, start, iterations):
    learner = KMeans(len(start), init=start, n_init=1, max_iter=iterations, tol=0)
    return timed(lambda: learner.fit(samples).cluster_centers_)


def with_faiss(samples, start, iterations):
    learner = faiss.Kmeans(
        samples.shape[1], len(start), niter=iterations, min_points_per_centroid=1, max_points_per_centroid=len(samples)
    )
    return timed(lambda: (learner.train(samples, init_centroids=start), learner.centroids)[1])


def with_superkmeans(samples, start, iterations):
    learner = superkmeans.SuperKMeans(
        len(start), samples.shape[1], hierarchical=False, iters=iterations, sampling_fraction=1.0,
        max_points_per_cluster=len(samples), early_termination=False, n_threads=faiss.omp_get_max_threads(),
    )
    return timed(lambda: learner.train(samples))


PEERS = {"scikit-learn": with_sklearn, "faiss": with_faiss, "SuperKMeans": with_superkmeans}


def row(ours, name, data, k, iterations=20, target=2, peers=PEERS, job="fit", threads=0, judge="scikit-learn"):
    """Fits from k random rows of `data()`, in its scalar type and storage order."""

    def side(fit):
        def run():
            with threadpool_limits(threads or None):
                return fit(data(), workloads.random_rows(data(), k), iterations)

        return run

    def with_protovq(samples, start, iterations):
        return ours(job, "prototypes", **described(samples), start=start, iterations=iterations, threads=threads)

    return Row(
        name, side(with_protovq), {peer: side(fit) for peer, fit in peers.items()}, target,
        errors=lambda prototypes: distortion(data(), prototypes), slack=0.001, judges=(judge,),
    )


def rows(ours):
    for workload in WORKLOADS:
        yield row(ours, *workload)
