"""Rust, Go and Make."""

import os

from quarterdeck.checks.makefile import MAKEFILES, Makefile
from quarterdeck.checks.stacks.survey import Argv, Kind, Proposal, Survey

_TARGETS: dict[Kind, tuple[str, ...]] = {
    "typecheck": ("typecheck", "type-check"),
    "lint": ("lint",),
    "test": ("test", "tests", "check"),
    "build": ("build",),
}


def rust(survey: Survey) -> Proposal | None:
    if not survey.has("Cargo.toml") or (manifest := survey.document("Cargo.toml")) is None:
        return None
    if not survey.requires("cargo", "Cargo.toml"):
        return None
    scope = ("--workspace",) if "workspace" in manifest else ()
    checks: dict[Kind, Argv] = {
        "test": ("cargo", "test", *scope, "--no-fail-fast"),
        "build": ("cargo", "build", *scope),
    }
    if survey.installed("cargo-clippy"):  # which checks the types too
        checks["lint"] = ("cargo", "clippy", *scope, "--all-targets")
    else:
        checks["typecheck"] = ("cargo", "check", *scope, "--all-targets")
    # They would only queue for the lock on `target`, with their clocks running.
    return Proposal([("cargo", "fetch")], checks, serial=True)


def go(survey: Survey) -> Proposal | None:
    if not survey.has("go.mod") or not survey.requires("go", "go.mod"):
        return None
    checks: dict[Kind, Argv] = {
        "lint": ("go", "vet", "./..."),
        "test": ("go", "test", "./..."),
        "build": ("go", "build", "-o", os.devnull, "./..."),
    }
    return Proposal([] if survey.has_folder("vendor") else [("go", "mod", "download")], checks)


def make(survey: Survey) -> Proposal | None:
    name = next(filter(survey.has, MAKEFILES), None)
    if name is None:
        return None
    rules = Makefile(survey.text(name)).rules
    checks: dict[Kind, Argv] = {}
    for kind, targets in _TARGETS.items():
        if target := next((target for target in targets if target in rules), None):
            checks[kind] = ("make", target)
    return Proposal([], checks, serial=True) if checks and survey.requires("make", name) else None
