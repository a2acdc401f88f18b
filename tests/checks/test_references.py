import pytest

from quarterdeck.checks.references import MAX_REPORTED, missing_references

FILES = ["README.md", "web/src/cart.ts", "web/src/ui/button.tsx", "文档/说明.md", "a b/c d.md"]


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("Fix src/cart.ts:12, button.tsx and ui/button.tsx (see README.md).", []),
        ("Fix src/basket.ts:12:3, then `lib/tax.py`.", ["src/basket.ts", "lib/tax.py"]),
        ("See [it](docs/guide.md#top) and **tax.py**; tax.py too!", ["docs/guide.md", "tax.py"]),
        ("Run tests/test_a.py::test_b?", ["tests/test_a.py"]),
        (r"Edit src\cart.ts and src\gone.ts", ["src/gone.ts"]),
        ("Look in src/ui/ and src/pages/", ["src/pages/"]),
        ("请修改src/cart.ts中的函数，并参考文档/说明.md。", []),
        ("请修改src/tax.ts中的函数（见`文档/设计.md`）。", ["src/tax.ts", "文档/设计.md"]),
        ("Read `a b/c d.md`, a b/c d.md and run `npm test`", []),
        ("https://example.com/a/b.py github.com/a/b/c.go git@host:a/b.js me@host.rs", []),
        ("Node.js, Vue.js/React, v1.2.3, 3.11, and/or, I/O, e.g. 1/2, src/dest, os.path", []),
        ("Call `res.json()` or res.json, on *.py, src/**/*.ts, <name>.py, /etc/x.ini, ~/a.md", []),
        ("Create src/tax.ts, and add a new file `docs/tax.md`. 新建 tax.py", []),
    ],
)
def test_references(folder, text, missing):
    folder.write(dict.fromkeys(FILES, ""))
    assert missing_references(text, str(folder.path / "web"), str(folder)) == missing


def test_a_huge_brief_gets_a_short_answer(folder):
    text = " ".join(f"src/file{n}.py" for n in range(60_000)) + "a/" * 50_000
    assert len(missing_references(text, str(folder), str(folder))) == MAX_REPORTED
