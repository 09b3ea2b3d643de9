"""Draws the Lloyd table:  run lloyd --json results.json && python plot.py results.json docs/images/lloyd-speed.svg"""

import json
import pathlib
import sys

import matplotlib.pyplot as plt

COLOURS = {"protovq": "#0b5fa5", "scikit-learn": "#e69f00", "faiss": "#999999", "SuperKMeans": "#009e73"}

rows = json.loads(pathlib.Path(sys.argv[1]).read_text())["lloyd"]
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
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
figure.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})
