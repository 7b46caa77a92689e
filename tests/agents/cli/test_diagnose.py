import json
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

import maze_gym
from maze_agents.cli import main
from maze_gym.diagnosis import processes, script, workspace

LEARNER = """
import sys
sys.path.append(sys.argv[1])
from corpus import tabular
tabular.train(sys.argv[2], float(sys.argv[3]), int(sys.argv[4]), bugs=sys.argv[5:], epsilon=0.3)
"""

# A worker that outlives its parent, in a session of its own, and will not be asked to stop.
STRAY = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
stray = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=1)
with open(os.environ["PIDS"] + ".new", "w") as file:
    print(os.getpid(), stray.pid, file=file)
os.rename(file.name, os.environ["PIDS"])
print("my last words")
"""


SAVER = """
import json, os, sys
from pathlib import Path
import numpy as np
sys.path.append("..")
import helper, lib.shared
settings = json.loads(Path("settings/own.json").read_text())
sys.path.append(settings["corpus"])
from corpus import tabular
if not any(map(os.path.exists, ["model.npy", "out/done.txt"])):
    gamma = float(np.load("../gamma.npy"))
    tabular.train(sys.argv[1], gamma, int(sys.argv[2]), bugs=["no mask"], epsilon=0.3)
np.save("model.npy", np.zeros(3))
np.save(Path(__file__).with_name("beside.npy"), np.zeros(3))
for name in ("out/done.txt", "notes.txt", "link.txt", "../requirements.txt"):
    Path(name).write_text("changed")
"""


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(autouse=True)
def _pids_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PIDS", str(tmp_path / "pids"))


@pytest.fixture
def diagnose(capsys):
    def run(flags, source, *arguments):
        Path("learner.py").write_text(source)
        command = [sys.executable, "learner.py", *map(str, arguments or ["{env}"])]
        return main(["diagnose", *flags.split(), "--", *command]), *capsys.readouterr()

    return run


def survivors():
    return [pid for pid in map(int, Path("pids").read_text().split()) if psutil.pid_exists(pid)]


@pytest.mark.parametrize(
    ("steps", "bugs", "code", "verdict", "faults"),
    [
        (6000, [], 0, "clean", []),
        (6000, ["no mask"], 1, "fault", ["bootstraps-past-terminal"]),
        (20, [], 3, "inconclusive", []),
    ],
)
def test_verdicts_and_exit_codes(diagnose, root, steps, bugs, code, verdict, faults):
    arguments = root / "benchmarks/diagnose", "{env}", "{gamma}", "{steps}", *bugs
    got, out, _ = diagnose(f"--json --discrete --steps {steps}", LEARNER, *arguments)
    answer = json.loads(out)
    assert (got, answer["verdict"], answer["faults"]) == (code, verdict, faults)
    assert answer["steps"][0] == steps


@pytest.mark.parametrize("place", ["learner.py", "{here}/learner.py", "../code/learner.py"])
def test_each_run_starts_afresh_and_leaves_the_folder_as_it_was(
    place, cli, root, tmp_path, monkeypatch
):
    for folder in ("code/settings", "code/out", "lib"):
        Path(folder).mkdir(parents=True)
    for name in ("requirements.txt", "lib/shared.py", "code/helper.py", "code/notes.txt"):
        Path(name).write_text("# mine")
    np.save("gamma.npy", 0.7)
    monkeypatch.chdir("code")
    Path("link.txt").symlink_to(tmp_path / "lib/shared.py")
    Path("settings/own.json").write_text(json.dumps({"corpus": str(root / "benchmarks/diagnose")}))
    Path("learner.py").write_text(SAVER)
    np.save("model.npy", np.arange(5))
    before = files_in(tmp_path)
    command = Path(sys.executable), Path(place.format(here=Path.cwd())), "{env} {steps}"
    answer = json.loads(cli("diagnose --json --discrete --gamma 0.7 --steps 6000 --", *command).out)
    assert answer["faults"] == ["bootstraps-past-terminal"] and len(answer["steps"]) > 1
    assert files_in(tmp_path) == before


@pytest.mark.skipif(not (shutil.which("sh") and shutil.which("git")), reason="it needs sh and git")
@pytest.mark.parametrize("command", ["../run.sh", "sh {top}/run.sh"])
def test_a_wrapper_finds_its_environment_its_commit_and_its_files(
    command, cli, tmp_path, monkeypatch
):
    for folder in ("sub", ".cache", "data", "pkg"):
        Path(folder).mkdir()
    for number in range(30):
        Path(f"data/{number}.txt").touch()
    monkeypatch.setattr(workspace, "MAX_IN_A_FOLDER", 12)
    monkeypatch.setattr(workspace, "MAX_ENTRIES", 30)
    venv.create(".venv", symlinks=True)
    Path("pkg/mine.py").touch()
    Path("needed.bin").write_bytes(b"\0")
    Path("model").write_text("mine")
    Path("t.py").write_text(
        "import sys, pkg.mine\nopen('needed.bin')\nassert sys.prefix.endswith('.venv')\n"
        "for name in ('model', '.cache/model'): open(name, 'w')\nprint('all', 'found')"
    )
    Path("run.sh").write_text(
        '#!/bin/sh\ncd "$(dirname "$0")"\ngit log -1 --format=%s && .venv/bin/python t.py\n'
        "code=$?; echo done; exit $code"
    )
    Path("run.sh").chmod(0o755)
    git = "git -c user.name=x -c user.email=x@example.com"
    subprocess.run(f"git init -q && {git} commit -q --allow-empty -m first", shell=True, check=True)
    before = files_in(tmp_path)
    monkeypatch.chdir("sub")
    err = cli("diagnose --", command.format(top=tmp_path), "{env}").err
    assert "without making the env" in err and "first\n    all found" in err
    assert files_in(tmp_path) == before


def test_a_function_runs_in_a_copy_too(tmp_path):
    np.save("model.npy", np.arange(5))
    np.save("action.npy", 1)
    before, calls = files_in(tmp_path), []

    def train(env_id):
        calls.append(Path("model.npy").exists())
        env = gymnasium.make(env_id)
        env.reset()
        env.step(int(np.load("action.npy")))
        np.save("model.npy", 0)

    assert maze_gym.diagnose(train).verdict == "inconclusive"
    assert len(calls) > 2 and not any(calls)
    assert files_in(tmp_path) == before and Path.cwd() == tmp_path
    with pytest.raises(FileNotFoundError):
        maze_gym.diagnose(lambda _: np.load("absent.npy"))


def test_arguments_reach_the_script_as_typed(diagnose):
    words = ["--env={env}", "$HOME; touch x", "{other}", "--", "--json", "{gamma}/{steps}"]
    code, _, err = diagnose("--gamma 0.8 --steps 7", "import sys; print(sys.argv[1:])", *words)
    assert code == 2 and "without making the env" in err
    assert str(["--env=maze_gym:Probe-v0", *words[1:-1], "0.8/7"]) in err


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("1 / 0", "failed with exit code 1"),
        ("int(float('nan'))", "Many probes last one step"),
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("time.sleep(60)", "seems to hang"),
        ("while True: pass", "seems to hang"),
        ("", "without making the env"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us adopt orphans")
def test_a_broken_script_is_quoted_and_leaves_no_process(diagnose, ending, message):
    code, out, err = diagnose(f"--patience {1 if 'hang' in message else 60}", STRAY + ending)
    assert code == 2 and not out
    assert message in err and "my last words" in err
    assert survivors() == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us adopt orphans")
def test_being_stopped_leaves_no_process(program):
    command = [sys.executable, "-c", STRAY + "time.sleep(60)", "{env}"]
    with subprocess.Popen([*program, "diagnose", "--", *command]) as ours:
        while not Path("pids").exists() and ours.poll() is None:
            time.sleep(0.05)
        ours.terminate()
    assert ours.returncode == 128 + signal.SIGTERM and survivors() == []


def test_waiting_for_a_busy_machine_is_not_hanging(monkeypatch):
    with processes.Family() as family:
        busy = subprocess.Popen([sys.executable, "-c", "while True: pass"])
        monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
        family._clock -= 1000
        assert family.time_passed() < 100
        monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_SLEEPING)
        family._clock -= 1000
        assert family.time_passed() >= 1000
    busy.wait()


def test_a_script_that_trains_for_ever_is_stopped_and_judged(diagnose, root, monkeypatch):
    monkeypatch.setattr(script, "_LEAST_STEP_LIMIT", 0)
    arguments = root / "benchmarks/diagnose", "{env}", "{gamma}", 10**12
    code, out, _ = diagnose("--discrete --steps 2000", LEARNER, *arguments)
    assert code == 0 and out.startswith("Clean")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give a command with {env}"),
        ("-- python ppo.py", "give a command with {env}"),
        ("-- no-such-program {env}", "cannot run no-such-program"),
        ("--gamma 2 -- python {env}", "gamma must be from"),
        ("--patience 0 -- python {env}", "patience must be at least"),
    ],
)
def test_bad_input_is_refused(cli, words, message):
    result = cli("diagnose", words)
    assert result.code == 2 and message in result.err
