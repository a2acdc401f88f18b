import pytest

from quarterdeck.checks.warnings import MAX_PER_KIND, warnings
from quarterdeck.model.findings import FileChange

# In pieces, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lm9" + "Xw4Rt8Vb" * 4


def added(line, path="cart.py"):
    patch = f"diff --git a/x b/x\n--- a/{path}\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"
    return warnings((), patch)


def test_only_added_lines_of_a_real_patch_count(world):
    names = ['购物 "车".py', "a b.py"]
    world.commit(dict.fromkeys(names, "# TODO old\nbreakpoint()\nx = 1\n"))
    world.commit(dict.fromkeys(names, "# TODO old\nx = 1\n++ b/other\n\f\n# FIXME new"))
    found = warnings((), world.git("diff", "-U0", "HEAD~"))
    assert {(w.kind, w.path, w.line) for w in found} == {("todo", name, 5) for name in names}


@pytest.mark.parametrize(
    ("kind", "line", "path"),
    [
        ("todo", "x() // TODO: later", "a.go"),
        ("debug", "    import pdb; pdb.set_trace()", "a.py"),
        ("debug", "  console.log(cart)", "src/a.tsx"),
        ("debug", "let a = dbg!(b);", "a.rs"),
        ("secret", f"token: ghp_{RANDOM[:36]}", "tests/test_a.py"),
        ("secret", f"Use sk-ant-{RANDOM}  # TODO", "README.md"),
        ("secret", "-----BEGIN RSA " + "PRIVATE KEY-----", "id"),
        ("secret", f'DB_PASSWORD = "{RANDOM[:12]}"', "settings.py"),
        ("secret", f"API_KEY={RANDOM}", ".env"),
        ("secret", f"postgres://shop:{RANDOM}@db/shop", "compose.yml"),
    ],
)
def test_warned(kind, line, path):
    (found,) = added(line, path)
    assert (found.kind, found.path, found.line) == (kind, path, 1)
    assert RANDOM[:6] not in str(found)


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("status = Status.TODO", "a.py"),
        ("# TODO", "notes.md"),
        ("print(total)", "a.py"),
        ("console.log(usage)", "bin/shop.js"),
        ("// console.log(cart)", "a.js"),
        ('password = os.environ["PASSWORD"]', "a.py"),
        ("token = sha256_of_the_session", "a.py"),
        ('api_key = "your-key-here-123"', "a.py"),
        (f'password = "{RANDOM}"', "tests/test_login.py"),
        ("postgres://shop:${PASSWORD}@db/shop", "compose.yml"),
        (f'"integrity": "sha512-{RANDOM}"', "package-lock.json"),
        (f"task-{RANDOM}", "a.py"),
    ],
)
def test_no_false_alarm(line, path):
    assert added(line, path) == ()


def test_a_flood_is_counted_and_hides_no_secret():
    found = added("# TODO\n+" * 1000 + f"key = 'ghp_{RANDOM[:36]}'")
    assert (found[0].kind, len(found)) == ("secret", MAX_PER_KIND + 2)
    assert "980 more" in found[-1].message


def test_large_changes_but_not_lock_files():
    assert warnings([FileChange("uv.lock", "modified", 9000)], "") == ()
    found = warnings([FileChange("cart.py", "added", 9000)], "")
    assert [w.kind for w in found] == ["large_file", "large_change"]
