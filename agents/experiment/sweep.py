"""Run a grid's cells on all cores or on a Dask cluster. Each cell is an ordinary run folder."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from maze_gym import InputError

from ..parallel import usable_cores
from .env_settings import load_mazes
from .files import new_folder, read_json, reading, write, write_json
from .folder import SETTINGS, SUMMARY, SWEEP, Run
from .grid import Cell, Grid, cells_of, check_runs_no_code
from .plan import Plan
from .run import Training
from .stopping import become_worker


class Outcome(NamedTuple):
    name: str
    error: str | None = None
    files: dict[str, bytes] | None = None  # From a worker that has no access to our disk.


class Sweep:
    def __init__(self, folder: Path, grid: Grid) -> None:
        self.folder, self.grid, self.cells = folder, grid, cells_of(grid)

    @classmethod
    def start(cls, grid: Grid, out: Path, name: str | None = None) -> "Sweep":
        sweep = cls(out, grid)
        mazes = load_mazes(grid.get("maze", []), grid.get("legend", [None])[0])
        sweep.folder = new_folder(out, name or "sweep", dated=not name)
        for index, maze in enumerate(mazes):
            write(sweep._maze_file(index), f"{maze}\n")
        write_json(sweep.folder / SWEEP, {"grid": grid})
        return sweep

    @classmethod
    def reopen(cls, folder: Path, named_again: Grid) -> "Sweep":
        """`named_again` holds the agents and envs that the user gave on the command line."""
        inside = sorted(folder.glob(f"*/{SWEEP}"))
        if not (folder / SWEEP).exists() and len(inside) == 1:
            folder = inside[0].parent
        with reading(folder / SWEEP):
            grid = dict(read_json(folder / SWEEP)["grid"])
        for name, values in named_again.items():
            if values != grid.get(name):
                raise InputError(f"this sweep has {name} = {grid.get(name)}, and cannot be changed")
        check_runs_no_code({k: v for k, v in grid.items() if k not in named_again}, folder / SWEEP)
        return cls(folder, grid)

    def finished(self, cell: Cell) -> bool:
        return (self.folder / cell.name / SUMMARY).exists()

    def run(
        self, jobs: int | None, dask: bool, on_cell: Callable[[], object] = lambda: None
    ) -> dict[str, str]:
        """Run the cells that are not finished. Returns the errors of those that failed, by name."""
        waiting = {cell.name: cell for cell in self.cells if not self.finished(cell)}
        errors: dict[str, str] = {}

        def collect(cells: list[Cell], workers: int) -> None:
            threads = 1 if dask else max(usable_cores() // min(workers, len(cells)), 1)
            calls = [joblib.delayed(_run_cell)(*self._job(cell, dask), threads) for cell in cells]
            parallel = joblib.Parallel(
                workers, return_as="generator_unordered", batch_size=1, initializer=become_worker
            )
            for name, error, files in parallel(calls):
                del waiting[name]
                if error:
                    errors[name] = error
                self._receive(name, files or {})
                on_cell()

        if waiting:
            try:
                workers = jobs or usable_cores()
                collect(list(waiting.values()), -1 if dask else min(workers, len(waiting)))
            except BrokenProcessPool:  # A worker died. One cell at a time shows which is to blame.
                for cell in list(waiting.values()):
                    try:
                        collect([cell], 2)
                    except BrokenProcessPool:
                        errors[cell.name] = "its worker process died, perhaps for lack of memory"
        return errors

    def _job(self, cell: Cell, remote: bool) -> tuple[str, dict[str, Any], Path | None]:
        options = dict(cell.options)
        if ".py:" in options["agent"] and not remote:  # A reused worker keeps its old folder.
            options["agent"] = str(Path(options["agent"]).absolute())
        if "maze" in options:
            copy = self._maze_file(self.grid["maze"].index(options["maze"]))
            options |= {"maze": copy.read_text(), "label": Path(options["maze"]).name}
            options.pop("legend", None)  # The copy is in our own characters.
        return cell.name, options, None if remote else (self.folder / cell.name).resolve()

    def _receive(self, name: str, files: dict[str, bytes]) -> None:
        for file in sorted(files, key=lambda file: file == SUMMARY):  # The summary goes last.
            (self.folder / name).mkdir(exist_ok=True)
            write(self.folder / name / Path(file).name, files[file])

    def _maze_file(self, index: int) -> Path:
        return self.folder / f"maze-{index + 1}.txt"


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


def _run_cell(name: str, options: dict[str, Any], folder: Path | None, threads: int) -> Outcome:
    try:
        if folder is not None:
            _training_in(folder, options, threads).run()
            return Outcome(name)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / name
            _training_in(folder, options, threads).run()
            return Outcome(
                name, files={file.name: file.read_bytes() for file in folder.glob("[!.]*")}
            )
    except Exception as error:  # Whatever it is, the other cells go on.
        known = isinstance(error, InputError | OSError)
        return Outcome(name, str(error) if known else f"{type(error).__name__}: {error}")


def _training_in(folder: Path, options: dict[str, Any], threads: int) -> Training:
    if (folder / SETTINGS).exists():
        training = Training.reopen(Run(folder), options["agent"], options.get("env"))
    else:
        training = Training(Plan.of(options))
        folder.mkdir(exist_ok=True)
        training.settle(folder)
    training.agent.threads = threads
    return training
