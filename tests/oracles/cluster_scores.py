"""Prints scikit-learn's scores for the rows of tests/evaluation/clusters_test.cpp."""

import numpy as np
from sklearn import metrics

i, j = np.ogrid[:700, :5]
groups = np.where(i[:, 0] == 3, 9, i[:, 0] ** 2 % 7)  # uneven, and one row alone
x = np.sin(i * (j + 1) + j) + 0.4 * (groups[:, None] * (j + 1) % 5)
for score in metrics.silhouette_score, metrics.davies_bouldin_score, metrics.calinski_harabasz_score:
    print(score.__name__, repr(float(score(x, groups))))
