"""Refits the constants of learners/itlvq/recipe.hpp on development data.

  recipes.py try 'size=2,gate_penalty=1' ...   the loss of single runs with each of these changes to the defaults
  recipes.py search COUNT                      draws recipes around the present ones, and picks a set that covers the data

Development data is the KEEL tables of accuracy.py's DEVELOPMENT, the KINDS of awkward.py, Letter's training rows, and
the training rows of those real tables that have over 3,000 rows. No row that a reported figure is tested on is among
the last three.
"""

import functools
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
    runs = [awkward.classify(ours, data, "one_run", constants(changes), threads=1) for data in sets.values()]
    return np.array([[*calibrated_scores(run.value["probabilities"], data), run.seconds]
                     for run, data in zip(runs, sets.values())])


def cost(losses):
    """Differences count in proportion to the loss, unless it is small anyway."""
    return np.log(losses + 0.1).mean(-1)


def varied(changes, rng):
    fixed = ("growth", "halving_width", "held_out_rows", "trial_steps", "handicap", "round_steps", "tolerance")
    recipe = {name: value if name in fixed or rng.random() < 0.6 else float(f"{value * 3 ** rng.uniform(-1, 1):.2g}")
              for name, value in (DEFAULTS | changes).items()}
    return {name: value for name, value in recipe.items() if value != DEFAULTS[name]}


def cover(losses, count):
    """Greedily, the recipes whose best loss on each set costs least."""
    chosen, best = [], np.full(losses.shape[1], np.inf)
    for _ in range(count):
        chosen.append(cost(np.minimum(best, losses)).argmin())
        best = np.minimum(best, losses[chosen[-1]])
        yield chosen[-1], cost(best)


def search(ours, count):
    rng, present = np.random.default_rng(0), present_recipes()
    tried = present + [varied(present[i % len(present)], rng) for i in range(count)]
    losses = np.array([single_runs(ours, changes, development())[:, 1] for changes in tried])
    print(f"the present recipes cost {cost(losses[: len(present)].min(0)):.4f}")
    for i, total in cover(losses, len(present)):
        print(f"{total:.4f} with", {name: tried[i][name] for name in DEFAULTS if name in tried[i]})


if __name__ == "__main__":
    program = Program(driver.build(driver.source_of("classifier")))
    if sys.argv[1] == "search":
        search(program, int(sys.argv[2]))
    for text in sys.argv[2:] if sys.argv[1] == "try" else []:
        results = single_runs(program, changes_in(text), development())
        print(f"{text}: cost {cost(results[:, 1]):.4f}, accuracy {results[:, 0].mean():.2f}, {results[:, 2].sum():.1f} s")
