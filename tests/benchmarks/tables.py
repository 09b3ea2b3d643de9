"""The `table` tool with no options on raw CSV files: `tables.py TOOL real` or `tables.py TOOL large`.

`real` takes the files of $PROTOVQ_DATA_DIR/tables, whose label is last. Row i is tested in fold i mod 4, and a table of
over 3,000 rows has fold 0 alone. CatBoost's figures come from tables-peers.csv beside that folder, or with --peer from
this run. Our time is that of the whole program, reading included, and CatBoost's that of its fit.

`large` goes from a made-up CSV file of 30 mixed columns to a model, and measures time and peak memory.
Both need pandas and scikit-learn, and --peer needs catboost.
"""

import argparse
import io
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas
from sklearn.metrics import accuracy_score

FOLDS = 4
FLOOR = 1e-6


def scores(truth, probabilities):
    """Accuracy in percent and log loss, from a frame with a column for each class."""
    own = sum((truth.to_numpy() == name) * probabilities[name].to_numpy() for name in probabilities)
    return {"accuracy": 100 * accuracy_score(truth, probabilities.idxmax(axis=1)),
            "log_loss": -np.log(np.maximum(own, FLOOR)).mean()}


def label_of(file):
    return pandas.read_csv(file, nrows=0).columns[-1]


def truth_in(file):
    return pandas.read_csv(file, dtype=str, keep_default_na=False, usecols=[label_of(file)]).iloc[:, 0]


def ours(options, training, test):
    model = training.with_suffix(".pvq")
    # GNU time measures the tool alone. A child's own figure would start at the size of this process.
    command = ["time", "--format", "%M", options.tool, "train", training, "--label", label_of(training), "--holdout", "0",
               "--output", model, "--threads", str(options.threads)]
    start = time.perf_counter()
    run = subprocess.run(command, check=True, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    answers = subprocess.run([options.tool, "predict", model, test, "--probabilities"], check=True, capture_output=True)
    probabilities = pandas.read_csv(io.BytesIO(answers.stdout)).filter(regex=r"^p\(").rename(columns=lambda name: name[2:-1])
    return scores(truth_in(test), probabilities) | {
        "seconds": seconds, "prototypes": int(re.search(r"Saved (\d+)", run.stdout)[1]),
        "megabytes": int(run.stderr.split()[-1]) * 1024 / 1e6}


def catboost(options, training, test):
    from catboost import CatBoostClassifier

    def read(file, categories=None):
        frame = pandas.read_csv(file, dtype=dict.fromkeys([label_of(file), *(categories or [])], str))
        x, y = frame.iloc[:, :-1], frame.iloc[:, -1]
        categories = list(x.select_dtypes(exclude="number")) if categories is None else categories
        return x.fillna(dict.fromkeys(categories, "")), y, categories

    start = time.perf_counter()
    x, y, categories = read(training)
    reading = time.perf_counter() - start
    model = CatBoostClassifier(options.trees, thread_count=options.threads or -1, verbose=False, allow_writing_files=False)
    model.fit(x, y, cat_features=categories)
    seconds = time.perf_counter() - start - reading
    probabilities = pandas.DataFrame(model.predict_proba(read(test, categories)[0]), columns=model.classes_)
    return scores(truth_in(test), probabilities) | {"seconds": seconds, "reading": reading}


def over_folds(side, options, file, folder):
    header, *rows = file.read_text().splitlines(keepends=True)
    results = []
    for fold in range(1 if len(rows) > 3000 else FOLDS):
        (folder / "training.csv").write_text(header + "".join(row for i, row in enumerate(rows) if i % FOLDS != fold))
        (folder / "test.csv").write_text(header + "".join(rows[fold::FOLDS]))
        results.append(side(options, folder / "training.csv", folder / "test.csv"))
    return pandas.DataFrame(results).mean()


def real(options, folder):
    data = pathlib.Path(os.environ["PROTOVQ_DATA_DIR"])
    recorded = pandas.read_csv(data / "tables-peers.csv", index_col=["peer", "table"]).loc["catboost"]
    print("| Table | Accuracy | CatBoost | Log loss | CatBoost | Prototypes | Seconds | CatBoost |\n" + "|---" * 8 + "|")

    def show(name, own, peer):
        print(f"| {name} | {own.accuracy:.2f} | {peer.accuracy:.2f} | {own.log_loss:.3f} | {peer.log_loss:.3f} "
              f"| {own.prototypes:.0f} | {own.seconds:.2f} | {peer.seconds:.2f} |", flush=True)

    own, peer = {}, {}
    for file in sorted((data / "tables").glob("*.csv")):
        if re.search(options.only, name := file.stem):
            own[name] = over_folds(ours, options, file, folder)
            peer[name] = over_folds(catboost, options, file, folder) if options.peer else recorded.loc[name]
            show(name, own[name], peer[name])
    own, peer = pandas.DataFrame(own).T, pandas.DataFrame(peer).T
    show("Mean", own.mean(), peer.mean())
    behind = peer.accuracy - own.accuracy
    speedup = statistics.geometric_mean(peer.seconds / own.seconds)
    return {"CatBoost's mean accuracy": behind.mean() <= 0,
            "CatBoost's mean log loss": own.log_loss.mean() <= peer.log_loss.mean(),
            f"At most 3 points behind ({behind.max():.2f} on {behind.idxmax()})": behind.max() <= 3,
            "At most 40 prototypes on average": own.prototypes.mean() <= 40,
            f"3x as fast, as a geometric mean ({speedup:.1f}x)": speedup >= 3}


def write_mixed(file, rows, seed):
    """Twenty columns of numbers, some skewed or with gaps, and ten categories of 2 to 20,000 levels."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 20))
    logit = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + 0.5 * x[:, 10] - (x[:, 15] > 1)
    x[:, 10:15] = np.round(100 * np.exp(x[:, 10:15]))
    x[:, 15:][random.random((rows, 5)) < 0.1] = np.nan
    frame = pandas.DataFrame(x.round(3)).add_prefix("number ")
    for j, levels in enumerate((2, 3, 4, 5, 8, 12, 30, 200, 1000, 20_000)):
        codes = (levels * random.random(rows) ** 2).astype(int)
        logit += j % 2 * 0.5 * np.random.default_rng(j).normal(size=levels)[codes]
        frame[f"category {j}"] = pandas.Categorical.from_codes(codes, [f"{chr(97 + j)}{i}" for i in range(levels)])
    frame["answer"] = np.where(random.logistic(size=rows) < 2 * logit, "yes", "no")
    frame.to_csv(file, index=False, float_format="%g")


def large(options, folder):
    training, test = folder / "training.csv", folder / "test.csv"
    write_mixed(training, options.rows, 1)
    write_mixed(test, 50_000, 2)
    size = training.stat().st_size / 1e6
    own = ours(options, training, test)
    print(f"{options.rows} rows, {size:.0f} MB\nprotovq:", *(f"{name} {value:.4g}" for name, value in own.items()), flush=True)
    targets = {f"Memory of at most 5x the file ({own['megabytes'] / size:.1f}x)": own["megabytes"] <= 5 * size}
    if options.peer:
        peer = catboost(options, training, test)
        print("pandas and CatBoost:", *(f"{name} {value:.4g}" for name, value in peer.items()))
        speedup = (peer["reading"] + peer["seconds"]) / own["seconds"]
        targets[f"3x as fast as pandas and CatBoost ({speedup:.1f}x)"] = speedup >= 3
    return targets


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tool", type=pathlib.Path, help="the built program, examples/table/table")
    parser.add_argument("part", choices=("real", "large"))
    parser.add_argument("--only", default="", metavar="REGEX", help="only the real tables whose name matches")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the large table")
    parser.add_argument("--peer", action="store_true", help="run CatBoost too, which takes many minutes")
    parser.add_argument("--trees", type=int, help="for CatBoost, in place of its default of 1,000")
    parser.add_argument("--threads", type=int, default=0)
    options = parser.parse_args()
    options.tool = options.tool.resolve()
    with tempfile.TemporaryDirectory() as folder:
        targets = {"real": real, "large": large}[options.part](options, pathlib.Path(folder))
    print("", *(f"- {target}: {'met' if met else 'missed'}" for target, met in targets.items()), sep="\n")
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
