"""No test here is timed: the work never ends by itself, so a stop that fails is a time-out."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock

import maze_agents
from maze_agents.experiment import stopping
from maze_agents.experiment.stopping import stop_requests

if sys.platform == "win32":
    pytest.skip("these tests send POSIX signals", allow_module_level=True)

PATIENCE = 60

# It stands for any compiled loop: C code that has released the GIL, and that no signal ends.
STUCK = """
import ctypes, pathlib, sys, threading
from maze_agents import cli
from maze_agents.experiment import stopping

def stick():
    libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(256)
    libc.pthread_mutex_init(mutex, None)
    libc.pthread_mutex_lock(mutex)
    pathlib.Path("stuck").touch()
    libc.pthread_mutex_lock(mutex)

def run(_):
    with stopping.saying_if_stopped("Go on so."), stopping.stop_requests():
        if sys.argv[2] == "main":
            stick()
        (thread := threading.Thread(target=stick)).start()
        threading.Event().wait()

cli.compare.run = run
"""


@pytest.fixture
def launch():
    """Start a command in a process group of its own, and wait until it is `ready`."""
    started = []

    def start(command, ready):
        process = subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        while not ready():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        return process

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def logs_of_training(pattern):
    return sum(b"agent/td_error" in log.read_bytes() for log in Path().glob(f"{pattern}/events*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_checkpoint_and_the_way_on(launch, program, number):
    command = [*program, "train", "--episodes", "1000000000", "--name", "long"]
    process = launch(command, lambda: logs_of_training("runs/long"))
    process.send_signal(number)
    errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 128 + number
    assert errors.count("maze-gym train --resume runs/long") == 1 and "Traceback" not in errors
    assert maze_agents.load("runs/long").episode >= 10**6


@pytest.mark.parametrize("thread", ["main", "other"])
@pytest.mark.parametrize(
    "numbers", [[signal.SIGINT], [signal.SIGTERM], [signal.SIGINT, signal.SIGTERM]]
)
def test_the_watchdog_ends_a_process_that_is_stuck_in_compiled_code(launch, thread, numbers):
    # With no deadline to speak of, only the second signal can be what ends it.
    patient = "stopping._SECONDS_TO_SAVE = stopping._SECONDS_TO_EXIT = 999\n" * (len(numbers) - 1)
    code = f"{STUCK}{patient}cli.program()"
    process = launch([sys.executable, "-c", code, "compare", thread], Path("stuck").exists)
    for number in numbers:
        time.sleep(0.05)
        process.send_signal(number)
    assert process.communicate(timeout=PATIENCE)[1] == "Go on so.\n"
    assert process.returncode == 128 + numbers[0]


def test_a_block_that_ends_in_time_is_not_interrupted():
    with pytest.raises(KeyboardInterrupt), stop_requests() as stop:
        signal.raise_signal(signal.SIGINT)
        seen = stop.number
    assert seen == signal.SIGINT
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("platform", [sys.platform, "win32"])
def test_from_python_slow_work_ends_in_keyboard_interrupt(monkeypatch, platform):
    monkeypatch.setattr(stopping, "_SECONDS_TO_SAVE", 0.01)
    monkeypatch.setattr(sys, "platform", platform)
    threads, waits = threading.active_count(), iter(range(100 * PATIENCE))
    with pytest.raises(KeyboardInterrupt), stop_requests():
        signal.raise_signal(signal.SIGINT)
        for _ in waits:
            time.sleep(0.01)
    assert list(waits) and threading.active_count() <= threads


def test_from_python_a_second_signal_interrupts_at_once():
    survived = []
    with pytest.raises(KeyboardInterrupt), stop_requests():
        for count in (1, 2):
            signal.raise_signal(signal.SIGINT)
            survived.append(count)
    assert survived == [1]


def test_a_failure_to_save_is_not_hidden_by_the_signal():
    with pytest.raises(OSError, match="full"), stop_requests():
        signal.raise_signal(signal.SIGINT)
        raise OSError("full")


@pytest.mark.parametrize(
    "send, number",
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
)
@pytest.mark.slow
def test_a_stopped_sweeps_workers_save_and_let_go(launch, program, send, number):
    flags = "sweep --alpha 0.1 0.2 --episodes 1000000000 --seeds 1 --jobs 2 --name s"
    process = launch([*program, *flags.split()], lambda: logs_of_training("runs/s/*") == 2)
    send(process.pid, number)
    errors = process.communicate(timeout=PATIENCE)[1]  # The workers hold this pipe open too.
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert "maze-gym sweep --resume runs/s" in errors and "Traceback" not in errors
    for trial in Path("runs/s").glob("00*"):
        with FileLock(trial / ".lock", timeout=PATIENCE):
            assert (trial / "checkpoint.npz").exists()
