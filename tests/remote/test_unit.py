"""qd daemon install, against a systemctl that only takes notes."""

import subprocess
from pathlib import Path

import pytest

from tests.support.needs import need


@pytest.fixture
def told(world):
    folder = world.root / 'odd "100%" bin'
    folder.mkdir()
    (folder / "systemctl").write_text(f'#!/bin/sh\necho "$*" >> {world.root}/told\n')
    (folder / "systemctl").chmod(0o755)
    world.env["PATH"] = f"{folder}:{world.env['PATH']}"
    return world.root / "told"


def test_the_unit_is_valid_enabled_and_removed(world, told):
    said = world.qd("daemon", "install").stdout
    assert "It is enabled" in said and "loginctl enable-linger" in said
    again = world.qd_json("daemon", "install")
    unit = Path(again["unit"])
    assert not again["changed"]
    assert f"--user enable --now {unit.name}" in told.read_text()
    env = world.env | {"XDG_RUNTIME_DIR": str(world.root)}
    argv = [need("systemd-analyze"), "--user", "verify", unit]
    verdict = subprocess.run(argv, env=env, capture_output=True, text=True)
    assert verdict.returncode == 0
    assert unit.name not in verdict.stderr
    assert world.qd_json("daemon", "uninstall")["changed"]
    assert not unit.exists()
    assert not world.qd_json("daemon", "uninstall")["changed"]


def test_an_edited_unit_is_left_alone(world, told):
    unit = Path(world.qd_json("daemon", "install")["unit"])
    unit.write_text(edited := unit.read_text().replace("on-failure", "always"))
    for verb in "install", "uninstall":
        assert world.qd_json("daemon", verb, code=2)["error"] == "unit_edited"
    assert unit.read_text() == edited
