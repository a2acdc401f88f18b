"""What Quarterdeck needs of the machine: git, a sandbox, a terminal core, and to outlive logout."""

import os
import sys
from pathlib import Path

from quarterdeck.agents.versions import order, version_in
from quarterdeck.config.settings import Settings
from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.model.errors import Refused
from quarterdeck.model.text import one_line
from quarterdeck.system import sandbox
from quarterdeck.system.environment import Environment, find_program
from quarterdeck.system.process import CannotStart, Launcher, Program
from quarterdeck.terminals.core import core_class

OLDEST_GIT = "2.38"  # for merge-tree --write-tree
ASK_SECONDS = 5

# A kernel switch, the value at which it forbids the sandbox, and the cure.
_SWITCHES = (
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor denies user namespaces, as on Ubuntu 24.04. Put `abi <abi/4.0>, profile bwrap "
        "/usr/bin/bwrap flags=(unconfined) { userns, }` in /etc/apparmor.d/bwrap, and run "
        "`sudo apparmor_parser -r /etc/apparmor.d/bwrap`.",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "Run `sudo sysctl kernel.unprivileged_userns_clone=1`.",
    ),
    ("user/max_user_namespaces", "0", "Run `sudo sysctl user.max_user_namespaces=15000`."),
)
_LOGIND = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")


async def examine_git(launcher: Launcher, env: Environment) -> Diagnosis:
    fix = f"Install git {OLDEST_GIT} or newer."
    if not (version := version_in(await _said(launcher, env, "git", "--version"))):
        return Diagnosis("git", "fault", "No git that works is on PATH.", fix)
    if order(version) < order(OLDEST_GIT):
        return Diagnosis("git", "fault", f"git {version} cannot merge without a checkout.", fix)
    return Diagnosis("git", "ok", f"git {version}: {find_program('git', env)}")


async def examine_sandbox(launcher: Launcher, env: Environment, temp: str) -> Diagnosis:
    if not (problem := await launcher.sandbox_problem(env, temp)):
        return Diagnosis("sandbox", "ok", f"{sandbox.KIND} ran a program and refused it a write.")
    message = f"None works, so tasks need --native: {one_line(problem, 200)}"
    return Diagnosis("sandbox", "warn", message, sandbox_cure(env, Path("/proc/sys")))


def sandbox_cure(env: Environment, switches: Path) -> str:
    if sandbox.KIND == "seatbelt":
        return "Seatbelt does not nest: start the daemon from outside any other sandbox."
    if sys.platform != "linux":
        return "The sandbox needs Linux or macOS."
    if not (find_program("bwrap", env) or find_program("bwrap", {})):
        return "Install the package bubblewrap, such as with `sudo apt install bubblewrap`."
    for name, forbidding, cure in _SWITCHES:
        if (switches / name).exists() and (switches / name).read_text().strip() == forbidding:
            return cure
    return "Allow user namespaces and mounts. In a container, its seccomp profile decides that."


def examine_terminal(settings: Settings) -> Diagnosis:
    wanted = settings.terminal.core
    try:
        core = core_class(None if wanted == "auto" else wanted)(20, 2, lambda reply: None)
    except Refused as error:
        return Diagnosis("terminal", "fault", error.message, 'Set core = "auto" in [terminal].')
    core.feed(b"\x1b[1mready")
    if "ready" not in core.lines()[0]:
        message = f"The {core.name} core does not show what it is fed."
        return Diagnosis("terminal", "fault", message, "Reinstall Quarterdeck.")
    if core.name == "pyte" and wanted == "auto":
        message = "pyghostty cannot be loaded, so terminals use the slower pyte core."
        fix = 'Reinstall Quarterdeck, or accept it with core = "pyte" in [terminal].'
        return Diagnosis("terminal", "warn", message, fix)
    return Diagnosis("terminal", "ok", f"The {core.name} core works.")


async def examine_logout(launcher: Launcher, env: Environment) -> Diagnosis:
    """Asks logind itself, since the default is compiled in and differs between distributions."""
    names = ("KillUserProcesses", "KillOnlyUsers", "KillExcludeUsers")
    said = await _said(launcher, env, "busctl", "get-property", *_LOGIND, *names)
    if len(lines := said.replace('"', "").splitlines()) != len(names):
        if os.path.isdir("/run/systemd/system"):
            fix = "Look for KillUserProcesses=yes in /etc/systemd/logind.conf."
            return Diagnosis("logout", "warn", "Unknown: logind did not answer.", fix)
        return Diagnosis("logout", "ok", "No logind runs here, so the daemon outlives logout.")
    user = (await _said(launcher, env, "id", "-un")).strip()
    only, excluded = (line.split()[2:] for line in lines[1:])  # as in: as 1 "root"
    spared = user in (excluded or ["root"])
    if spared or not (user in only if only else lines[0] == "b true"):
        return Diagnosis("logout", "ok", "logind lets the daemon outlive logout.")
    linger = await _said(launcher, env, "loginctl", "show-user", user, "--property=Linger")
    steps = "`qd daemon stop`, then `systemd-run --user --scope qd daemon start`"
    if linger.strip() != "Linger=yes":
        steps = f"`loginctl enable-linger`, {steps}"
    message = "logind kills a daemon that was started in your session when you log out."
    fix = f"Run {steps}. Or set KillUserProcesses=no in /etc/systemd/logind.conf."
    return Diagnosis("logout", "warn", message, fix)


async def _said(launcher: Launcher, env: Environment, *argv: str) -> str:
    """Empty unless it succeeded."""
    try:
        done = await launcher.run(Program(argv, "/", env), timeout=ASK_SECONDS)
    except CannotStart:
        return ""
    return done.stdout.decode(errors="replace") if done.code == 0 else ""
