"""Steps per second of `maze_agents.train`, with its run folder, curves and checkpoints.

Usage: python training.py OPTIONS_AS_JSON

A tiny run comes first, because the peers' rates leave out imports and compiling too.
"""

import json
import sys
import tempfile
import time

import maze_agents

options = json.loads(sys.argv[1])
with tempfile.TemporaryDirectory() as out:
    maze_agents.train(**{**options, "seeds": 1, "episodes": 1}, out=out)
    began = time.perf_counter()
    run = maze_agents.train(**options, out=out)
    seconds = time.perf_counter() - began
    steps = run.summary["steps"]
print(json.dumps({"steps": steps, "steps_per_second": steps / seconds, "seconds": seconds}))
