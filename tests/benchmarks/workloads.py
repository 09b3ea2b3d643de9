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


def _kept_on_disk(make):
    """Keeps the array that `make` returns in the folder PROTOVQ_CACHE_DIR, by default under build/."""

    @functools.cache
    @functools.wraps(make)
    def load():
        folder = os.environ.get("PROTOVQ_CACHE_DIR", pathlib.Path(__file__).resolve().parents[2] / "build" / "benchmarks")
        path = pathlib.Path(folder) / f"{make.__name__}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, make())
        return np.load(path)

    return load


def _unit_rows(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


@_kept_on_disk
def glosses():
    """The 117,659 glosses of Debian's wordnet-base, up to the first semicolon, as unit vectors of all-MiniLM-L6-v2."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer, Truncation

    texts = [
        line.partition("|")[2].partition(";")[0].strip()
        for part in ("noun", "verb", "adj", "adv")
        for line in pathlib.Path(f"/usr/share/wordnet/data.{part}").read_text().splitlines()
        if not line.startswith(" ")
    ]
    model = "Xenova/all-MiniLM-L6-v2"
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=32)
    encode = tokenizer.compile().encode
    tokens = [encode(text).ids for text in texts]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    network = onnxruntime.InferenceSession(hf_hub_download(model, "onnx/model.onnx"), options)
    lengths = np.array([len(ids) for ids in tokens])
    rows = np.empty((len(texts), 384), np.float32)
    for length in np.unique(lengths):  # Batches of one length need no padding.
        same = np.flatnonzero(lengths == length)
        for batch in np.array_split(same, len(same) // 32 + 1):
            ids = np.array([tokens[i] for i in batch], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            rows[batch] = network.run(None, inputs)[0].mean(axis=1)
    return _unit_rows(rows)


@_kept_on_disk
def word_pieces():
    """The 119,547 word pieces of multilingual BERT, as unit vectors of its 768 input features."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download("google-bert/bert-base-multilingual-cased", "model.safetensors"), "numpy") as file:
        return _unit_rows(file.get_tensor("bert.embeddings.word_embeddings.weight"))
