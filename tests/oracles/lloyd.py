"""Writes lloyd.hpp, the results of scikit-learn:  python tests/oracles/lloyd.py > tests/oracles/lloyd.hpp"""

import textwrap

import numpy as np
import sklearn
from sklearn.cluster import KMeans

ROWS, FEATURES, PROTOTYPES = 2000, 4, 20

# The test builds the same samples and weights.
index = np.arange(ROWS * FEATURES, dtype=np.int64).reshape(ROWS, FEATURES)
samples = index**3 % 10007 / 10007
weights = 1.0 + np.arange(ROWS) % 3


def define(name, iterations, sample_weight):
    fit = KMeans(PROTOTYPES, init=samples[:PROTOTYPES], n_init=1, max_iter=iterations, tol=0)
    fit.fit(samples, sample_weight=sample_weight)
    total = ROWS if sample_weight is None else sample_weight.sum()
    text = ", ".join(f"{value:.15g}" for value in fit.cluster_centers_.ravel())
    lines = textwrap.wrap(text, 120, initial_indent="    ", subsequent_indent="    ")
    print(f"inline constexpr int {name}_iterations = {fit.n_iter_};")
    print(f"inline constexpr double {name}_distortion = {fit.inertia_ / total:.15g};")
    print(f"inline constexpr double {name}_prototypes[] = {{", *lines, "};\n", sep="\n")


print(f"// Written by lloyd.py with scikit-learn {sklearn.__version__}.")
print("#pragma once\n\n// clang-format off\nnamespace oracles::lloyd {\n")
define("early", 5, None)
define("converged", 300, None)
define("weighted", 300, weights)
print("}  // namespace oracles::lloyd")
