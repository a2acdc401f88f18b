import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.checks.stack import Stack, derive, is_manifest
from tests.checks.conftest import Folder

PIP = ".venv/bin/python -m pip install -q"
VENV = "python3 -m venv .venv"
PYTEST = "python -m pytest -q --continue-on-collection-errors"
NPM = "npm install --no-save --include=dev --no-audit --no-fund"
BUILT = '[build-system]\n[project]\nname = "shop"\n'
GROUPS = """
[dependency-groups]
docs = ["sphinx"]
tests = ["pytest>=8"]
typing = ["mypy", {include-group = "tests"}]
[tool.mypy]
files = ["src"]
"""


def package(**keys):
    return {"package.json": json.dumps(keys)}


def derived(folder, files, *tools, within=""):
    folder.write(files)
    folder.install(*tools)
    stack = derive(str(folder.path / within), folder.env)
    assert all(check.derived for check in stack.checks)
    checks = [f"{check.name}: {' '.join(check.argv)}" for check in stack.checks]
    return [" ".join(argv) for argv in stack.setup], checks, stack


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        ({"pyproject.toml": BUILT}, [f"{PIP} -e . pytest"]),
        (
            {"pyproject.toml": BUILT + 'optional-dependencies = {test = ["pytest"], dev = ["x"]}'},
            [f"{PIP} -e .[test]"],
        ),
        (
            {"setup.py": 'T = ["pytest"]\nsetup(extras_require={"tests": T, "gpu": ["big"]})'},
            [f"{PIP} -e .[tests]"],
        ),
        (
            {"setup.py": "", "setup.cfg": "[options.extras_require]\ndev =\n  pytest\n"},
            [f"{PIP} -e .[dev]"],
        ),
        (
            {"requirements.txt": "flask", "requirements/dev.txt": "pytest==8", "docs.txt": "x"},
            [f"{PIP} -r requirements.txt", f"{PIP} -r requirements/dev.txt"],
        ),
        (
            {"pyproject.toml": '[project]\ndependencies = ["flask", "--index-url=x"]'},
            [f"{PIP} flask pytest"],
        ),
    ],
)
def test_python_gets_an_environment_of_its_own(folder, files, setup):
    found = derived(folder, {**files, "tests/unit/test_cart.py": ""}, "python3")
    assert found[:2] == ([VENV, *setup], [f"test: {PYTEST}"])


def test_dependency_groups_bring_the_tools(folder):
    files = {"pyproject.toml": BUILT + GROUPS, "uv.lock": "", "test_a.py": ""}
    setup, checks, stack = derived(folder, files, "python3")
    assert setup == [VENV, f"{PIP} pip>=25.1", f"{PIP} --group=tests --group=typing -e ."]
    assert checks == ["typecheck: mypy", f"test: {PYTEST}"]
    assert "uv is not installed" in stack.notes[0]
    assert derived(folder, {}, "uv")[:2] == (["uv sync -q --group=tests --group=typing"], checks)


def test_a_tool_that_nothing_installs_is_skipped(folder):
    files = {"pyproject.toml": "[tool.ruff]\n[tool.mypy]\n"}
    _, checks, stack = derived(folder, files, "python3", "mypy")
    assert (checks, len(stack.notes)) == ([], 2)
    assert derived(folder, {}, "ruff")[1] == ["lint: ruff check --no-fix ."]


def test_the_callers_virtualenv_supplies_no_tool(folder):
    folder.env["VIRTUAL_ENV"] = str(Path(folder.env["PATH"]).parent)
    assert derived(folder, {"test_cart.py": ""}, "pytest")[1] == []


def test_flake8_keeps_its_exclusions_and_leaves_the_environment_alone(folder):
    files = {"requirements.txt": "flake8", ".flake8": "[flake8]\nextend-exclude = a,\n  b\n"}
    assert derived(folder, files, "python3")[1] == ["lint: flake8 --extend-exclude=.venv,a,b"]


def test_no_manifest_means_no_set_up(folder):
    assert derived(folder, {"cart.py": ""}, "python3", "pytest", "npm", "make")[2] == Stack()
    setup, checks, _ = derived(folder, {"test_cart.py": ""})
    assert (setup, checks) == ([], [f"test: {PYTEST.removeprefix('python -m ')}"])


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": "xo && ava && tsd"}, ["typecheck: tsd", "lint: xo", "test: ava"]),
        ({"lint": "xo", "test": "npm run lint && ava"}, ["lint: npm run lint", "test: ava"]),
        ({"test": "eslint . && tsc && mocha"}, ["lint: eslint .", "test: tsc && mocha"]),
        ({"test": "xo"}, ["test: npm test"]),
        ({"test": "cd app && xo && ava"}, ["test: npm test"]),
        ({"test": "xo && ava", "pretest": "make"}, ["test: npm test"]),
    ],
)
def test_a_linter_within_the_test_script_is_a_check_of_its_own(folder, scripts, expected):
    checks = derived(folder, package(scripts=scripts), "npm")[1]
    assert [check.replace("npm exec -c ", "") for check in checks] == expected


def test_node_scripts_in_order(folder):
    scripts = {"build": "vite build", "test": "vitest", "lint": "eslint .", "typecheck": "tsc"}
    setup, checks, stack = derived(folder, package(scripts=scripts), "npm")
    assert (setup, stack.serial) == ([NPM], True)
    assert [check.partition(":")[0] for check in checks] == ["typecheck", "lint", "test", "build"]
    checks = derived(folder, package(scripts=scripts, main="dist/index.js"))[1]
    assert checks[0] == "build: npm run build"


@pytest.mark.parametrize(
    "script", ['echo "Error: no test specified" && exit 1', "jest --watch", ""]
)
def test_a_test_script_that_cannot_judge_is_none(folder, script):
    assert derived(folder, package(scripts={"test": script}), "npm")[:2] == ([NPM], [])


@pytest.mark.parametrize(
    ("files", "tools", "setup", "check"),
    [
        (["pnpm-lock.yaml"], ["pnpm"], "pnpm install --no-frozen-lockfile", "pnpm test"),
        (["yarn.lock"], ["yarn"], "yarn install --pure-lockfile", "yarn test"),
        (["yarn.lock", ".yarnrc.yml"], ["yarn"], "yarn install --no-immutable", "yarn test"),
        (["yarn.lock"], ["npm"], NPM, "npm test"),
    ],
)
def test_the_lock_file_of_a_workspace_names_the_manager(folder, files, tools, setup, check):
    files = {"web/package.json": '{"scripts": {"test": "ava"}}', **dict.fromkeys(files, "")}
    assert derived(folder, files, *tools, within="web")[:2] == ([setup], [f"test: {check}"])


def test_corepack_supplies_a_declared_manager(folder):
    files = package(packageManager="pnpm@9.0.0", scripts={"test": "ava"})
    setup, checks, _ = derived(folder, files, "npm", "corepack")
    assert (setup[0], checks) == ("corepack pnpm install --no-frozen-lockfile", ["test: pnpm test"])


def test_several_stacks_and_a_makefile_that_wraps_them(folder):
    files = {"Cargo.toml": "[workspace]", "go.mod": "", "Makefile": "test:\n\tgo test\n"}
    assert derived(folder, files, "make")[1] == ["test: make test"]
    names = [check.name for check in derived(folder, {}, "cargo", "go")[2].checks]
    assert names == ["typecheck", "lint", "rust test", "go test", "rust build", "go build"]


def test_make_targets_are_rules_and_not_variables(folder):
    makefile = ".PHONY: test\nlint := x\n# build:\nall check: a\n\techo test: done\n"
    assert derived(folder, {"Makefile": makefile}, "make")[1] == ["test: make check"]


@pytest.mark.parametrize("name", ["package.json", "pyproject.toml", "Cargo.toml", "setup.cfg"])
@pytest.mark.parametrize("text", [b"{ nope", b"\xff\x00\xfe", b"a = " + b"[" * 5000, b"[" * 5000])
def test_a_broken_manifest_leaves_a_note(folder, name, text):
    _, checks, stack = derived(folder, {name: text}, "python3", "npm", "cargo")
    assert not checks
    assert name in stack.notes[0]


KEYS = st.sampled_from(["scripts", "test", "build", "main", "devDependencies", "packageManager"])
ANY = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
)
TOML_KEYS = st.sampled_from(
    [
        *("project", "project.dependencies", "project.optional-dependencies.test", "tool.mypy"),
        *("dependency-groups.test", "tool.uv", "tool.poetry.group.dev", "tool.flake8", "tool"),
    ]
)
TOML_VALUES = st.sampled_from(["1", '"a"', "[1, {include-group = []}]", "{a = false}", "[]"])


@given(ANY, st.dictionaries(TOML_KEYS, TOML_VALUES, max_size=3))
def test_keys_of_any_type_never_raise(document, keys):
    with tempfile.TemporaryDirectory() as root:
        toml = "".join(f"{key} = {value}\n" for key, value in keys.items())
        files = {"package.json": json.dumps(document), "pyproject.toml": toml}
        setup = derived(Folder(Path(root)), files, "python3", "npm")[0]
        assert (NPM in setup) == isinstance(document, dict)


def test_manifests():
    assert all(
        map(is_manifest, ["a/b/package.json", "requirements/ci.txt", "dev-requirements.txt"])
    )
    assert not any(map(is_manifest, ["notes.txt", "src/requirements.py", "my-package.json"]))
