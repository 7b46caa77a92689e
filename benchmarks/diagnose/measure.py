"""Diagnose learners whose faults are known, and count the hits.

python benchmarks/diagnose/measure.py independent --right-seeds 10
"""

import argparse
import importlib
import re
import time
from collections import Counter

import maze_gym


def diagnose(case, seed, gamma, with_values=False):
    def train(env_id, gamma, steps):
        values = case.train(env_id, gamma=gamma, steps=steps, seed=seed)
        return values if with_values else None

    return maze_gym.diagnose(train, **{"gamma": gamma, **case.options})


def outcomes(case, diagnosis):
    if not case.faults:
        return ["right", f"right: {diagnosis.verdict}"]
    found = set(diagnosis.faults)
    hidden = {fault for fault, why in diagnosis.unchecked.items() if "hide" in why}
    named = bool(found) and found <= set(case.faults) <= found | hidden
    return ["buggy", f"buggy: {diagnosis.verdict}", *["buggy: named rightly"] * named]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", choices=["corpus", "independent", "ours"])
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--right-seeds", type=int, default=1)
    parser.add_argument("--buggy-seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--gamma", type=float)
    parser.add_argument("--values", action="store_true", help="check what train returns too")
    flags = parser.parse_args()

    tally = Counter()
    for case in importlib.import_module(flags.learners).cases():
        seeds = flags.buggy_seeds if case.faults else flags.right_seeds
        for seed in range(seeds if re.search(flags.only, case.name) else 0):
            began = time.process_time()
            diagnosis = diagnose(case, flags.first_seed + seed, flags.gamma, flags.values)
            tally.update(found := outcomes(case, diagnosis))
            mark = " " if found[-1] in ("right: clean", "buggy: named rightly") else "!"
            cost = f"{len(diagnosis.steps)} runs, {time.process_time() - began:.1f} s"
            print(
                mark, case.name, "→", diagnosis.verdict, *diagnosis.faults, f"({cost})", flush=True
            )
    for outcome, count in sorted(tally.items()):
        print(f"{count:5} {outcome}")


if __name__ == "__main__":
    main()
