"""What was typed outlives the screen, and can be written in an editor."""

import os
from contextlib import nullcontext
from pathlib import Path

import pytest

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.system.drafts import Drafts
from quarterdeck.system.editor import run_editor
from tests.safety.test_scrubbing import SHAPED


def editor(folder, script):
    (path := folder / "editor").write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_a_draft_is_private_holds_no_secret_and_outlives_its_editor(tmp_path, monkeypatch):
    def reopened():
        return Drafts(lambda: str(folder)).open("a/../b", 1)

    (folder := tmp_path / "drafts").mkdir()
    (draft := reopened()).update(text=f"日本 {SHAPED}")
    [file] = folder.iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    assert SHAPED in draft["text"] and reopened()["text"] == "日本 [secret removed]"

    monkeypatch.setenv("VISUAL", editor(tmp_path, 'echo saved > "$2"; exit 3'))
    with pytest.raises(QuarterdeckError, match="status 3"):
        draft.edit("text", run_editor)
    assert reopened()["text"] == "saved"
    file.with_suffix(".text.md").write_text("left by an editor\n")
    assert reopened()["text"] == "left by an editor" and [*folder.iterdir()] == [file]

    os.utime(file, (0, 0))
    assert not reopened()
    folder.rmdir()
    draft["text"] = "nowhere to go"
    assert "cannot be kept" in draft.problem and draft["text"] == "nowhere to go"


async def test_a_screen_that_never_closed_its_dialogs_leaves_their_text(world, screen, monkeypatch):
    world.env["VISUAL"] = editor(world.root, 'printf "\\n$ echo one > new" >> "$2"')
    refused = world.qd("run", "--edit", "First")
    assert "--yes" in refused.stderr and "Your text is kept" in refused.stderr
    world.env["VISUAL"] = "true"
    assert world.qd_json("run", "-e", "First", "--yes", "--wait")["changed_files"] == ["new"]
    assert not [*Path(world.home.folder("drafts")).iterdir()]

    monkeypatch.setenv("VISUAL", editor(world.root, 'echo " edited" >> "$2"'))
    async with screen() as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # there is no terminal to give up
        await user.sees("l land")
        user.press("m", *"msg", "escape", "w", *"redo", "escape", "r")
        await user.sees("c comment")
        user.press("c", *"why", "enter", "escape", "n", *"Brief", "ctrl+g")
        await user.sees("Brief edited")
        user.press("!")
        await user.sees("Brief edited!")
    async with screen() as user:
        await user.sees("l land")
        for key, kept in (("n", "Brief edited!"), ("m", "msg"), ("w", "redo"), ("r", "why")):
            user.press("escape", key)
            await user.sees(kept)
