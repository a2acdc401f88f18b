"""Files that a brief mentions and the project does not have."""

import os
import re
from collections import deque
from itertools import islice

MAX_WORDS = 2000
MAX_REPORTED = 10
MAX_ENTRIES = 200_000

_EXTENSION = re.compile(
    r"[^/.]\.(pyi?|ipynb|[cm]?[jt]sx?|vue|svelte|rs|go|[ch](pp)?|cc|cs|java|kt|swift|rb|php|lua|sh"
    r"|sql|proto|html|s?css|mdx?|rst|txt|jsonc?|ya?ml|toml|ini|cfg|xml|csv|lock|png|jpg|svg)$"
)
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(r"`([^`\n]{1,300})`|([\w.@+~$*<>{}\[\]/\\:=%?&#-]+)")
# Chinese has no spaces: its characters belong to a path only beside a slash or before a suffix.
_PROSE = re.compile(rf"(?<![/{_CJK}])[{_CJK}]++(?!/|\.[a-z])")
_JOINED = re.compile(r"[./\\][^\s`]")
_TO_BE_MADE = re.compile(
    r"(\b(create|generate|new|(rename|move) \S+ to)\b( [a-z]+){0,3} "
    r"|(创建|新建|新增|生成)\w{0,6} ?)`?\Z",
    re.IGNORECASE,
)
_PLACE = re.compile(r"(::.*|#.*|(:L?\d+(-\d+)?){1,2})$")
_PATH = re.compile(r"[\w./@+\[\] -]+")
_NOT_A_FILE = re.compile(
    r"([A-Z][A-Za-z0-9]*|node|next|nuxt|vue|react|express|nest|three|d3|chart|p5)\.js(/.*)?"
    r"|(res|req|resp|response|request|self|this|r)\.\w+"
    r"|[\w.-]+\.(com|org|net|io|dev|cn|ai|app)/.*|docs\.rs.*|[^/]*/(Node|Vue|Next)\.js"
    r"|.*\.\.\..*|.*\w@.*|.*\.[a-z]{1,4}/[^/]*"
)
_NOT_SEARCHED = {".git", "node_modules", ".venv", "venv", "__pycache__", "target"}


def missing_references(text: str, folder: str, root: str) -> list[str]:
    """In order of mention. A name, or the end of a path, may lie anywhere in the checkout."""
    bases = (folder, root)
    paths: dict[str, bool] = {}
    for word, to_be_made in named_words(text).items():
        if path := as_path(word, bases):
            paths[path] = to_be_made or paths.get(path, False)
    missing = [path for path, new in paths.items() if not new and not _exists(path, bases)]
    return _nowhere(missing, root)[:MAX_REPORTED] if missing else []


def named_words(text: str) -> dict[str, bool]:
    """Those that could be paths, and whether the brief asks for each to be made."""
    words: dict[str, bool] = {}
    for found in islice((f for f in _WORD.finditer(text) if _JOINED.search(f[0])), MAX_WORDS):
        # Several words in backticks are a command, or a path with spaces: either is a guess.
        for word in [found[1]] if found[1] else _PROSE.split(found[2][:1000]):
            if " " not in word and _JOINED.search(word) and not words.get(word):
                start = found.start() + found[0].find(word)
                words[word] = bool(_TO_BE_MADE.search(text, max(start - 60, 0), start))
        if len(words) >= MAX_WORDS:
            break
    return words


def as_path(word: str, bases: tuple[str, str]) -> str | None:
    path = _PLACE.sub("", word.rstrip(".:?*]>").removeprefix("**").lstrip("[@")).replace("\\", "/")
    path = path.removeprefix(f"{bases[1]}/").removeprefix("./")
    if len(path) > 250 or not _PATH.fullmatch(path) or path.startswith(("/", "-", "../")):
        return None
    if _NOT_A_FILE.fullmatch(path):
        return None
    if _EXTENSION.search(path):
        return path
    # With no known suffix, only what starts in one of the project's folders is surely a path.
    top, slash, rest = path.partition("/")
    surely = slash and rest.isascii() and re.search(r"[/._]", rest) and top != "."
    return path if surely and any(os.path.isdir(os.path.join(b, top)) for b in bases) else None


def _exists(path: str, bases: tuple[str, str]) -> bool:
    return any(os.path.lexists(os.path.join(base, path)) for base in bases)


def _nowhere(paths: list[str], root: str) -> list[str]:
    """Those that no file's path ends with. In a tree too large to search, names are let pass."""
    endings = {path: _endings(path) for path in paths}
    names = {ending.rpartition("/")[2] for options in endings.values() for ending in options}
    present: set[str] = set()
    waiting, seen = deque([""]), 0
    while waiting and seen < MAX_ENTRIES:
        folder = waiting.popleft()
        try:
            with os.scandir(os.path.join(root, folder)) as entries:
                for entry in entries:
                    seen += 1
                    if entry.name.rpartition(" ")[2] in names:  # a space cuts a mention short
                        path = folder + entry.name
                        present.update(path[cut.end() :] for cut in re.finditer("^|[/ ]", path))
                    if entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED:
                        waiting.append(f"{folder}{entry.name}/")
        except OSError:
            continue
    return [p for p in paths if present.isdisjoint(endings[p]) and ("/" in p or not waiting)]


def _endings(path: str) -> list[str]:
    """A path that starts with Chinese may have the words before it stuck to its front."""
    stuck = re.match(f"[{_CJK}]*", path)
    return [path[n:].rstrip("/") for n in range(max(stuck.end() if stuck else 0, 1))]
