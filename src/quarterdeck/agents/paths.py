"""Files in an agent's workspace."""

import os
from pathlib import Path

MAX_INSTRUCTION_BYTES = 256 * 1024


def shortened(path: str, workspace: str) -> str:
    return path.removeprefix(workspace + os.sep)


def folders_down_to(cwd: str, workspace: str) -> list[Path]:
    """From the top of the workspace to the project."""
    line = [*reversed(Path(cwd).parents), Path(cwd)]
    return [folder for folder in line if folder.is_relative_to(workspace)]


def instructions(cwd: str, workspace: str, names: tuple[str, ...]) -> str:
    """The first of `names` in each folder. We read unconfined, so no link may lead outside."""
    found, top = [], os.path.realpath(workspace)
    for folder in folders_down_to(cwd, workspace):
        for name in names:
            path = Path(os.path.realpath(folder / name))
            if path.is_relative_to(top) and path.is_file():
                with path.open("rb") as file:
                    text = file.read(MAX_INSTRUCTION_BYTES).decode(errors="replace")
                found.append(f"# Instructions from {folder / name}\n\n{text}")
                break
    return "\n\n".join(found)
