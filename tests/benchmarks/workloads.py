"""The data of the benchmarks, as float32 rows. Each is built on first use."""

import functools
import gzip
import os
import pathlib

import numpy as np


def _data_file(name):
    if "PROTOVQ_DATA_DIR" not in os.environ:
        raise SystemExit(f"set PROTOVQ_DATA_DIR to the folder that holds {name}")
    return pathlib.Path(os.environ["PROTOVQ_DATA_DIR"]) / name


def _photos():
    from sklearn.datasets import load_sample_images

    return np.array(load_sample_images().images, np.float32) / 255


@functools.cache
def colours():
    """The 546,560 pixels of scikit-learn's two sample photos."""
    return _photos().reshape(-1, 3)


@functools.cache
def patches(height, width, count):
    """Grey patches from distinct random places in the same photos."""
    windows = np.lib.stride_tricks.sliding_window_view(_photos().mean(axis=3), (height, width), axis=(1, 2))
    places = np.random.default_rng(0).choice(np.prod(windows.shape[:3]), count, replace=False)
    return windows[np.unravel_index(places, windows.shape[:3])].reshape(count, -1)


@functools.cache
def mnist(part="train", folder=None):
    """Images with pixels in [0, 1], and labels, of the part "train" or "t10k"."""
    folder = folder or _data_file("mnist")
    with gzip.open(f"{folder}/{part}-images-idx3-ubyte.gz") as file:
        images = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    with gzip.open(f"{folder}/{part}-labels-idx1-ubyte.gz") as file:
        labels = np.frombuffer(file.read(), np.uint8, offset=8)
    return images.astype(np.float32) / 255, labels.astype(np.int64)


@functools.cache
def letter(part="train"):
    """Features and labels (0 to 25) of UCI Letter: "train" is the first 16,000 rows, "test" the last 4,000."""
    rows = [line.split(",") for line in _data_file("letter.csv").read_text().splitlines()[-20000:]]
    rows = rows[:16000] if part == "train" else rows[16000:]
    labels = np.unique([row[0] for row in rows], return_inverse=True)[1]
    return np.array([row[1:] for row in rows], np.float32), labels


@functools.lru_cache(maxsize=1)
def synthetic(count, features, clusters):
    """Unit Gaussians around `clusters` random centres; one cluster is data without structure."""
    random = np.random.default_rng(0)
    centres = 3 * random.standard_normal((clusters, features), np.float32)
    return centres[random.integers(clusters, size=count)] + random.standard_normal((count, features), np.float32)


def random_rows(samples, count, seed=0):
    """`count` of the rows, as a start that both sides share."""
    return samples[np.random.default_rng(seed).choice(len(samples), count, replace=False)]
