"""Writes scores.hpp: scikit-learn's scores for some predictions. Run it in this folder."""
import numpy as np
import sklearn
from sklearn import metrics
from sklearn.calibration import calibration_curve


def listed(values):
    return "{" + ", ".join(repr(value) for value in np.ravel(values).tolist()) + "}"


def case(classes, random):
    # Thirty-seconds give ties, and a softened truth gives mistakes.
    p = (1 + random.multinomial(32 - len(classes), random.dirichlet(np.ones(len(classes)), 30))) / 32
    truth = np.array([random.choice(classes, p=row) for row in p])
    predicted = np.array(classes)[p.argmax(1)]
    auc = metrics.roc_auc_score(truth, p[:, 1] if len(classes) == 2 else p, multi_class="ovr")
    observed, confidence = calibration_curve(truth == predicted, p.max(1), n_bins=10)
    counts = np.bincount(np.ceil(p.max(1) * 10).astype(int))
    error = np.average(abs(observed - confidence), weights=counts[counts > 0])
    scores = [metrics.accuracy_score(truth, predicted), metrics.balanced_accuracy_score(truth, predicted),
              metrics.log_loss(truth, p), auc, error]
    parts = [classes, truth, predicted, p, scores, metrics.confusion_matrix(truth, predicted),
             metrics.precision_score(truth, predicted, average=None),
             calibration_curve(truth == classes[0], p[:, 0], n_bins=10)[0]]
    return "{" + ",\n".join(map(listed, parts)) + "}"


generator = np.random.default_rng(0)
cases = ",\n".join(case(classes, generator) for classes in ([0, 1], [-4, 2, 7, 9]))
with open("scores.hpp", "w") as out:
    out.write(f"""// Written by scores.py with scikit-learn {sklearn.__version__}.
#pragma once

#include <cstdint>
#include <vector>

namespace oracles {{

struct ScoreCase {{
  std::vector<std::int64_t> classes, truth, predicted;
  std::vector<double> probabilities;
  std::vector<double> scores;  // accuracy, balanced accuracy, log loss, AUC, calibration error
  std::vector<double> confusion, precisions, observed_rates_of_first_class;
}};

inline const std::vector<ScoreCase> score_cases{{{cases}}};

}}  // namespace oracles
""")
