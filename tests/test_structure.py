"""The rules in docs/development.md that a test can hold."""

import ast
import os
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = {"maze_gym": "maze_gym", "agents": "maze_agents"}


def modules():
    """Each module's name, package and syntax tree."""
    for folder, package in PACKAGES.items():
        for path in (ROOT / folder).rglob("*.py"):
            parts = [package, *path.relative_to(ROOT / folder).with_suffix("").parts]
            name = ".".join(parts).removesuffix(".__init__")
            yield name, parts[:-1], ast.parse(path.read_bytes())


def imports(package, tree, known):
    """Those inside functions and under TYPE_CHECKING too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            source = ".".join([*base, *filter(None, [node.module])])
            for alias in node.names:
                yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in known else source


def test_there_are_no_import_cycles_and_the_world_knows_no_agent():
    known = {name for name, _, _ in modules()}
    graph = {name: set(imports(package, tree, known)) for name, package, tree in modules()}
    TopologicalSorter(graph).prepare()
    world = {used for name in graph if name.startswith("maze_gym") for used in graph[name]}
    assert not {used.partition(".")[0] for used in world} & {"maze_agents", "tensorboard"}


def test_making_an_agent_changes_nothing_in_the_process(python):
    python(
        "-c",
        """
import gc, random, signal, numpy, torch, maze_agents.registry
def state():
    return (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist(),
        numpy.geterr(), numpy.random.get_state()[1].tolist(), random.getstate(),
        gc.get_threshold(), signal.getsignal(signal.SIGINT))
torch.set_num_threads(2)
before = state()
for kind in maze_agents.registry.AGENTS.values():
    kind("Maze16-v0", seeds=20)
assert state() == before
""",
    )


@pytest.mark.skipif(sys.platform != "linux", reason="it is about glibc")
def test_keeping_freed_memory_spares_page_faults(python):
    script = """
import resource, sys, numpy
from maze_gym._jit.memory import keep_freed_memory
if sys.argv[1:]:
    keep_freed_memory()
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
for _ in range(100):
    [numpy.ones(60_000) for _ in range(8)]
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""
    # Dask's tests leave MALLOC_TRIM_THRESHOLD_ set, which stops glibc from adapting.
    plain = {name: value for name, value in os.environ.items() if "MALLOC_" not in name}
    kept, given_back = (int(python("-c", script, *how, env=plain)) for how in (["keep"], []))
    assert 10 * kept < given_back
