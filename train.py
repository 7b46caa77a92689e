"""`maze-gym train`, from a checkout: python train.py --agent reinforce"""

import gc
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    gc.set_threshold(500_000)  # As `program` does, but in time for the imports.

# The folder `agents` is imported as `maze_agents`, installed or not.
spec = importlib.util.spec_from_file_location(
    "maze_agents", Path(__file__).parent / "agents/__init__.py"
)
assert spec and spec.loader
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])

if __name__ == "__main__":
    from maze_agents.cli import program

    if sys.argv[1:] != ["--version"]:
        sys.argv.insert(1, "train")
    program()
