"""Draws the results that `run --json FILE` wrote for the suite lloyd or lloyd_embeddings.

    python plot.py lloyd docs/images/lloyd-speed.svg FILE
    python plot.py lloyd_embeddings docs/images/lloyd-embeddings.svg FILE...
"""

import collections
import json
import pathlib
import sys

import matplotlib.pyplot as plt

COLOURS = {
    "protovq": "#0b5fa5", "scikit-learn": "#e69f00", "MiniBatchKMeans": "#e69f00", "faiss": "#999999", "SuperKMeans": "#009e73",
}


def draw_times(rows):
    figure, panels = plt.subplots(3, 2, figsize=(9, 5.2), layout="constrained")
    for row, panel in zip(rows, panels.T.ravel(), strict=True):
        seconds = row["seconds"]
        bars = panel.barh(list(seconds), list(seconds.values()), color=[COLOURS[side] for side in seconds])
        labels = [f"{value:.2f} s" for value in seconds.values()]
        labels[0] += f", {row['speedup']:.1f}x the fastest peer"
        panel.bar_label(bars, labels, padding=3)
        panel.set_title(row["name"], loc="left", fontsize=10)
        panel.set(xlim=(0, 1.2 * max(seconds.values())), xticks=[])
        panel.invert_yaxis()
        panel.tick_params(length=0)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle("Time for 20 Lloyd iterations (shorter is better)")
    return figure


def draw_trade_offs(rows):
    points = collections.defaultdict(dict)  # For each data set and k, each fit's seconds and distortion.
    for row in rows:
        _, data, k, level, peer = row["name"].split(", ")
        for side, name in (("protovq", level), (peer, peer)):
            points[data, k].setdefault(name, (row["seconds"][side], row["errors"][side]["distortion"]))
    figure, panels = plt.subplots(len(points) // 3, 3, figsize=(10, 0.6 + len(points)), layout="constrained", squeeze=False)
    for ((data, k), fits), panel in zip(points.items(), panels.ravel(), strict=True):
        curve = {level: fits.pop(level) for level in ("quick", "moderate", "full")}
        panel.plot(*zip(*curve.values()), "o-", color=COLOURS["protovq"], label="protovq: quick, moderate, full")
        panel.plot(*fits.pop("ten iterations"), "o", color=COLOURS["protovq"], mfc="none", label="protovq, ten iterations")
        for name, point in fits.items():
            peer, shape, quantizer = (*name.split(), "", "")[:3]
            label = " ".join(filter(None, (peer, shape, "quantized" if quantizer else "")))
            marker = {"flat": "s", "tree": "^"}.get(shape, "D")
            panel.plot(*point, marker, color=COLOURS[peer], mfc="none" if quantizer else None, label=label)
        panel.set(xscale="log", xlabel="seconds", ylabel="distortion")
        panel.xaxis.set(major_locator=plt.LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
        panel.set_title(f"{data}, {k}", loc="left", fontsize=10)
        panel.spines[["top", "right"]].set_visible(False)
    legend = {label: line for panel in panels.ravel() for line, label in zip(*panel.get_legend_handles_labels())}
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=4, frameon=False)
    return figure


suite, picture, *files = sys.argv[1:]
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
draw = {"lloyd": draw_times, "lloyd_embeddings": draw_trade_offs}[suite]
figure = draw([row for file in files for row in json.loads(pathlib.Path(file).read_text())[suite]])
figure.savefig(picture, metadata={"Date": None, "Creator": None} if picture.endswith(".svg") else None)
