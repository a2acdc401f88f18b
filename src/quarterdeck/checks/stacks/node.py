"""Node: the project's package manager, and the scripts of its package.json."""

import os
import re

from quarterdeck.checks.stacks.survey import Argv, Kind, Proposal, Survey, Table, table

_PROGRAMS = "node_modules/.bin"
_NPM_SHELL = ("npm", "exec", "-c")  # runs a line as a script would be run
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_SCRIPTS: dict[Kind, tuple[str, ...]] = {
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "test:types", "tsc"),
    "lint": ("lint",),
    "test": ("test", "test:ci", "test:unit"),
    "build": ("build",),
}
_NO_CHECK = re.compile(r"no test specified|--watch(All)?(\s|$)|^\s*(true|exit 0|echo[^&|;]*)?$")
_STEPS: dict[Kind, re.Pattern[str]] = {
    "lint": re.compile(r"(xo|eslint|standard|oxlint|jshint|biome|npm run lint)( .*)?"),
    "typecheck": re.compile(r"tsd( .*)?|tsc .*--noEmit.*"),
}
_BUILT = re.compile(r"\b(dist|build|out|lib)\b")


def propose(survey: Survey) -> Proposal | None:
    if not survey.has("package.json") or (package := survey.document("package.json")) is None:
        return None
    manager, top = _manager(survey, package)
    setup = [_install(survey, manager, top, package)]
    lacking = manager != "npm" and not survey.installed(manager)
    if lacking and "packageManager" in package and survey.installed("corepack"):
        setup = [
            ("corepack", *setup[0]),
            ("mkdir", "-p", _PROGRAMS),
            ("corepack", "enable", "--install-directory", _PROGRAMS, manager),
        ]
    elif lacking:
        linked = survey.has(os.path.join(top, "pnpm-workspace.yaml")) or any(
            str(version).startswith(("workspace:", "catalog:"))
            for version in _dependencies(package).values()
        )
        if not survey.requires(manager if linked else "npm", "package.json"):
            return None
        survey.notes.append(f"{manager} is not installed, so the set-up uses npm.")
        manager, setup = "npm", [_install(survey, "npm", top, package)]
    elif not survey.requires(manager, "package.json"):
        return None
    return _with_checks(survey, manager, package, setup)


def _with_checks(survey: Survey, manager: str, package: Table, setup: list[Argv]) -> Proposal:
    scripts = {name: s for name, s in table(package, "scripts").items() if isinstance(s, str)}
    checks: dict[Kind, Argv] = {}
    for kind, names in _SCRIPTS.items():
        usable = [n for n in names if n in scripts and not _NO_CHECK.search(scripts[n].strip())]
        if usable:
            checks[kind] = (manager, "test") if usable[0] == "test" else (manager, "run", usable[0])
    chosen = [scripts[argv[-1]] for argv in checks.values()]
    if checks.get("test") == ("npm", "test") and not {"pretest", "posttest"} & scripts.keys():
        _split_test(scripts["test"], checks)
    if (
        survey.has("tsconfig.json")
        and "typescript" in _dependencies(package)
        and not any(re.search(r"\btsc\b", script) for script in chosen)
    ):
        checks.setdefault("typecheck", ("tsc", "--noEmit"))
    # Tests that load what is built would otherwise find it missing, or left from older code.
    entries = [package.get(key) for key in ("main", "module", "exports", "bin")]
    build_first = "workspaces" in package or bool(_BUILT.search(f"{entries} {scripts.get('test')}"))
    writes = "build" in checks or any(re.search(r"--(fix|write)\b", script) for script in chosen)
    return Proposal(setup, checks, writes, build_first)


def _split_test(script: str, checks: dict[Kind, Argv]) -> None:
    """In `xo && ava`, a linter that fails already would keep the tests from ever running."""
    if re.search(r"[|;()$`\\]|\b(cd|export) ", script):
        return
    steps = [step.strip() for step in script.split("&&")]
    if any(step.count(quote) % 2 for step in steps for quote in "'\""):
        return
    rest, apart = list(steps), dict[Kind, Argv]()
    for kind, pattern in _STEPS.items():
        found = next(filter(pattern.fullmatch, rest), None)
        if found and (kind not in checks or " ".join(checks[kind]) == found):
            rest.remove(found)
            apart[kind] = checks.get(kind, (*_NPM_SHELL, found))
    if apart and rest:
        checks.update(apart)
        checks["test"] = (*_NPM_SHELL, " && ".join(rest))


def _dependencies(package: Table) -> Table:
    return {**table(package, "dependencies"), **table(package, "devDependencies")}


def _manager(survey: Survey, package: Table) -> tuple[str, str]:
    """Its name, and the folder of its lock file, which in a workspace lies further up."""
    declared = str(package.get("packageManager")).partition("@")[0]
    for folder in survey.upwards():
        for lock, manager in _LOCKS.items():
            if survey.has(os.path.join(folder, lock)):
                return declared if declared in _LOCKS.values() else manager, folder
    return declared if declared in _LOCKS.values() else "npm", ""


def _install(survey: Survey, manager: str, top: str, package: Table) -> Argv:
    """The lock file is followed but not insisted on: the agent may have added a dependency."""
    if manager == "npm":
        return ("npm", "install", "--no-save", "--include=dev", "--no-audit", "--no-fund")
    if manager == "pnpm":
        return ("pnpm", "install", "--no-frozen-lockfile")
    modern = survey.has(os.path.join(top, ".yarnrc.yml")) or re.match(
        r"yarn@[2-9]", str(package.get("packageManager"))
    )
    return ("yarn", "install", "--no-immutable" if modern else "--pure-lockfile")
