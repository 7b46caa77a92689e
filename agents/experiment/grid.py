"""A sweep's grid: settings with several values each, and the cells that they make."""

import json
import math
import tomllib
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

from maze_gym import InputError
from maze_gym.built_in import NAMED_MAZES
from maze_gym.generators import is_spec

from ..registry import BUILT_IN, settings_class
from ..settings import kinds
from .env_settings import MazeSettings, imports_code, is_ours
from .files import safe_name
from .plan import Plan

MAX_CELLS = 10_000
DEFAULT_SEEDS = 100

Grid = dict[str, list[Any]]


class Cell(NamedTuple):
    name: str  # Of its folder.
    varied: dict[str, Any]  # Its place on the grid.
    options: dict[str, Any]

    @property
    def label(self) -> str:
        return " ".join(f"{name}={text_of(value)}" for name, value in self.varied.items()) or "all"


def text_of(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(text_of, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def axes_of(grid: Grid) -> list[str]:
    return [name for name, values in grid.items() if len(values) > 1]


def cells_of(grid: Grid) -> list[Cell]:
    """Every combination, checked. A cell leaves out the settings that only other cells have."""
    for name in [name for name, values in grid.items() if not values]:
        raise InputError(f"the sweep gives no value for {name}")
    if (count := math.prod(map(len, grid.values()))) > MAX_CELLS:
        raise InputError(f"the sweep has {count:,} cells, and the limit is {MAX_CELLS:,}")
    agents, envs = grid.get("agent", ["q"]), grid.get("env", [None])
    own = {agent: set(kinds(settings_class(agent))) for agent in map(str, agents)}
    optional = set.union(*own.values()) | set(
        kinds(MazeSettings) if any(map(is_ours, envs)) else ()
    )

    cells: dict[str, Cell] = {}
    for values in product(*grid.values()):
        options = {"agent": "q", "seeds": DEFAULT_SEEDS, **dict(zip(grid, values, strict=True))}
        mine = own[str(options["agent"])] | set(
            kinds(MazeSettings) if is_ours(options.get("env")) else ()
        )
        options = {
            name: value for name, value in options.items() if name in mine or name not in optional
        }
        Plan.of(options)
        varied = {name: options[name] for name in axes_of(grid) if name in options}
        cell = Cell("", varied, options)
        name = safe_name(f"{len(cells) + 1:03}-{cell.label}")
        cells.setdefault(json.dumps(options), cell._replace(name=name))
    firsts = sorted(grid.get("seed", []))
    if any(b - a < max(grid.get("seeds", [DEFAULT_SEEDS])) for a, b in pairwise(firsts)):
        raise InputError(
            "these values of seed would share seeds between cells; use --seeds N alone"
        )
    return list(cells.values())


def read_grid(path: Path) -> Grid:
    """From TOML, whose keys are the flags' names and whose lists are the values to try."""
    data = path.read_bytes()
    try:
        content = tomllib.loads(data.decode(json.detect_encoding(data), errors="replace"))
        json.dumps(content)
    except (tomllib.TOMLDecodeError, TypeError) as error:
        raise InputError(f"{path} is not a sweep in TOML: {error}") from None
    grid: Grid = {}
    for key, value in content.items():
        name = key.lower().replace("-", "_")
        if isinstance(value, dict) and name != "legend":
            raise InputError(f"{path}: write the settings at the top level, not under [{key}]")
        is_list = isinstance(value, list) and name not in ("start", "goal", "legend")
        grid[name] = value if is_list else [value]
    if "maze" in grid:
        grid["maze"] = [_beside(path, str(maze)) for maze in grid["maze"]]
    return grid


def check_runs_no_code(grid: Grid, source: Path) -> None:
    """A file may not name code to import; only the command line may."""
    own_agents = [agent for agent in grid.get("agent", []) if str(agent) not in BUILT_IN]
    own_envs = [env for env in grid.get("env", []) if imports_code(env)]
    for name, own in [("agent", own_agents), ("env", own_envs)]:
        if own:
            raise InputError(
                f"{source} names the {name} {own[0]!r}, which is not built in, and a file never "
                f"runs code; give the {name}s on the command line, with --{name}"
            )


def _beside(path: Path, maze: str) -> str:
    """A maze file is looked for beside the TOML file first."""
    is_file = (
        maze.lower() not in NAMED_MAZES and not is_spec(maze) and (path.parent / maze).exists()
    )
    return str(path.parent / maze) if is_file else maze
