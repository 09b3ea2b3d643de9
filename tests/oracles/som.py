"""Writes som.hpp, the results of MiniSom:  python tests/oracles/som.py > tests/oracles/som.hpp"""

import importlib.metadata
import textwrap

import numpy as np
from minisom import MiniSom

ROWS, COLUMNS, STEPS = 4, 5, 300
random = np.random.default_rng(1)
samples = random.standard_normal((50, 3)).round(3)
start = random.standard_normal((ROWS, COLUMNS, 3)).round(3)


def by_row(values):
    """MiniSom indexes by column first. It shifts every other row to the left, which is protovq's map in a mirror."""
    return values.swapaxes(0, 1)[:, ::-1]


def started(**options):
    som = MiniSom(COLUMNS, ROWS, 3, sigma=2, **options)
    by_row(som.get_weights())[:] = start
    return som


def define(name, values):
    text = ", ".join(f"{value:.15g}" for value in np.ravel(values))
    lines = textwrap.wrap(text, 120, initial_indent="    ", subsequent_indent="    ")
    print(f"inline constexpr double {name}[] = {{", *lines, "};", sep="\n")


print(f"#pragma once\n// Written by som.py with MiniSom {importlib.metadata.version('minisom')}.")
print("// clang-format off\nnamespace oracles::som {")
define("samples", samples)
define("start", start)

som = started(learning_rate=0.5)
som.train(samples, STEPS)
define("grid_asymptotic", by_row(som.get_weights()))
define("grid_errors", [som.quantization_error(samples), som.topographic_error(samples)])
define("grid_hits", by_row(som.activation_response(samples)))
define("grid_u_matrix", by_row(som.distance_map("mean")))

linear = dict(decay_function="linear_decay_to_zero", sigma_decay_function="linear_decay_to_one")
som = started(learning_rate=0.5, topology="hexagonal", **linear)
som.train(samples, STEPS)
define("hexagonal_linear", by_row(som.get_weights()))

som = started(decay_function=lambda *_: 1, sigma_decay_function="linear_decay_to_one")
som.train_batch_offline(samples, 5)
define("grid_batch", by_row(som.get_weights()))
print("}  // namespace oracles::som")
