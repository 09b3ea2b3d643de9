"""Memory and time at a size and at ten times it. Ten times the samples may cost twelve times the time."""

import lloyd
import workloads
from harness import Row, Run

# Rows at the usual size, features and prototypes.
SHAPES = [(500_000, 3, 256), (500_000, 16, 256), (50_000, 128, 1024), (15_000, 784, 256)]


def rows(ours):
    for count, features, k in SHAPES:

        def run(job, rows, count=count, features=features, k=k):
            samples = workloads.synthetic(10 * count, features, 100)
            start = workloads.random_rows(samples[:count], k)
            inputs = {"start": start, "prototypes": start, "iterations": 5, "threads": 0}
            return ours(job, **lloyd.described(samples[:rows]), **inputs)

        for job in ("fit", "fit_chunks", "assign"):
            for size in (count, 10 * count):
                # 32 MB, 16 bytes a sample and a few models; bounds and codes may add the size of the data.
                limit = 32 + (16 * size + 10 * 4 * k * features + (4 * size * features if job == "fit" else 0)) / 1e6
                tenth = {"12 x a tenth of the rows": lambda: Run(12 * run(job, count).seconds)} if size > count else {}
                name = f"{job}, {size:,} x {features}, k = {k:,}, at most {limit:.0f} MB"
                yield Row(name, lambda: run(job, size), tenth, megabytes=limit)

    count, features, k = 1_000_000, 384, 16_384
    limit = 32 + (16 * count + 10 * 4 * k * features + 4 * count * features) / 1e6
    for effort, level in enumerate(("quick", "moderate")):
        name = f"{level}, {count:,} x {features}, k = {k:,}, at most {limit:.0f} MB"
        inputs = lambda: lloyd.described(workloads.synthetic(count, features, 20_000))
        yield Row(name, lambda: ours("effort", **inputs(), k=k, effort=effort), {}, megabytes=limit)
