"""A sweep's grid: settings with several values each, and the trials that they make."""

import json
import math
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple, cast

from maze_gym import InputError
from maze_gym.built_in import NAMED_MAZES
from maze_gym.formats.toml_text import read_toml
from maze_gym.generators import is_spec

from ..deep.settings import NETWORKS
from ..registry import AGENTS, settings_class
from ..settings import kinds
from .env_settings import imports_code, is_ours
from .files import safe_name
from .plan import Plan
from .set_settings import PLACES, SetSettings

MAX_TRIALS = 10_000
DEFAULT_SEEDS, SEEDS_ON_A_SET = 100, 3

_NAME_LENGTH = 80  # Windows allows a whole path 260 characters.

Grid = dict[str, list[object]]


class Trial(NamedTuple):
    """One combination of the grid's values, which is one run."""

    name: str  # Of its folder.
    varied: dict[str, object]  # Its place on the grid.
    options: dict[str, object]

    @property
    def label(self) -> str:
        return " ".join(f"{name}={text_of(value)}" for name, value in self.varied.items()) or "all"


def text_of(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(text_of, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def agents_of(grid: Grid) -> list[str]:
    return [str(agent) for agent in grid.get("agent", ["q"])]


def axes_of(grid: Grid) -> list[str]:
    return [name for name, values in grid.items() if len(values) > 1]


def trials_of(grid: Grid) -> list[Trial]:
    """Every combination, checked. A trial leaves out the settings that only other trials have."""
    if empty := [name for name, values in grid.items() if not values]:
        raise InputError(f"the sweep gives no value for {empty[0]}")
    if (count := math.prod(map(len, grid.values()))) > MAX_TRIALS:
        raise InputError(f"the sweep has {count:,} trials, and the limit is {MAX_TRIALS:,}")
    agents, envs = agents_of(grid), grid.get("env", [None])
    own = {agent: set(kinds(settings_class(agent))) for agent in agents}
    optional = set.union(*own.values()) | set(kinds(SetSettings) if any(map(is_ours, envs)) else ())

    trials: dict[str, Trial] = {}
    seeds = SEEDS_ON_A_SET if "mazes" in grid else DEFAULT_SEEDS
    for values in product(*grid.values()):
        options = {"agent": "q", "seeds": seeds, **dict(zip(grid, values, strict=True))}
        mine = own[str(options["agent"])] | set(
            kinds(SetSettings) if is_ours(options.get("env")) else ()
        )
        options = {
            name: value for name, value in options.items() if name in mine or name not in optional
        }
        Plan.of(options)
        varied = {name: options[name] for name in axes_of(grid) if name in options}
        trial = Trial("", varied, options)
        name = safe_name(f"{len(trials) + 1:03} {trial.label}".replace(" ", "-")[:_NAME_LENGTH])
        trials.setdefault(json.dumps(options), trial._replace(name=name))
    # `Plan.of` has checked that these are whole numbers.
    firsts, counts = cast(list[list[int]], [grid.get("seed", []), grid.get("seeds", [seeds])])
    if any(b - a < max(counts) for a, b in pairwise(sorted(firsts))):
        raise InputError(
            "these values of seed would share seeds between trials; use --seeds N alone"
        )
    return list(trials.values())


def read_grid(path: Path) -> Grid:
    """From TOML, whose keys are the flags' names and whose lists are the values to try."""
    data = path.read_bytes()
    try:
        content = read_toml(data.decode(json.detect_encoding(data), errors="replace"), "a sweep")
        json.dumps(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except TypeError as error:
        raise InputError(f"{path} is not a sweep in TOML: {error}") from None
    if not content:
        raise InputError(f"{path} has no settings; write a line such as: alpha = [0.1, 0.5]")
    grid: Grid = {}
    for key, value in content.items():
        name = key.lower().replace("-", "_")
        if name in grid:
            raise InputError(f"{path} sets {name} twice")
        if isinstance(value, dict) and name != "legend":
            raise InputError(f"{path}: write the settings at the top level, not under [{key}]")
        is_one = name in (*PLACES, "legend")
        grid[name] = value if isinstance(value, list) and not is_one else [value]
    if "maze" in grid:
        grid["maze"] = [_beside(path, str(maze)) for maze in grid["maze"]]
    if "mazes" in grid:  # A list among its values is one set of several sources.
        sets = [one if isinstance(one, list) else [one] for one in grid["mazes"]]
        grid["mazes"] = [[_beside(path, str(source)) for source in one] for one in sets]
    return grid


def check_runs_no_code(grid: Grid, source: Path) -> None:
    """A file may not name code to import; only the command line may."""
    own = [("agent", agent) for agent in agents_of(grid) if agent not in AGENTS]
    own += [("env", str(env)) for env in grid.get("env", []) if imports_code(env)]
    own += [("network", str(network)) for network in grid.get("network", [])]
    own = [(name, value) for name, value in own if name != "network" or value not in NETWORKS]
    if own:
        name, value = own[0]
        raise InputError(
            f"{source} names the {name} {value!r}, which is not built in, and a file never "
            f"runs code; give the {name}s on the command line, with --{name}"
        )


def _beside(path: Path, maze: str) -> str:
    """A maze file is looked for beside the TOML file first."""
    is_file = (
        maze.lower() not in NAMED_MAZES and not is_spec(maze) and (path.parent / maze).exists()
    )
    return str(path.parent / maze) if is_file else maze
