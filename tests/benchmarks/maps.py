"""Online maps, batch maps and LVQ1, each from the peer's start and on the peer's schedule.

Needs R with the packages kohonen and class.
"""

import math
import pathlib
import subprocess
import tempfile

import minisom
import numpy as np
import somoclu
import xpysom

import workloads
from harness import Row, Run, timed

SIDE = 20
EPOCHS = 10
WIDTH = 6  # The first standard deviation of a Gaussian neighbourhood; the last is 1.
RADIUS = 12  # The first radius of a bubble, which falls to 0. It is about R's default for this map.


def patches():
    return workloads.patches(4, 4, 100_000)


def images():
    return workloads.mnist()[0][:10_000]


def two_nearest(samples, prototypes):
    """Indices of each sample's two nearest prototypes, and the distance to the first."""
    samples, prototypes = samples.astype(np.float64), np.reshape(prototypes, (-1, samples.shape[1])).astype(np.float64)
    scores = (prototypes**2).sum(axis=1) - 2 * samples @ prototypes.T
    first = scores.argmin(axis=1)
    scores[np.arange(len(samples)), first] = np.inf
    return first, scores.argmin(axis=1), np.linalg.norm(samples - prototypes[first], axis=1)


def map_errors(samples, prototypes, hexagonal=False):
    """Diagonal neighbours count as adjacent on a square grid, as in MiniSom."""
    first, second, distances = two_nearest(samples, prototypes)
    units = np.size(prototypes) // samples.shape[1]
    row, column = np.divmod(np.arange(units), math.isqrt(units))
    places = column + row % 2 / 2 + 1j * row * np.sqrt(0.75) if hexagonal else column + 1j * row
    return {"quantization": distances.mean(), "topographic": np.mean(abs(places[first] - places[second]) > 1.5)}


def mirrored(prototypes):
    """R and MiniSom shift the odd rows of this hexagonal map to the left, protovq to the right."""
    return prototypes.reshape(SIDE, SIDE, -1)[:, ::-1].reshape(SIDE**2, -1)


def with_r(job, samples, side=SIDE, seed=0, **inputs):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        for key, value in dict(inputs, samples=samples, seed=seed, side=side).items():
            np.asarray(value, np.float64).tofile(folder / key)
        script = pathlib.Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, job, folder, str(samples.shape[1])], check=True)
        result = np.fromfile(folder / "result")
    return Run(result[0], result[1:].reshape(-1, samples.shape[1]))


def online_with_r(samples, start, steps, seed):
    run = with_r("online", samples, seed=seed, start=mirrored(start), epochs=steps // len(samples), radius=[RADIUS, 0])
    return Run(run.seconds, mirrored(run.value))


def online_with_minisom(samples, start, steps, seed):
    som = minisom.MiniSom(
        SIDE, SIDE, samples.shape[1], WIDTH, 0.1, "linear_decay_to_zero", topology="hexagonal", random_seed=seed,
        sigma_decay_function="linear_decay_to_one",
    )
    by_column = som.get_weights()
    by_column[:] = mirrored(start).reshape(SIDE, SIDE, -1).swapaxes(0, 1)
    run = timed(lambda: som.train(samples, steps, random_order=True))
    return Run(run.seconds, mirrored(by_column.swapaxes(0, 1)))


def batch_with_r(samples, start, epochs, seed):
    return with_r("batch", samples, seed=seed, start=start, epochs=epochs, radius=[RADIUS, 0])


def batch_with_somoclu(samples, start, epochs, seed):
    som = somoclu.Somoclu(SIDE, SIDE, initialcodebook=start.copy(), compactsupport=False, std_coeff=1.0)
    return timed(lambda: (som.train(samples, epochs, radius0=WIDTH, radiusN=1), som.codebook)[1])


def batch_with_xpysom(samples, start, epochs, seed):
    som = xpysom.XPySom(SIDE, SIDE, samples.shape[1], WIDTH, 1, decay_function="linear", std_coeff=1.0, xp=np)
    som.get_weights()[:] = start.reshape(SIDE, SIDE, -1)
    return timed(lambda: (som.train(samples, epochs), som.get_weights())[1])


def map_row(ours, name, job, data, length, peers, target):
    def side(fit):
        return lambda seed: fit(data(), workloads.random_rows(data(), SIDE**2, seed), length, seed)

    def with_protovq(samples, start, length, seed):
        settings = dict(length=length, side=SIDE, width=WIDTH, radius=RADIUS, seed=seed)
        return ours(job, "prototypes", samples=samples, start=start, **settings)

    return Row(
        name, side(with_protovq), {peer: side(fit) for peer, fit in peers.items()}, target,
        errors=lambda prototypes: map_errors(data(), prototypes, hexagonal=job.startswith("online")), seeded=True,
    )


def lvq_row(ours):
    def inputs():
        samples, labels = workloads.letter()
        chosen = np.concatenate([np.flatnonzero(labels == label)[:20] for label in range(26)])
        return dict(samples=samples, labels=labels, start=samples[chosen], start_labels=labels[chosen], steps=500_000)

    def errors(prototypes):
        samples, labels = workloads.letter("test")
        return {"test error": np.mean(inputs()["start_labels"][two_nearest(samples, prototypes)[0]] != labels)}

    return Row(
        "LVQ1, Letter, 520 prototypes, 500,000 steps", lambda seed: ours("lvq1", "prototypes", seed=seed, **inputs()),
        {"R class": lambda seed: with_r("lvq1", seed=seed, **inputs())}, 15, errors, seeded=True,
    )


def rows(ours):
    for name, data, steps in ("100,000 x 16 patches", patches, 500_000), ("10,000 MNIST images", images, 20_000):
        online, batch = f"{name}, {steps:,} steps", f"{name}, {EPOCHS} epochs"
        yield map_row(ours, f"Som, bubble, {online}", "online bubble", data, steps, {"R kohonen": online_with_r}, 15)
        yield map_row(
            ours, f"Som, Gaussian, {online}", "online gaussian", data, steps, {"MiniSom": online_with_minisom}, 15
        )
        yield map_row(ours, f"BatchSom, bubble, {batch}", "batch bubble", data, EPOCHS, {"R kohonen": batch_with_r}, 15)
        yield map_row(
            ours, f"BatchSom, Gaussian, {batch}", "batch gaussian", data, EPOCHS,
            {"Somoclu": batch_with_somoclu, "XPySom": batch_with_xpysom}, {"Somoclu": 15, "XPySom": 3},
        )
    yield lvq_row(ours)
