"""Fits and `assign` over many shapes, types and layouts. No cell may be slower than the fastest peer."""

import functools
import itertools

import lloyd
import lloyd_assign
import workloads

# Rows, features and prototypes.
SHAPES = [
    (5_000_000, 1, 2), (1_000_000, 1, 50), (50_000, 1, 1000),
    (100, 2, 2), (1_000_000, 2, 5), (100_000, 2, 300), (20_000, 2, 16_384),
    (1000, 7, 10), (1_000_000, 7, 2), (200_000, 7, 50), (20_000, 7, 2000),
    (100, 33, 20), (300_000, 33, 3), (50_000, 33, 200), (10_000, 33, 4096),
    (2000, 100, 50), (100_000, 100, 2), (50_000, 100, 17), (20_000, 100, 1000),
    (100, 960, 5), (20_000, 960, 2), (10_000, 960, 100), (5000, 960, 1000),
]  # fmt: skip

# Each shape takes two of these in turn, a pair being opposite in everything.
VARIANTS = [
    pair
    for order, clusters, threads in itertools.product("CF", (1, 30), (1, 2))
    for pair in [(("float32", order, clusters, threads), ("float64", "CF"[order == "C"], 31 - clusters, 3 - threads))]
]


@functools.lru_cache(maxsize=1)
def samples(count, features, clusters, scalar, order):
    return workloads.synthetic(count, features, clusters).astype(scalar, order=order)


# Where prototypes crowd, scikit-learn's rounding in float empties cells and sends it down another path.
JUDGE = "scikit-learn in double"


def in_double(samples, start, iterations):
    return lloyd.with_sklearn(samples.astype("float64", copy=False), start.astype("float64"), iterations)


def rows(ours):
    for number, (count, features, k) in enumerate(SHAPES):
        iterations = 10 if count * k < 100_000_000 else 3
        for scalar, order, clusters, threads in VARIANTS[3 * number % len(VARIANTS)]:
            data = functools.partial(samples, count, features, clusters, scalar, order)
            name = (
                f"{count:,} x {features}, k = {k:,}, {scalar} by {'rows' if order == 'C' else 'columns'}, "
                f"{'clustered' if clusters > 1 else 'structureless'}, {threads} thread{'s' * (threads > 1)}"
            )

            def able(peers):
                """Only scikit-learn computes in double."""
                return peers if scalar == "float32" else {"scikit-learn": peers["scikit-learn"]}

            fitters = (lloyd.PEERS if scalar == "float32" else {}) | {JUDGE: in_double}
            yield lloyd.row(ours, f"fit, {name}", data, k, iterations, 1, fitters, "fit", threads, JUDGE)
            yield lloyd_assign.bulk_row(ours, f"assign, {name}", data, k, 1, able(lloyd_assign.PEERS), threads)
            if number % 3 == 0 and scalar == "float32":
                yield lloyd.row(ours, f"chunks, {name}", data, k, iterations, 1, fitters, "fit_chunks", threads, JUDGE)
