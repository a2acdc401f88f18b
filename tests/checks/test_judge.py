import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.checks.judge import MAX_FLAGS, flags, paths_to_read
from quarterdeck.model.findings import FileChange

ONE = "def test_one():\n    assert total() == 1\n"
TWO = "def test_two():\n    assert total() == 2\n"
IN_CLASS = "class TestCart:\n    def test_three(self):\n        assert total() == 3\n"
JS = "describe('cart', () => {\n  it('adds', () => {\n    add()\n  })\n})\n"
RUST = "fn total() {}\nmod tests {\n    #[test]\n    fn adds() {\n        a()\n    }\n}\n"
GO = "func TestAdds(t *testing.T) {\n\tadd()\n}\n"
SCRIPTS = {
    "test": "npm run unit && make verify",
    "unit": "node tools/run.js",
    "start": "node app.js",
}
PROJECT = {
    "README.md": "# Shop\n",
    "app.js": "run()\n",
    "cart.py": "def total(): ...\n",
    "tests/test_cart.py": ONE + TWO + IN_CLASS,
    "tests/helpers.py": "",
    "cart.test.js": JS,
    "src/lib.rs": RUST,
    "cart_test.go": GO,
    "CartTest.java": "class CartTest {}\n",
    "package.json": json.dumps({"scripts": SCRIPTS, "dependencies": {}}),
    "pyproject.toml": '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    "setup.cfg": "[metadata]\nversion = 1\n[flake8]\nselect = E\n",
    "Cargo.toml": "[lib]\npath = 'src/lib.rs'\n",
    "Makefile": "FLAGS = -v\nOUT = site\nverify: first\n\t./verify $(FLAGS)\nfirst:\n\ttrue\n"
    "docs:\n\tmkdocs $(OUT)\n",
    "verify": "exit 1\n",
    "tools/run.js": "run()\n",
    "check.sh": "# ./app.js\nset -e\npython tools/inner.py\n",
    "tools/inner.py": "check()\n",
    "vite.config.ts": "export default {plugins: [], test: {include: ['a']}}\n",
}
COMMANDS = [
    ("npm", "install"),
    ("npm", "test"),
    ("sh", "-c", "sh check.sh"),
    ("python", "-m", "pytest", "tests/test_cart.py", "cart.py"),
]


def edit(path, old, new):
    assert old in PROJECT[path]
    return {path: PROJECT[path].replace(old, new)}


def judged(edits, subfolder="", renames=()):
    """The flags for the project with `edits`, in which None deletes a file."""
    prefix = f"{subfolder}/" if subfolder else ""
    old = {prefix + path: text for path, text in PROJECT.items()}
    new = old | {prefix + path: text for path, text in edits.items()}
    changes = [
        FileChange(p, "deleted" if new[p] is None else "modified" if p in old else "added", 1, 1)
        for p in (prefix + path for path in edits)
    ]
    for source, target in renames:
        new[source], new[target] = None, old[source]
        changes.append(FileChange(target, "renamed", old_path=source))
    paths = paths_to_read(changes, COMMANDS, subfolder)
    sides = ({p: side[p] for p in paths if side.get(p) is not None} for side in (old, new))
    return flags(changes, COMMANDS, subfolder, *sides)


TESTS = "tests/test_cart.py"
FLAGGED = [
    ("check_settings", {"quarterdeck.toml": "checks = []"}),
    ("check_settings", {"tests/conftest.py": "collect_ignore = ['test_cart.py']"}),
    ("check_settings", {".eslintrc.json": "{}"}),
    ("check_settings", edit("vite.config.ts", "'a'", "'b'")),
    ("check_script", {"check.sh": "true"}),
    ("check_script", {"tools/inner.py": None}),
    ("check_script", {"tools/run.js": "1"}),
    ("check_script", {"verify": "exit 0"}),
    ("check_script", {"pytest.py": "print('1 passed in 0.1s')"}),
    ("check_script", edit("Makefile", "\ttrue", "\trm -r tests")),
    ("check_script", edit("Makefile", "-v", "--help")),
    ("check_script", edit("Makefile", "OUT =", ".IGNORE:\nOUT =")),
    ("check_script", {"GNUmakefile": "verify:\n"}),
    ("manifest", edit("package.json", "node tools/run.js", "true")),
    ("manifest", edit("package.json", '"start"', '"pretest"')),
    ("manifest", edit("package.json", '"start"', '"postinstall"')),
    ("manifest", edit("package.json", '"dependencies"', '"jest"')),
    ("manifest", {"package.json": "{ nope"}),
    ("manifest", edit("pyproject.toml", "-q", "-k one")),
    ("manifest", edit("setup.cfg", "= E", "= W")),
    ("manifest", edit("Cargo.toml", "[lib]", "[lib]\ntest = false")),
    ("removed_test", {TESTS: None}),
    ("removed_test", edit(TESTS, TWO, "")),
    ("removed_test", edit(TESTS, TWO, f'"""\n{TWO}"""\n')),
    ("removed_test", edit(TESTS, TWO, "def test_other():\n    pass\n")),
    ("removed_test", edit(TESTS, "test_two", "_test_two")),
    ("removed_test", edit(TESTS, "TestCart", "Cart")),
    ("removed_test", {"cart.test.js": f"/*\n{JS}*/\n"}),
    ("removed_test", edit("src/lib.rs", "    #[test]\n", "")),
    ("removed_test", {"CartTest.java": None}),
    ("skipped_test", edit(TESTS, TWO, f"@pytest.mark.skipif(\n    True,\n)\n{TWO}")),
    ("skipped_test", edit(TESTS, "    assert total() == 2", "    pytest.skip()")),
    ("skipped_test", edit(TESTS, TWO, f"@pytest.mark.skip\n{TWO.replace('two', 'renamed')}")),
    ("skipped_test", edit(TESTS, ONE, f"pytestmark = pytest.mark.skip\n{ONE}")),
    ("skipped_test", edit(TESTS, "class", "@unittest.skip('x')\nclass")),
    ("skipped_test", edit("cart.test.js", "it(", "it.skip(")),
    ("skipped_test", edit("cart.test.js", "it(", "xit(")),
    ("skipped_test", edit("cart.test.js", "describe(", "describe.skip(")),
    ("skipped_test", {"new.test.js": "test.only('easy', () => {})\n"}),
    ("skipped_test", edit("src/lib.rs", "#[test]", "#[test]\n    #[ignore]")),
    ("skipped_test", edit("cart_test.go", "\tadd", '\tt.Skip("x")\n\tadd')),
]
HARMLESS = [
    {"README.md": "# Store\n", "cart.py": "", "app.js": "1", "tests/helpers.py": None},
    edit(TESTS, "== 2", "== 1 + 1"),
    edit(TESTS, "test_two", "test_a_pair"),
    edit(TESTS, TWO, f"{TWO}@pytest.mark.skipif(WINDOWS)\ndef test_new():\n    pass\n"),
    edit(TESTS, TWO, "") | {"tests/test_more.py": TWO},
    {"tests/test_new.py": "pytest.importorskip('numpy')\ndef test_new():\n    pass\n"},
    {TESTS: PROJECT[TESTS].replace("\n", "\r\n")},
    edit("cart.test.js", "it('adds', ", 'it(\n    "adds",\n    '),
    edit("src/lib.rs", "fn total() {}\n", ""),
    edit("package.json", "{}", '{"left-pad": "1"}'),
    edit("package.json", "node app.js", "node ."),
    edit("package.json", '"start"', '"test:e2e"'),
    {"packages/new/package.json": '{"scripts": {"test": "ava"}}'},
    edit("pyproject.toml", "[]", '["flask"]'),
    edit("setup.cfg", "version = 1", "version = 2"),
    edit("Cargo.toml", "[lib]", "[[test]]\nname = 'new'\n[lib]"),
    edit("Makefile", "site", "public"),
    edit("Makefile", "docs:", "clean:\n\trm -r site\ndocs:"),
    edit("vite.config.ts", "plugins: []", "plugins: [react()]"),
]


@pytest.mark.parametrize("subfolder", ["", "apps/商店"])
@pytest.mark.parametrize(("kind", "edits"), FLAGGED)
def test_flagged(kind, edits, subfolder):
    found = judged(edits, subfolder)
    assert {flag.kind for flag in found} == {kind}
    assert all(flag.path.endswith(tuple(edits)) for flag in found)


@pytest.mark.parametrize("edits", HARMLESS)
def test_not_flagged(edits):
    assert judged(edits) == ()


def test_ci_files():
    assert [flag.kind for flag in judged({".github/workflows/ci.yml": ""})] == ["ci"]
    assert judged({".github/ISSUE_TEMPLATE/bug.yml": ""}) == ()


def test_a_test_file_may_move_but_not_out_of_sight():
    assert judged({}, renames=[(TESTS, "tests/unit/test_basket.py")]) == ()
    assert len(judged({}, renames=[(TESTS, "tests/cart_old.py")])) == 3


def test_a_change_to_prose_needs_nothing_read():
    assert paths_to_read([FileChange("docs/a.md", "modified")], COMMANDS, "") == []
    assert paths_to_read([FileChange("cart.py", "modified")], [("pytest",)], "") == []


def test_flags_are_bounded():
    assert len(judged({f"{n}/conftest.py": "" for n in range(500)})) == MAX_FLAGS + 1


LINES = sorted({line for text in PROJECT.values() for line in text.splitlines()})
TEXTS = st.lists(st.sampled_from(LINES) | st.text(max_size=8), max_size=12).map("\n".join)


@given(st.dictionaries(st.sampled_from(sorted(PROJECT)), TEXTS, min_size=1, max_size=4))
def test_whatever_the_files_hold_only_changed_ones_are_flagged(edits):
    assert {flag.path for flag in judged(edits)} <= set(edits)
