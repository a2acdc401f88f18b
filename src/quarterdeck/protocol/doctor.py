"""Running the doctor. It is a process of its own, so it needs no daemon and starts none."""

import os
import subprocess
from collections.abc import Mapping

import msgspec

from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.protocol.remote import RemoteHome
from quarterdeck.system.paths import HOME_VARIABLE, Home, python_command


def diagnose(
    home: Home, project: str, env: Mapping[str, str] | None = None, quick: bool = False
) -> list[Diagnosis]:
    """If `quick`, no agent is started and no job goes to a cluster."""
    if isinstance(home, RemoteHome):
        from quarterdeck.protocol import ssh

        return ssh.examine(home, project)
    done = subprocess.run(
        [*python_command("quarterdeck.daemon.doctor"), project, *["quick"] * quick],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd="/",
        env={**(env or os.environ), HOME_VARIABLE: home.root or ""},
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise QuarterdeckError("doctor_failed", f"The doctor failed: {said} Reinstall Quarterdeck.")
    return msgspec.json.decode(done.stdout, type=list[Diagnosis])
