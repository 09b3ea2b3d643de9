"""`assign` in bulk against faiss and scikit-learn, and one sample at a time against its share of a bulk call."""

import faiss
import numpy as np
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

import lloyd
import workloads
from harness import Row, Run, timed


def with_faiss(samples, prototypes):
    index = faiss.IndexFlatL2(samples.shape[1])
    index.add(prototypes)
    return timed(lambda: index.assign(samples, 1))


def with_sklearn(samples, prototypes):
    return timed(lambda: pairwise_distances_argmin(samples, prototypes))


PEERS = {"scikit-learn": with_sklearn, "faiss": with_faiss}


def with_protovq(ours, job, samples, prototypes, threads):
    return ours(job, "labels", **lloyd.described(samples), prototypes=prototypes, threads=threads)


def bulk_row(ours, name, data, k, target=2, peers=PEERS, threads=0):
    def side(assign):
        def run():
            with threadpool_limits(threads or None):
                return assign(data(), workloads.random_rows(data(), k))

        return run

    def distortion(labels):
        residuals = data()[:20_000].astype(float) - workloads.random_rows(data(), k)[np.ravel(labels)[:20_000].astype(int)]
        return {"distortion": np.mean(residuals**2) * residuals.shape[1]}

    sides = {peer: side(assign) for peer, assign in peers.items()}
    return Row(name, side(lambda x, w: with_protovq(ours, "assign", x, w, threads)), sides, target, distortion, 1e-12)


def single_row(ours, name, data, k):
    def run(job):
        return with_protovq(ours, job, data()[:20_000], workloads.random_rows(data(), k), 1)

    return Row(name, lambda: run("assign_one"), {"3 x bulk on one thread": lambda: Run(3 * run("assign").seconds)})


def rows(ours):
    for name, data, k in lloyd.WORKLOADS:
        yield bulk_row(ours, f"bulk, {name}", data, k)
    for name, data, k in lloyd.WORKLOADS:
        yield single_row(ours, f"20,000 one by one, {name}", data, k)
