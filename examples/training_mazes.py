"""Plot regret against the number of training mazes, from a sweep over them and over networks.

Usage: python examples/training_mazes.py SWEEP_FOLDER PICTURE.png
"""

import csv
import sys
from pathlib import Path

from matplotlib.figure import Figure

with Path(sys.argv[1], "results.csv").open(encoding="utf-8-sig", newline="") as file:
    trials = list(csv.DictReader(file))
trials.sort(key=lambda trial: float(trial["train_mazes"].replace("endless", "inf")))
networks = sorted({trial["network"] for trial in trials})

figure = Figure(figsize=(5 * len(networks), 3.6), layout="constrained")
charts = figure.subplots(1, len(networks), sharey=True, squeeze=False)[0]
for chart, network in zip(charts, networks, strict=True):
    own = [trial for trial in trials if trial["network"] == network]
    counts = [trial["train_mazes"] for trial in own]
    for split, label in [("test", "unseen mazes"), ("train", "training mazes")]:
        middle, low, high = (
            [float(trial[f"{split}_regret{ending}"]) for trial in own]
            for ending in ("", "_low", "_high")
        )
        chart.plot(counts, middle, marker="o", label=label)
        chart.fill_between(counts, low, high, alpha=0.2)
    chart.set(title=f"--network {network}", xlabel="training mazes")
    chart.grid(alpha=0.3)
charts[0].set_ylabel("exact regret")
charts[0].legend()
figure.savefig(sys.argv[2], dpi=120)
