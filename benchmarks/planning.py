"""Seconds to solve a slippery maze. Ours saves its table, which the peer then reads as `P`.

Usage: python planning.py solve TABLE.json SPEC
       python planning.py value_iteration|value_iteration_vectorized TABLE.json
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

method, file = sys.argv[1], Path(sys.argv[2])
if method == "solve":
    import gymnasium

    import maze_gym

    maze_gym.solve(gymnasium.make("Maze16-v0", slip=0.2))  # Imports are not timed, for either.
    env = gymnasium.make("Maze-v0", maze=sys.argv[3], slip=0.2)
    began = time.perf_counter()
    values = maze_gym.solve(env, gamma=0.95).values
    seconds = time.perf_counter() - began
    rows = [list(row.values()) for row in env.unwrapped.P.values()]
    file.write_text(json.dumps({"P": rows, "values": values.tolist()}))
else:
    from bettermdptools.algorithms.planner import Planner

    stored = json.loads(file.read_text())
    table = {state: dict(enumerate(row)) for state, row in enumerate(stored["P"])}
    began = time.perf_counter()
    values = getattr(Planner(table), method)(gamma=0.95)[0]
    seconds = time.perf_counter() - began
    np.testing.assert_allclose(values, stored["values"], atol=1e-5)
print(json.dumps({"seconds": seconds}))
