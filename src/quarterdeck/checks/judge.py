"""An agent cannot edit its judge: the changes that the operator must see before they land."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from quarterdeck.checks.makefile import MAKEFILES
from quarterdeck.checks.scripts import Reach
from quarterdeck.checks.stacks.survey import Table, parse, table, value
from quarterdeck.checks.testcases import has_tests, is_test_file, may_hold_tests, weakened
from quarterdeck.model.findings import FileChange, Finding

MAX_FLAGS = 50

Commands = Sequence[tuple[str, ...]]

_SETTINGS = re.compile(
    r"(^|/)(quarterdeck\.toml|\.tianshu-mcp/acceptance\.json|\.worktreeinclude"
    r"|\.?pytest\.(ini|toml)|conftest\.py|sitecustomize\.py|tox\.(ini|toml)|noxfile\.py"
    r"|\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|\.coveragerc|pyrightconfig\.json"
    r"|(jest|vitest|ava|eslint|playwright|cypress|karma|xo)\.(conf|config|setup|workspace)\.[\w.]+"
    r"|\.(eslint|mocha|nyc|c8|tap|oxlint)rc[\w.]*|\.eslintignore|biome\.jsonc?|mocha\.opts"
    r"|tsconfig[\w.-]*\.json|\.npmrc|\.?clippy\.toml|\.cargo/config(\.toml)?|nextest\.toml"
    r"|\.golangci\.\w+|\.rspec|\.rubocop\.yml|phpunit\.xml[\w.]*|\.pre-commit-config\.yaml)$"
)
_CI = re.compile(
    r"\.github/(workflows|actions)/|\.(circleci|buildkite|woodpecker)[/.]|\.(gitea|forgejo)/workflows/"
    r"|(\.gitlab-ci|\.travis|\.drone|\.?appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml$"
    r"|Jenkinsfile$"
)
_PYTHON_TOOLS = ("pytest", "ruff", "mypy", "pyright", "coverage", "tox", "flake8", "pylint", "ty")
_JUDGING_KEYS: dict[str, list[tuple[str, ...]]] = {
    "pyproject.toml": [
        *(("tool", tool) for tool in _PYTHON_TOOLS),
        ("project", "entry-points", "pytest11"),
    ],
    "package.json": [
        (key,)
        for key in ("jest", "mocha", "ava", "tap", "c8", "nyc", "xo", "standard", "eslintConfig")
    ],
    "Cargo.toml": [
        *(("lints",), ("workspace", "lints"), ("workspace", "default-members")),
        *(("workspace", "exclude"), ("package", "autotests")),
        *(("lib", "test"), ("lib", "doctest"), ("lib", "harness")),
    ],
    "setup.cfg": [],
}
_JUDGING_SECTION = re.compile(rf"(tool:)?({'|'.join(_PYTHON_TOOLS)})\b")
_JUDGING_SCRIPT = re.compile(r"(pre|post)?(test|lint|typecheck|type-check)")
_VITE = re.compile(r"(^|/)vite\.config\.\w+$")
_RUNNABLE = re.compile(r"(^|/)[^./]+$|\.(sh|bash|py|[cm]?[jt]s|rb|pl|php|mk|json|toml|ya?ml|ini)$")


def paths_to_read(changes: Sequence[FileChange], commands: Commands, subfolder: str) -> list[str]:
    """The files whose text `flags` needs, from before and after the change."""
    changed = _paths(changes)
    wanted = {
        path
        for path in changed
        if may_hold_tests(path) or posixpath.basename(path) in _JUDGING_KEYS or _VITE.search(path)
    }
    reach = Reach(commands, subfolder, {})
    if any(_RUNNABLE.search(path) or path in reach.consulted for path in changed):
        wanted |= reach.consulted
        if reach.consulted:  # any one of these may hand over to another
            wanted |= set(map(reach.path, ("package.json", *MAKEFILES)))
    return sorted(wanted)


def flags(
    changes: Sequence[FileChange],
    commands: Commands,
    subfolder: str,
    old: Mapping[str, str],
    new: Mapping[str, str],
) -> tuple[Finding, ...]:
    before, after = Reach(commands, subfolder, old), Reach(commands, subfolder, new)
    changed = _paths(changes)
    found = [flag for path in changed if (flag := _flag(path, before, after, old, new))]
    found += _lost_test_files(changes, old, new)
    found += weakened(*({p: side[p] for p in changed if p in side} for side in (old, new)))
    if len(found) > MAX_FLAGS:
        found[MAX_FLAGS:] = [Finding("more", f"and {len(found) - MAX_FLAGS} more")]
    return tuple(found)


def _paths(changes: Sequence[FileChange]) -> list[str]:
    return list(dict.fromkeys(p for c in changes for p in (c.old_path, c.path) if p))


def _flag(
    path: str, before: Reach, after: Reach, old: Mapping[str, str], new: Mapping[str, str]
) -> Finding | None:
    if _CI.match(path):
        return Finding("ci", "changes what CI runs", path)
    if _SETTINGS.search(path) or (
        _VITE.search(path) and _vite_tests(old.get(path, "")) != _vite_tests(new.get(path, ""))
    ):
        return Finding("check_settings", "changes the settings of a check", path)
    if posixpath.basename(path) in _JUDGING_KEYS:
        own = path == before.path("package.json")
        # A new package brings its own tests. Python's tools, though, obey the nearest settings.
        if path not in old and not own and not path.endswith(("pyproject.toml", "setup.cfg")):
            return None
        scripts = before.scripts | after.scripts if own else set()
        keys = _changed_keys(path, old.get(path), new.get(path), scripts)
        return Finding("manifest", f"changes {keys}", path) if keys else None
    if before.recipes.get(path) != after.recipes.get(path):
        return Finding("check_script", "changes a rule that a check runs", path)
    if path in before.files and not has_tests(path, old.get(path, new.get(path, ""))):
        return Finding("check_script", "changes a file that a check or the set-up runs", path)
    return None


def _vite_tests(text: str) -> list[str]:
    """Vitest's part of the file, and whatever follows it."""
    start = re.search(r"\btest\s*:", text)
    return text[start.start() :].split() if start else []


def _changed_keys(path: str, old: str | None, new: str | None, scripts: set[str]) -> str:
    try:
        if new == "" and old is not None:
            raise ValueError("empty, or too large to be read")
        after = _judging(path, parse(path, (new or "").removeprefix("\ufeff")), scripts)
    except ValueError:
        return "a manifest, which now cannot be read"
    try:
        before = _judging(path, parse(path, (old or "").removeprefix("\ufeff")), scripts)
    except ValueError:
        before = {}
    keys = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    # Another script is like another test, unless a check runs it.
    keys = [
        key
        for key in keys
        if key in before or not key.startswith("scripts.") or key.partition(".")[2] in scripts
    ]
    return ", ".join(f"`{key[:60]}`" for key in keys[:10])


def _judging(path: str, document: Table, scripts: set[str]) -> dict[str, object]:
    name = posixpath.basename(path)
    found: dict[str, object] = {
        ".".join(keys): value(document, *keys) for keys in _JUDGING_KEYS[name]
    }
    if name == "setup.cfg":
        found.update((key, document[key]) for key in document if _JUDGING_SECTION.match(key))
    for script, line in table(document, "scripts").items():
        if script in scripts or _JUDGING_SCRIPT.match(script):
            found[f"scripts.{script}"] = line
    targets = document.get("test")  # of Cargo
    for target in targets if isinstance(targets, list) else ():
        for key in ("test", "harness", "required-features"):
            found[f"test.{value(target, 'name')}.{key}"] = value(target, key)
    return found


def _lost_test_files(
    changes: Sequence[FileChange], old: Mapping[str, str], new: Mapping[str, str]
) -> Iterator[Finding]:
    """Where single tests cannot be made out, only the file's fate tells."""
    for change in changes:
        path = change.old_path or change.path
        if not is_test_file(path) or has_tests(path, old.get(path, "")):
            continue
        if change.status == "deleted" or not is_test_file(change.path):
            yield Finding("removed_test", "removes a test file", path)
        elif change.removed and old.get(path) == "":
            yield Finding("removed_test", "changes a test file too large to compare", path)
