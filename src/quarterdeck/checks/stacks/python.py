"""Python: a virtualenv of the worktree's own, with the project installed editable."""

import os
import re
from collections import deque

from quarterdeck.checks.stacks.requirements import Source, choose, provides, sources, strings
from quarterdeck.checks.stacks.survey import Argv, Kind, Proposal, Survey, Table, table, value

MAX_FOLDERS = 300

_PYTHON = ".venv/bin/python"
# Without the option, one test file that cannot be imported keeps all the others from running.
_PYTEST = ("pytest", "-q", "--continue-on-collection-errors")
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_FOREIGN = {"node_modules", "venv", "env", "build", "dist", "target", "vendor", "__pycache__"}


def propose(survey: Survey) -> Proposal | None:
    pyproject = survey.document("pyproject.toml")
    if pyproject is None:
        return None
    project = _Project(survey, pyproject)
    if survey.has("pyproject.toml", "setup.py") or any(s.kind == "file" for s in project.sources):
        return project.with_environment()
    if survey.has("pytest.ini", "conftest.py") or any(map(_TEST_FILE.fullmatch, project.nearby())):
        return Proposal(checks={"test": _PYTEST}) if survey.installed("pytest") else None
    return None


class _Project:
    def __init__(self, survey: Survey, pyproject: Table) -> None:
        self.survey, self.pyproject = survey, pyproject
        self.setup_cfg = survey.document("setup.cfg") or {}
        self.sources = sources(survey, pyproject, self.setup_cfg)
        self.dependencies = strings(value(pyproject, "project", "dependencies"))

    def nearby(self) -> list[str]:
        return [name for folder in ("", "tests", "test") for name in self.survey.listing(folder)]

    def with_environment(self) -> Proposal | None:
        survey = self.survey
        wants_uv = survey.has("uv.lock", "uv.toml") or "uv" in table(self.pyproject, "tool")
        uv = wants_uv and survey.installed("uv")
        if not uv and not survey.requires("python3", "the Python project"):
            return None
        if wants_uv and not uv:
            survey.notes.append("uv is not installed, so the set-up uses pip and no lock file.")
        elif survey.has("poetry.lock", "pdm.lock", "Pipfile.lock"):
            survey.notes.append("The set-up uses pip, which does not read the project's lock file.")
        checks = self._checks()
        tools = [argv[0] for argv in checks.values() if argv[0] != "python"]
        tested_by_pytest = "pytest" in checks.get("test", ())
        chosen = choose(self.sources, tools + ["pytest"] * tested_by_pytest)
        listed = self._always(uv) + tuple(r for source in chosen for r in source.requirements)
        for kind, (tool, *_) in list(checks.items()):
            # A mypy from elsewhere would not see the project's packages.
            usable = tool == "python" or (tool != "mypy" and survey.installed(tool))
            if not usable and not provides(listed, tool):
                survey.notes.append(f"{tool} is not among the project's dependencies: no {kind}.")
                del checks[kind]
        more = ("pytest",) if tested_by_pytest and not provides(listed, "pytest") else ()
        if uv and survey.has("uv.lock"):
            return Proposal(self._sync(chosen, more), checks)
        return Proposal(self._install(chosen, more, uv), checks)

    def _always(self, uv: bool) -> tuple[str, ...]:
        locked = uv and self.survey.has("uv.lock")
        legacy = value(self.pyproject, "tool", "uv", "dev-dependencies") if locked else ()
        return self.dependencies + strings(legacy)

    def _sync(self, chosen: list[Source], more: Argv) -> list[Argv]:
        """Not `--frozen`, which would leave out a dependency that the agent has just added."""
        options = [f"--{s.kind}={s.name}" for s in chosen if s.kind in ("extra", "group")]
        files = [word for s in chosen if s.kind == "file" and s.purpose for word in ("-r", s.name)]
        rest = [("uv", "pip", "install", "-q", *files, *more)] if files or more else []
        return [("uv", "sync", "-q", *options), *rest]

    def _install(self, chosen: list[Source], more: Argv, uv: bool) -> list[Argv]:
        install = ("uv", "pip", "install", "-q") if uv else (_PYTHON, "-m", "pip", "install", "-q")
        setup: list[Argv] = [
            ("uv", "venv", "-q", "--allow-existing") if uv else ("python3", "-m", "venv", ".venv")
        ]
        words = [f"--group={source.name}" for source in chosen if source.kind == "group"]
        if words and not uv:
            setup.append((*install, "pip>=25.1"))  # the first that reads dependency groups
        # Each apart, as a file with hashes allows nothing beside it. The project comes last, so
        # that no released copy of it is left in its place.
        setup += [(*install, "-r", source.name) for source in chosen if source.kind == "file"]
        extras = [source for source in chosen if source.kind == "extra"]
        if self._installable():
            words += ["-e", f".[{','.join(extra.name for extra in extras)}]" if extras else "."]
        else:
            words += [*self.dependencies, *(r for extra in extras for r in extra.requirements)]
        words += [r for source in chosen if source.kind == "poetry" for r in source.requirements]
        return [*setup, (*install, *words, *more)] if words or more else setup

    def _installable(self) -> bool:
        """An application that is only a folder of modules has nothing to build."""
        tool = table(self.pyproject, "tool")
        if False in (value(tool, "uv", "package"), value(tool, "poetry", "package-mode")):
            return False
        return (
            self.survey.has("setup.py")
            or "build-system" in self.pyproject
            or "setuptools" in tool
            or ("project" in self.pyproject and self.survey.has_folder("src"))
        )

    def _checks(self) -> dict[Kind, Argv]:
        checks: dict[Kind, Argv] = {}
        survey, tool = self.survey, table(self.pyproject, "tool")
        if (mypy := self._settings("mypy", "mypy.ini", ".mypy.ini")) is not None:
            targets = ("src" if survey.has_folder("src") else ".",)
            knows_targets = {"files", "packages", "modules"} & mypy.keys()
            checks["typecheck"] = ("mypy", *(() if knows_targets else targets))
        if "ruff" in tool or survey.has("ruff.toml", ".ruff.toml"):
            checks["lint"] = ("ruff", "check", "--no-fix", ".")
        elif (flake8 := self._settings("flake8", ".flake8", "tox.ini")) is not None:
            # The option replaces the project's own list.
            own = flake8.get("extend-exclude") or flake8.get("extend_exclude") or ""
            excluded = [".venv", *re.findall(r"[^,\s\0]+", str(own))]
            checks["lint"] = ("flake8", f"--extend-exclude={','.join(excluded)}")
        uses_pytest = (
            "pytest" in tool
            or "tool:pytest" in self.setup_cfg
            or survey.has("pytest.ini", "pytest.toml", "conftest.py")
        )
        if survey.has("manage.py") and not uses_pytest:
            checks["test"] = ("python", "manage.py", "test")
        elif uses_pytest or self._has_test_files():
            checks["test"] = ("python", "-m", *_PYTEST)  # which makes the folder importable
        return checks

    def _settings(self, tool: str, *files: str) -> Table | None:
        documents = [self.survey.document(name) or {} for name in files]
        documents += [table(self.pyproject, "tool"), self.setup_cfg]
        return next((table(document, tool) for document in documents if tool in document), None)

    def _has_test_files(self) -> bool:
        if any(map(_TEST_FILE.fullmatch, self.nearby())):
            return True
        waiting = deque(["tests", "test", "src", ""])
        for _ in range(MAX_FOLDERS):
            if not waiting:
                break
            folder = waiting.popleft()
            for name in self.survey.listing(folder):
                if _TEST_FILE.fullmatch(name):
                    return True
                if "." not in name and name not in _FOREIGN:
                    waiting.append(os.path.join(folder, name))
        return False
