import pytest

from quarterdeck.engine.schedules import task_file
from quarterdeck.model.errors import Refused

TODO = """\
# Tonight

## Cart
- [x] Rename Cart
  - and its tests
- [ ] Add CSV export, which
  must stream
  - with a header

  ```sh
  # try it
  ```
- [ ]

---
1.\xa0Fix #12
"""
EXPORT = "Add CSV export, which\nmust stream\n- with a header\n\n```sh\n# try it\n```"


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(line, keys["text"]) for line, keys in task_file.read(str(folder / name))]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_list_gives_its_open_items_whole(tmp_path, ending):
    assert read(tmp_path, "TODO", TODO.replace("\n", ending)) == [(6, EXPORT), (16, "Fix #12")]


def test_plain_lines_are_tasks_and_indented_ones_go_on(tmp_path):
    text = "  ## Now\n  #12 hangs \n   One, two\t\n\t\tand three\n"
    assert read(tmp_path, "a.txt", text) == [(2, "#12 hangs"), (3, "One, two\nand three")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "Tonight:\n- One\n- Two", "line 1 is no item"),
        ("a.md", "## Export\nAdd a CSV export, which\nmust stream.", "line 2 is no item"),
        ("a.md", "- [x] Done", "not 0"),
        ("a.txt", "task\tagent\nOne\tcodex", "line 1 has columns"),
        ("a.txt", '[[tasks]]\ntext = "One"', "`tasks` is not within a task"),
        ("a.txt", '[task]\ntext = "One"', "must start with a line"),
        ("a.txt", "One".encode("utf-16"), "UTF-8"),
        ("a.txt", "One\nCafé".encode("cp1252"), "line 2 is not UTF-8"),
        ("a.CSV", "One", "give TOML"),
        ("a.txt", "One\n" * 201, "not 201"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_could_be_misread_is_refused(tmp_path, name, content, cause):
    with pytest.raises(Refused, match=cause):
        read(tmp_path, name, content)
