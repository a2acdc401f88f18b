"""Roles and workflows: ours, overridden by the user's, overridden by the project's."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from quarterdeck.checks.declare import declare
from quarterdeck.config.load import load
from quarterdeck.config.settings import PackageSettings, PackagesFile
from quarterdeck.config.team import RoleHead, WorkflowFile
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Part
from quarterdeck.model.team import Source, TeamRole, Workflow

MAX_ROLE_BYTES = 32 << 10

T = TypeVar("T")
Kind = Literal["role", "workflow"]

_SUFFIXES = {"role": ".md", "workflow": ".toml"}
_HEAD = re.compile(r"\s*\+\+\+ *\n(.*?)^\+\+\+ *$", re.DOTALL | re.MULTILINE)


class Library:
    """A file is read when it is needed, so a broken one stops only the tasks that use it."""

    def __init__(self, config_file: str, root: str, project: str) -> None:
        self._root = Path(root)
        within = [f for f in (Path(project), *Path(project).parents) if f.is_relative_to(root)]
        self._folders: list[tuple[Source, Path]] = [
            ("quarterdeck", Path(__file__).parent),
            ("user", Path(config_file).parent),
        ]
        self._folders += [("project", folder / ".quarterdeck") for folder in reversed(within)]
        self._roles: dict[str, TeamRole] = {}

    def role(self, name: str) -> TeamRole:
        if name not in self._roles:
            role = None
            for source, path in self._files("role", name):
                role = _read_role(path, source, role)
            assert role
            self._roles[name] = role
        return self._roles[name]

    def workflow(self, name: str) -> Workflow:
        source, path = self._files("workflow", name)[-1]
        file = load(path, WorkflowFile)
        if source == "project" and any(package.checks for package in file.packages):
            # Commands of the project's have one place, where the operator is asked to trust them.
            problem = "a project declares its checks in quarterdeck.toml, not in a workflow"
            raise Refused("bad_workflow", f"Cannot use {path}: {problem}.")
        return Workflow(
            name, file.description, _parts(file.packages), file.branch, source, str(path)
        )

    def roles(self, problems: list[str]) -> tuple[TeamRole, ...]:
        return tuple(_usable(self._names("role"), self.role, problems))

    def workflows(self, problems: list[str]) -> tuple[Workflow, ...]:
        return tuple(_usable(self._names("workflow"), self.workflow, problems))

    def _all(self, kind: Kind) -> Iterator[tuple[Source, Path]]:
        for source, folder in self._folders:
            for path in sorted((folder / f"{kind}s").glob(f"[!.]*{_SUFFIXES[kind]}")):
                yield source, path

    def _names(self, kind: Kind) -> list[str]:
        return list(dict.fromkeys(path.stem for _, path in self._all(kind)))

    def _files(self, kind: Kind, name: str) -> list[tuple[Source, Path]]:
        files = [(source, path) for source, path in self._all(kind) if path.stem == name]
        if not files:
            known = f"The {kind}s are: {', '.join(self._names(kind))}."
            raise Refused(f"unknown_{kind}", f"There is no {kind} {name[:60]!r}. {known}")
        for source, path in files:
            # Or a repository could have any file of the user's read out to a model.
            if source == "project" and not Path(path).resolve().is_relative_to(self._root):
                raise Refused(f"bad_{kind}", f"Cannot use {path}: it links out of the project.")
        return files


def read_packages(path: str) -> tuple[Part, ...]:
    if "\0" in path or not Path(path).exists():
        raise Refused("bad_packages", f"The packages file {path} does not exist.")
    return _parts(load(Path(path), PackagesFile).packages)


def _parts(packages: Sequence[PackageSettings]) -> tuple[Part, ...]:
    parts = []
    for each in packages:
        fields = msgspec.structs.asdict(each)
        fields["checks"] = None if each.checks is None else declare(each.checks)
        parts.append(Part(**fields))
    return tuple(parts)


def _usable(names: Sequence[str], read: Callable[[str], T], problems: list[str]) -> Iterator[T]:
    for name in names:
        try:
            yield read(name)
        except Refused as refusal:
            problems.append(refusal.message)


def _read_role(path: Path, source: Source, overridden: TeamRole | None) -> TeamRole:
    below = overridden or TeamRole(path.stem)
    try:
        if not path.is_file() or path.stat().st_size > MAX_ROLE_BYTES:
            raise ValueError(f"it must be a regular file of at most {MAX_ROLE_BYTES >> 10} KiB")
        text = path.read_text(encoding="utf-8-sig")
        found = _HEAD.match(text)
        if not found and text.lstrip().startswith(("+++", "---")):
            raise ValueError("its settings must be TOML, between two lines of +++")
        head = msgspec.convert(tomllib.loads(found[1] if found else ""), RoleHead)
        if head.mode == "edit" and below.mode != "edit":
            raise ValueError(f"the role {below.name} only reads, and no override can let it edit")
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text"
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        problem = str(error).replace("`$.", "`").replace("Object contains unknown field", "no key")
    else:
        return TeamRole(
            path.stem,
            head.mode or below.mode,
            head.description or below.description,
            text[found.end() if found else 0 :].strip() or below.instructions,
            (below.prefer if below.source != "quarterdeck" else ())
            if head.prefer is None
            else head.prefer,
            source,
            str(path),
        )
    raise Refused("bad_role", f"Cannot use {path}: {problem}.")
