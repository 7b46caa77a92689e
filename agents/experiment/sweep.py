"""Run a grid's trials on all cores or on a Dask cluster. Each trial is an ordinary run folder."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple, cast

import joblib

from maze_gym import InputError
from maze_gym.formats import LegendSource, is_file
from maze_gym.sets.listed import load_source, named_sources

from .._engine import exam
from .._engine.parallel import usable_cores
from .env_settings import load_mazes
from .event_file import event_path
from .files import new_folder, read_json, reading, write, write_json
from .folder import SETTINGS, SUMMARY, SWEEP, Run
from .grid import Grid, Trial, check_runs_no_code, trials_of
from .hparams import Place, places_of
from .names import sweep_name
from .plan import Plan
from .run import Training
from .set_logbook import log_splits
from .set_settings import CHANGED, SetSettings
from .stopping import become_worker

# A set's files, by the folder or file that it names and then by their paths from there.
_SetFiles = dict[str, dict[str, bytes]]


class TrialReport(NamedTuple):
    name: str
    error: str | None = None
    files: dict[str, bytes] | None = None  # From a worker that has no access to our disk.


class Sweep:
    def __init__(self, folder: Path, grid: Grid) -> None:
        self.folder, self.grid, self.trials = folder, grid, trials_of(grid)
        self._set_files: dict[tuple[str, ...], _SetFiles] = {}

    @classmethod
    def start(cls, grid: Grid, out: Path, name: str | None = None) -> "Sweep":
        if "mazes" in grid:
            sets: list[object] = [SetSettings.given({"mazes": one}).mazes for one in grid["mazes"]]
            grid = grid | {"mazes": sets}
        sweep = cls(out, grid)
        legend = cast(LegendSource | None, grid.get("legend", [None])[0])
        mazes = load_mazes(list(map(str, grid.get("maze", []))), legend)
        digests = _digests_of_sets(grid)
        sweep.folder = new_folder(out, name or sweep_name(grid))
        for index, maze in enumerate(mazes):
            write(sweep._maze_file(index), f"{maze}\n")
        write_json(sweep.folder / SWEEP, {"grid": grid, "mazes_digests": digests})
        return sweep

    @classmethod
    def reopen(cls, folder: Path, named_again: Grid) -> "Sweep":
        """`named_again` holds the agents, envs and networks given on the command line."""
        inside = sorted(folder.glob(f"*/{SWEEP}"))
        if not (folder / SWEEP).exists() and len(inside) == 1:
            folder = inside[0].parent
        with reading(folder / SWEEP):
            stored = read_json(folder / SWEEP)
            grid = dict(stored["grid"])
        if changed := [name for name, values in named_again.items() if values != grid.get(name)]:
            name = changed[0]
            raise InputError(f"this sweep has {name} = {grid.get(name)}, and cannot be changed")
        check_runs_no_code({k: v for k, v in grid.items() if k not in named_again}, folder / SWEEP)
        sweep = cls(folder, grid)
        if stored.get("mazes_digests", []) != _digests_of_sets(grid):
            raise InputError(f"the mazes of this sweep {CHANGED}")
        # A trial's number finds its folder, however the release that made it spelled the rest.
        made = {path.name.partition("-")[0]: path.name for path in folder.glob("[0-9]*/")}
        sweep.trials = [
            trial._replace(name=made.get(trial.name.partition("-")[0], trial.name))
            if not (folder / trial.name).exists()
            else trial
            for trial in sweep.trials
        ]
        return sweep

    def finished(self, trial: Trial) -> bool:
        return (self.folder / trial.name / SUMMARY).exists()

    def run(
        self, jobs: int | None, dask: bool, on_trial: Callable[[], object] = lambda: None
    ) -> dict[str, str]:
        """Run the unfinished trials. Returns the errors of those that failed, by name."""
        waiting = {trial.name: trial for trial in self.trials if not self.finished(trial)}
        places = places_of(self.trials, self.folder.resolve().name)
        errors: dict[str, str] = {}

        def collect(trials: list[Trial], workers: int) -> None:
            threads = 1 if dask else max(usable_cores() // min(workers, len(trials)), 1)
            calls = [
                joblib.delayed(_run_trial)(*self._job(trial, dask), places[trial.name], threads)
                for trial in trials
            ]
            parallel = joblib.Parallel(
                workers, return_as="generator_unordered", batch_size=1, initializer=become_worker
            )
            for name, error, files in parallel(calls):
                del waiting[name]
                if error:
                    errors[name] = error
                self._receive(name, files or {})
                on_trial()

        if waiting:
            try:
                workers = jobs or usable_cores()
                collect(list(waiting.values()), -1 if dask else min(workers, len(waiting)))
            except BrokenProcessPool:  # A worker died. One trial at a time shows which is to blame.
                for trial in list(waiting.values()):
                    try:
                        collect([trial], 2)
                    except BrokenProcessPool:
                        errors[trial.name] = "its worker process died, perhaps for lack of memory"
        return errors

    def _job(self, trial: Trial, remote: bool) -> tuple[str, dict[str, object], Path | _SetFiles]:
        options = dict(trial.options)
        for name in ("agent", "network"):  # A reused worker keeps its old folder.
            if ".py:" in (spec := str(options.get(name))) and not remote:
                options[name] = str(Path(spec).absolute())
        if "maze" in options:
            copy = self._maze_file(self.grid["maze"].index(options["maze"]))
            options |= {"maze": copy.read_text("utf-8"), "label": Path(str(options["maze"])).name}
            options.pop("legend", None)  # The copy is in our own characters.
        if not remote:
            return trial.name, options, (self.folder / trial.name).resolve()
        sources = tuple(cast(list[str], options.get("mazes", [])))
        if sources not in self._set_files:
            legend = cast(LegendSource | None, options.get("legend"))
            self._set_files[sources] = {one: _maze_files(one, legend) for one in sources}
        return trial.name, options, self._set_files[sources]

    def _receive(self, name: str, files: dict[str, bytes]) -> None:
        if files and (begun := event_path(self.folder / name)):
            begun.unlink()  # The worker ran the trial from its start.
        for file in sorted(files, key=lambda file: file == SUMMARY):  # The summary goes last.
            (self.folder / name).mkdir(exist_ok=True)
            write(self.folder / name / Path(file).name, files[file])
        if files and "exact/test_shortest" in (curves := Run(self.folder / name).curves):
            log_splits(self.folder / name, curves)

    def _maze_file(self, index: int) -> Path:
        return self.folder / f"maze-{index + 1}.txt"


def _digests_of_sets(grid: Grid) -> list[str]:
    """Reading the sets also shows a mistake before any trial starts."""
    places = {name: grid[name][0] for name in grid.keys() & {"start", "goal", "legend"}}
    sets = (SetSettings.given({"mazes": one, **places}) for one in grid.get("mazes", []))
    found = (settings.maze_set("all") for settings in sets)
    return [exam.digest(mazes, mazes.size or 1) for mazes in found]


def _maze_files(source: str, legend: LegendSource | None) -> dict[str, bytes]:
    """What is no maze stays at home."""
    files = {}
    for _, path in named_sources([source]):
        if isinstance(path, Path):
            with contextlib.suppress(InputError):
                load_source(path, legend)
                files[path.relative_to(Path(source).parent).as_posix()] = path.read_bytes()
    return files


def _unpacked(set_files: _SetFiles, scratch: Path) -> dict[str, str]:
    """Returns the path of each source's copy."""
    copies = {}
    for number, (source, files) in enumerate(set_files.items()):
        if is_file(source):
            home = scratch / f"mazes-{number}"
            copies[source] = str(home / (next(iter(files), "").partition("/")[0]))
            home.mkdir()
            for name, content in files.items():
                (home / name).parent.mkdir(exist_ok=True)
                (home / name).write_bytes(content)
    return copies


@contextlib.contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send joblib's work to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--dask needs the dask extra: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client, joblib.parallel_config(backend="dask", wait_for_workers_timeout=60):
        yield


def _run_trial(
    name: str, options: dict[str, object], home: Path | _SetFiles, place: Place, threads: int
) -> TrialReport:
    """`home` is the trial's folder or, for a worker with no access to our disk, what it needs."""
    try:
        if isinstance(home, Path):
            _training_in(home, options, place, threads, {}).run()
            return TrialReport(name)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / name
            _training_in(folder, options, place, threads, _unpacked(home, Path(scratch))).run()
            return TrialReport(
                name, files={file.name: file.read_bytes() for file in folder.glob("[!.]*.*")}
            )
    except Exception as error:  # Whatever it is, the other trials go on.
        known = isinstance(error, InputError | OSError)
        return TrialReport(name, str(error) if known else f"{type(error).__name__}: {error}")


def _training_in(
    folder: Path, options: dict[str, object], place: Place, threads: int, sent: dict[str, str]
) -> Training:
    if (folder / SETTINGS).exists():
        own = {name: str(options[name]) for name in ("agent", "env", "network") if name in options}
        training = Training.reopen(Run(folder), **own)
    else:
        plan = Plan.of(options)
        if isinstance(plan.maze, SetSettings):
            plan.maze.sent.update(sent)
        training = Training(plan)
        folder.mkdir(exist_ok=True)
        training.settle(folder)
    training.place, training.agent.engine.threads = place, threads
    return training
