"""The errors of 10x10 maps under each library's defaults, as means over seeds. Fails if a peer is better on both.

Run it with the Python that has requirements.txt. MiniSom has no default number of steps and gets protovq's.
"""

import sys

import minisom
import numpy as np

import driver
import maps
import workloads
from harness import Program

SIDE, STEPS, SEEDS = 10, 100_000, 3


def with_minisom(samples, seed):
    som = minisom.MiniSom(SIDE, SIDE, samples.shape[1], random_seed=seed)
    som.random_weights_init(samples)
    som.train(samples, STEPS, random_order=True)
    return som.get_weights()


def mean_errors(samples, fit):
    return np.mean([list(maps.map_errors(samples, fit(samples, seed)).values()) for seed in range(SEEDS)], axis=0)


def main():
    program = Program(driver.build(driver.source_of("maps")))

    def with_protovq(job):
        return lambda samples, seed: program(job, "prototypes", samples=samples, side=SIDE, seed=seed).value

    ours = {"Som": with_protovq("online defaults"), "BatchSom": with_protovq("batch defaults")}
    peers = {"MiniSom": with_minisom, "R kohonen": lambda x, seed: maps.with_r("defaults", x, SIDE, seed).value}
    beaten = False
    print("| Data | Learner | Quantization error | Topographic error |\n| --- | --- | --- | --- |")
    for name, samples in ("Letter, 16,000 rows", workloads.letter()[0]), ("MNIST, 5,000", workloads.mnist()[0][:5000]):
        errors = {side: mean_errors(samples, fit) for side, fit in (ours | peers).items()}
        for side, (quantization, topographic) in errors.items():
            print(f"| {name} | {side} | {quantization:.3f} | {topographic:.3f} |", flush=True)
        beaten |= any((errors[peer] < errors[side]).all() for side in ours for peer in peers)
    return int(beaten)


if __name__ == "__main__":
    sys.exit(main())
