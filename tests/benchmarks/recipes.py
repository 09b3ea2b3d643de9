"""Refits the constants of learners/itlvq/recipe.hpp on development data.

  recipes.py try 'size=2,gate_penalty=1' ...   the loss of single runs with each of these changes to the defaults
  recipes.py search COUNT                      tries so many random changes to the default recipes, and prints those that help

Development data is the KEEL tables of accuracy.py's DEVELOPMENT, the KINDS of awkward.py, Letter's training rows, and
the training rows of those real tables that have over 3,000 rows. No row that a reported figure is tested on is among
the last three.
"""

import concurrent.futures
import functools
import os
import re
import sys

import numpy as np

import accuracy
import awkward
import driver
import workloads
from harness import Program

HEADER = (driver.ROOT / "include/protovq/learners/itlvq/recipe.hpp").read_text()
DEFAULTS = {name: float(value) for name, value in re.findall(r"^  double (\w+) = ([\d.e-]+);", HEADER, re.M)}


def changes_in(text):
    return {name: float(value) for name, value in re.findall(r"(\w+) ?= ?([\d.e-]+)", text)}


def present_recipes():
    return [changes_in(text) for text in re.findall(r"\{([^{}]*)\}", HEADER[HEADER.index("default_recipes"):])]


def constants(*recipes):
    return [list((DEFAULTS | changes).values()) for changes in recipes]


def validation_split(x, y, most=3000):
    """Two thirds to train on, and the other rows of the same classes."""
    order = np.random.default_rng(100).permutation(len(y))[: most * 3 // 2]
    train, rest = np.split(order, [len(order) * 2 // 3])
    classes = np.unique(y[train])
    rest = rest[np.isin(y[rest], classes)]
    return x[train], np.searchsorted(classes, y[train]), x[rest], np.searchsorted(classes, y[rest])


@functools.cache
def development():
    sets = {name: validation_split(*accuracy.keel(name)) for name in accuracy.DEVELOPMENT}
    for path in accuracy.real_tables():
        x, y = accuracy.plain_matrix(path)
        training = np.arange(len(y)) % 4 > 0
        if len(y) > 3000:
            sets[path.stem] = validation_split(x[training], y[training])
    sets["letter"] = validation_split(*workloads.letter(), most=6000)
    return sets | {name: make(np.random.default_rng(100)) for name, make in awkward.KINDS.items()}


def calibrated_scores(probabilities, data):
    """A single run is not calibrated, so it is scored at the best of some temperatures."""
    rates = np.bincount(data[1]) / len(data[1])
    tempered = (rates * (probabilities / rates + 1e-9) ** power for power in 2 ** np.arange(-1.5, 2.1, 0.25))
    return min((awkward.scores(p / p.sum(1, keepdims=True), data[3]) for p in tempered), key=lambda pair: pair[1])


def single_runs(ours, changes, sets):
    """Accuracy, loss and seconds on each set."""
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = list(pool.map(lambda data: awkward.classify(ours, data, "one_run", constants(changes), threads=1), sets.values()))
    return np.array([[*calibrated_scores(run.value["probabilities"], data), run.seconds]
                     for run, data in zip(runs, sets.values())])


def cost(losses):
    """Differences count in proportion to the loss, unless it is small anyway."""
    return np.log(losses + 0.1).mean(-1)


def varied(changes, rng):
    """A few of the constants that shape a run, scaled. Those that set its time or steer the selection are left alone."""
    recipe = DEFAULTS | changes
    shaping = list(DEFAULTS)[list(DEFAULTS).index("pace"): list(DEFAULTS).index("held_out_rows")]
    for name in rng.choice([name for name in ["size", *shaping] if recipe[name] > 0], 4, replace=False):
        recipe[name] = float(f"{recipe[name] * 2 ** (rng.choice([-1, 1]) * rng.uniform(0.4, 1.1)):.2g}")
    return {name: value for name, value in recipe.items() if value != DEFAULTS[name]}


def set_cost(results):
    """The cost when each table takes about its best recipe, as noisy trials would. Errors count beside the loss."""
    costs = np.log(results[..., 1] + 0.1) + 0.5 * np.log(110 - results[..., 0])
    chances = np.exp((costs.min(0) - costs) / 0.05)
    return ((chances * costs).sum(0) / chances.sum(0)).mean()


def search(ours, count, sets):
    """Keeps each random change that clearly lowers the cost of the whole set of recipes."""
    rng, recipes = np.random.default_rng(0), present_recipes()
    results = np.array([single_runs(ours, changes, sets) for changes in recipes])
    print(f"{set_cost(results):.4f} at the start", flush=True)
    for turn in range(count):
        i = turn % len(recipes)
        changes, tried = varied(recipes[i], rng), results.copy()
        tried[i] = single_runs(ours, changes, sets)
        if set_cost(tried) < set_cost(results) - 0.002:
            recipes[i], results = changes, tried
            print(f"{set_cost(results):.4f} with recipe {i}:", ",".join(f"{k}={v:g}" for k, v in changes.items()), flush=True)


if __name__ == "__main__":
    program = Program(driver.build(driver.source_of("classifier")))
    if sys.argv[1] == "search":
        search(program, int(sys.argv[2]), {name: data for name, data in development().items() if data[0].size < 300_000})
    for text in sys.argv[2:] if sys.argv[1] == "try" else []:
        results = single_runs(program, changes_in(text), development())
        print(f"{text}: cost {cost(results[:, 1]):.4f}, accuracy {results[:, 0].mean():.2f}, {results[:, 2].sum():.1f} s")
