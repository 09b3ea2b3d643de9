"""The default classifier on awkward synthetic tables, against the best of four peers: `awkward.py [SEEDS] [KIND...]`.

A kind holds if, on every seed, ITLVQ is within 3 points of the best peer's accuracy and 0.1 of the best log loss.
The recipes were fitted with KINDS, on seeds from 100 on. UNTRIED had no part in that.
"""

import sys
import warnings

import numpy as np
from sklearn.datasets import make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TEST_ROWS = 2000


def split(rows, x, y):
    return x[:rows].astype(np.float32), y[:rows].astype(int), x[rows:].astype(np.float32), y[rows:].astype(int)


def normal(rng, rows, features):
    return rng.standard_normal((rows + TEST_ROWS, features))


def shifted(rng, rows, features, rate, shift):
    x = normal(rng, rows, features)
    y = rng.random(len(x)) < rate
    x[y, :100] += shift
    return split(rows, x, y)


def linear(rng, rows=1000, features=5, change=lambda x: x, noise=0.7):
    x = normal(rng, rows, features)
    y = x.sum(1) / np.sqrt(features) + noise * rng.standard_normal(len(x)) > 0
    return split(rows, change(x), y)


def rule(rng, rows, features, label):
    x = normal(rng, rows, features)
    return split(rows, x, label(x))


def along_one_feature(rng, rows, centres, deviation, features=3):
    y = np.arange(rows + TEST_ROWS) % len(centres)
    x = normal(rng, rows, features)
    x[:, 0] = deviation * x[:, 0] + np.array(centres)[y]
    return split(rows, x, y)


def tiny_with_code(rng):
    data = along_one_feature(rng, 24, [0, 5, 10], 1)
    data[0][0, 0] = -999
    return data


def drift(rng, sharing=6, others=0):
    y = rng.integers(3, size=1500 + TEST_ROWS)
    x = 0.3 * normal(rng, 1500, sharing) + np.eye(3, sharing)[y] + 100 * normal(rng, 1500, 1)
    return split(1500, np.hstack([x, normal(rng, 1500, others)]), y)


def board(rng, side):
    x = side * rng.random((4000 + TEST_ROWS, 2))
    return split(4000, x, x.astype(int).sum(1) % 2)


def spirals(rng, turns=6):
    y = rng.integers(2, size=2000 + TEST_ROWS)
    angle = 2 * np.pi * turns * np.sqrt(rng.random(len(y)))
    x = (angle / 2.5 * [np.cos(angle + np.pi * y), np.sin(angle + np.pi * y)]).T
    return split(2000, x + 0.2 * rng.standard_normal(x.shape), y)


def flipped_moons(rng):
    x, y = make_moons(1000 + TEST_ROWS, noise=0.15, random_state=rng.integers(1 << 30))
    y[:1000] ^= rng.random(1000) < 0.25
    return split(1000, x, y)


def repeated(rng):
    x, y, *test = linear(rng, 200, 20, noise=0.5)
    return np.tile(x, (20, 1)), np.tile(y, 20), *test


def many_classes(rng):
    y = np.arange(1200 + TEST_ROWS) % 300
    return split(1200, 1.35 * rng.standard_normal((300, 16))[y] + normal(rng, 1200, 16), y)


def levels(rng, count=40):
    level = rng.integers(count, size=2000 + TEST_ROWS)
    x = normal(rng, 2000, 3)
    y = x[:, 0] + rng.standard_normal(count)[level] + 0.5 * rng.standard_normal(len(x)) > 0
    return split(2000, np.hstack([x, np.eye(count)[level]]), y)


def zero_inflated(rng):
    x = np.exp(3 * normal(rng, 1500, 8)) * (rng.random((1500 + TEST_ROWS, 8)) < 0.3)
    return split(1500, x, (np.log1p(x[:, :3]).sum(1) > 1) ^ (rng.random(len(x)) < 0.05))


def rotated(rng, data, features):
    x, y, test_x, test_y = data
    rotation = np.linalg.qr(rng.standard_normal((features, features)))[0]
    turn = lambda rows: (np.hstack([rows, 0.05 * rng.standard_normal((len(rows), features - rows.shape[1]))]) @ rotation)
    return turn(x).astype(np.float32), y, turn(test_x).astype(np.float32), test_y


def product(x):
    return x[:, 0] * x[:, 1] > 0


KINDS = {
    "wide, rare class": lambda rng: shifted(rng, 1000, 784, 0.1, 0.6),
    "wide, separable": lambda rng: shifted(rng, 400, 2000, 0.5, 0.8),
    "exponential features": lambda rng: linear(rng, change=lambda x: np.exp(2 * x)),
    "-999 in 12% of cells": lambda rng: linear(rng, change=lambda x: np.where(rng.random(x.shape) < 0.12, -999, x)),
    "24 rows, one -999": tiny_with_code,
    "one far class": lambda rng: along_one_feature(rng, 1500, [0, 1, 2, 3, 1000], 0.15),
    "shared drift": drift,
    "12 x 12 board": lambda rng: board(rng, 12),
    "8 x 8 board": lambda rng: board(rng, 8),
    "spirals": spirals,
    "flipped labels": flipped_moons,
    "product among 20": lambda rng: rule(rng, 2000, 20, product),
    "product among 100": lambda rng: rule(rng, 2000, 100, product),
    "product among 101": lambda rng: rule(rng, 2000, 101, product),
    "ball among 100": lambda rng: rule(rng, 2000, 100, lambda x: (x[:, :5] ** 2).sum(1) < 4.35),
    "repeated rows": repeated,
    "300 classes": many_classes,
}

UNTRIED = {
    "drift beside 60 others": lambda rng: drift(rng, 4, 60),
    "one threshold among 300": lambda rng: rule(rng, 800, 300, lambda x: x[:, 7] > 0.8),
    "a narrow band": lambda rng: rule(rng, 2000, 10, lambda x: abs(x[:, 3] - 0.4) < 0.15),
    "stripes": lambda rng: rule(rng, 3000, 6, lambda x: np.sin(5 * x[:, 0]) > 0),
    "a decision tree": lambda rng: rule(rng, 3000, 15, lambda x: np.where(x[:, 0] > 0.3, x[:, 1] > -0.5, 2 * (x[:, 2] > 1))),
    "largest of 8": lambda rng: rule(rng, 2000, 12, lambda x: x[:, :8].argmax(1)),
    "rings": lambda rng: rule(rng, 2500, 2, lambda x: (2 * np.hypot(*x.T)).astype(int) % 2),
    "a category of 40 levels": levels,
    "zero-inflated amounts": zero_inflated,
    "Cauchy features": lambda rng: linear(rng, change=lambda x: np.tan(1.5707 * np.tanh(0.8 * x))),
    "labels that are noise": lambda rng: rule(rng, 600, 30, lambda x: rng.random(len(x)) < 0.3),
    "a class of 1%": lambda rng: rule(rng, 5000, 10, lambda x: x[:, 0] + x[:, 1] + 0.7 * rng.standard_normal(len(x)) > 3.7),
    "50 rows": lambda rng: linear(rng, 50, 8, noise=0.3),
    "spirals turned in 12 features": lambda rng: rotated(rng, spirals(rng, 3), 12),
    "parity of 3 among 12 flags": lambda rng: split(1500, x := rng.integers(2, size=(1500 + TEST_ROWS, 12)), x[:, :3].sum(1) % 2),
}


def scores(probabilities, y):
    """Accuracy in percent, and log loss with probabilities of at least 1e-6."""
    return 100 * np.mean(probabilities.argmax(1) == y), -np.log(np.maximum(probabilities[range(len(y)), y], 1e-6)).mean()


def best_peer(x, y, test_x, test_y):
    peers = [make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)), LinearDiscriminantAnalysis(),
             make_pipeline(StandardScaler(), KNeighborsClassifier())]
    if y.max() < 100:  # it grows a hundred trees for each class
        peers.append(HistGradientBoostingClassifier(random_state=0))
    results = np.array([scores(peer.fit(x, y).predict_proba(test_x), test_y) for peer in peers])
    return results[:, 0].max(), results[:, 1].min()


def classify(ours, data, job="default", recipes=0, budget=0, seed=0, threads=0):
    """Our side, from classifier.cpp."""
    return ours(job, samples=data[0], labels=data[1], queries=data[2], recipes=recipes, budget=budget, seed=seed,
                threads=threads)


def main(ours, seeds, wanted):
    print("| Kind | Accuracy | Best peer | Log loss | Best peer | Prototypes | Seeds that hold |\n" + "|---" * 7 + "|")
    for name, make in (KINDS | UNTRIED).items():
        if wanted and name not in wanted:
            continue
        rows = []
        for seed in range(seeds):
            data = make(np.random.default_rng(seed))
            result = classify(ours, data, seed=seed).value
            rows.append([*scores(result["probabilities"], data[3]), *best_peer(*data), result["prototypes"]])
        accuracy, loss, peer_accuracy, peer_loss, size = np.transpose(rows)
        holds = np.sum((accuracy >= peer_accuracy - 3) & (loss <= peer_loss + 0.1))
        print(f"| {name} | {accuracy.mean():.1f} | {peer_accuracy.mean():.1f} | {loss.mean():.3f} | {peer_loss.mean():.3f} "
              f"| {size.mean():.0f} | {holds} of {seeds} |", flush=True)


if __name__ == "__main__":
    import driver
    from harness import Program

    warnings.simplefilter("ignore")
    main(Program(driver.build(driver.source_of("classifier"))), int(sys.argv[1]) if sys.argv[1:] else 5, sys.argv[2:])
