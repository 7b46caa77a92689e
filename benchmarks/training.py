"""Steps per second of `maze_agents.train`, with its run folder, curves and checkpoints.

Usage: python training.py OPTIONS_AS_JSON [--alone]

With --alone, the agent trains on Maze16 and nothing is measured or written, as the peers do. A
tiny run comes first, because the peers' rates leave out imports and compiling too.
"""

import json
import sys
import tempfile
import time

import maze_agents
from maze_agents.registry import AGENTS


def steps_of_run(agent, **options):
    if "--alone" in sys.argv:
        return AGENTS[agent]("Maze16-v0", **options).train().steps
    with tempfile.TemporaryDirectory() as out:
        return maze_agents.train(agent, **options, out=out).summary["steps"]


options = json.loads(sys.argv[1])
steps_of_run(**{**options, "seeds": 1, "episodes": 8})
began = time.perf_counter()
steps = steps_of_run(**options)
seconds = time.perf_counter() - began
print(json.dumps({"steps": steps, "steps_per_second": steps / seconds, "seconds": seconds}))
