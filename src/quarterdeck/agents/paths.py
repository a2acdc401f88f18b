"""Files in an agent's workspace."""

import os
from pathlib import Path

from quarterdeck.agents.contract import Turn

MAX_INSTRUCTION_BYTES = 256 * 1024


def shortened(path: str, workspace: str) -> str:
    return path.removeprefix(workspace + os.sep)


def folders_down_to(workspace: str, project: str) -> list[Path]:
    """From the top of the workspace to the project."""
    line = [*reversed(Path(project).parents), Path(project)]
    return [folder for folder in line if folder.is_relative_to(workspace)]


def instructions(turn: Turn, names: tuple[str, ...], unless: tuple[str, ...] = ()) -> str:
    """The first of `names` in each folder down to the project that has none of `unless`."""
    found, top = [], os.path.realpath(turn.workspace)
    for folder in folders_down_to(turn.workspace, turn.cwd):
        if any((folder / name).exists() for name in unless):
            continue
        for name in names:
            # We read unconfined, so no link may lead outside.
            path = Path(os.path.realpath(folder / name))
            if path.is_relative_to(top) and path.is_file():
                with path.open("rb") as file:
                    text = file.read(MAX_INSTRUCTION_BYTES).decode(errors="replace")
                found.append(f"# Instructions from {folder / name}\n\n{text}")
                break
    return "\n\n".join(found)
