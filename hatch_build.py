"""Let type checkers and editors find our packages after `pip install -e .`.

They look for a folder with the package's name, and run no import hooks. As `agents/` is imported
as `maze_agents`, an editable install puts a folder of links on the path, one for each package.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# For a drive that has no links, such as a memory stick. Python follows this; editors cannot.
FORWARDER = """\
import importlib.util, sys

spec = importlib.util.spec_from_file_location(__name__, {path!r})
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
"""


class LinkPackages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        if version != "editable":
            return
        links = Path(self.root, ".editable")
        if links.exists():
            shutil.rmtree(links)  # This removes links without following them.
        links.mkdir()
        for folder, name in self.build_config.force_include.items():
            try:
                link(links / name, Path(folder))
            except (OSError, subprocess.CalledProcessError):
                text = FORWARDER.format(path=str(Path(folder, "__init__.py")))
                (links / f"{name}.py").write_text(text, encoding="utf-8")

        # Hatchling's own .pth file is always UTF-8, which an older Python on Windows misreads.
        path_file = links / "maze_gym.pth"
        path_file.write_text(f"{links}\n", "utf-8" if sys.version_info >= (3, 13) else "locale")
        build_data["force_include_editable"] = {str(path_file): path_file.name}


def link(place: Path, folder: Path) -> None:
    if os.name == "nt":  # A junction needs no special rights, as a symbolic link would.
        subprocess.run(f'mklink /J "{place}" "{folder}"', shell=True, check=True)
    else:
        place.symlink_to(Path("..", folder.name))
