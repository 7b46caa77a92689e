import copy
import re

import nbformat
import pytest
from nbclient import NotebookClient


@pytest.fixture
def lesson(root):
    return nbformat.read(root / "docs/lesson.ipynb", as_version=4)


def shown(notebook):
    """For each cell, what it prints and how many pictures it draws."""
    return [
        (
            "".join(output.text for output in cell.outputs if output.get("name") == "stdout"),
            sum("image/png" in output.get("data", {}) for output in cell.outputs),
        )
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@pytest.mark.slow
def test_the_lesson_runs_and_shows_what_is_stored(lesson, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # Another backend would draw no pictures.
    assert shown(NotebookClient(copy.deepcopy(lesson)).execute()) == shown(lesson)


def test_the_lesson_stays_small(lesson):
    assert len(nbformat.writes(lesson).encode()) < 500_000


def test_its_links_lead_somewhere(lesson, root):
    prose = "\n".join(cell.source for cell in lesson.cells if cell.cell_type == "markdown")
    targets = re.findall(r"\]\((?!http)([^)#]+)", prose)
    assert targets and all((root / "docs" / target).exists() for target in targets)
