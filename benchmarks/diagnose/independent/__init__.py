"""Learners that a model wrote without sight of the probes. See README.md."""

import importlib
import json
from functools import partial
from pathlib import Path

from corpus import Case


def cases():
    for case in json.loads(Path(__file__).with_name("cases.json").read_text()):
        script = Path(case["file"]).stem
        train = importlib.import_module(f".{script}", __name__).train
        yield Case(
            f"{script} {case['variant']}" + (f": {case['bug']}" if case["bug"] else ""),
            partial(train, variant=case["variant"], bug=case["bug"]),
            [case["fault"]] if case["fault"] else [],
            {
                "discrete": case["observations"] == "discrete",
                "q_learning": case["claims_q_learning"],
            },
        )
