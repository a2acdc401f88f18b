"""The commands that plainly only read. Programs and their options are listed; the rest ask."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

SECRET_FILES = (
    *(".env", ".env.*", ".envrc", "*.env", ".netrc", ".npmrc", ".pypirc"),
    *("*.pem", "*.key", "*.p12", "id_rsa", "id_ecdsa", "id_ed25519"),
)
_TEMPLATES = (".example", ".sample", ".template")


@dataclass(frozen=True)
class Syntax:
    letters: str = ""  # short options that take no value
    flags: str = ""  # long options that take none, or take one after `=`
    valued: str = ""  # options whose value is the next word, and is never a file
    pattern_first: bool = False  # the first operand is a pattern, unless `-e` gave one


_CONTEXT = "-A -B -C -e -m --max-count --context"
_SEARCH = "--line-number --ignore-case --fixed-strings --files-with-matches --count --color"
_DIFF = (
    "--stat --shortstat --numstat --name-only --name-status --summary --check --patch --no-patch "
    "--cached --staged --unified --word-diff --color --no-color --no-ext-diff --diff-filter"
)
_HISTORY = Syntax(
    "psw",
    f"{_DIFF} --oneline --graph --decorate --all --follow --reverse --no-merges --first-parent "
    "--abbrev-commit --max-count --since --until --author --grep --date --format --pretty",
    "-n -S -G -U",
)
_PROGRAMS = {
    "pwd": Syntax("LP"),
    "true": Syntax(),
    "ls": Syntax("1AFRSadhlprt", "--all --color"),
    "cat": Syntax("Abensv"),
    "nl": Syntax(valued="-b -w -v"),
    "head": Syntax("q", valued="-n -c"),
    "tail": Syntax("q", valued="-n -c"),
    "wc": Syntax("Lclmw"),
    "stat": Syntax(),
    "du": Syntax("achks", valued="-d"),
    "sort": Syntax("fhnruV", valued="-k -t"),
    "cut": Syntax("s", valued="-c -d -f"),
    # No recursion for grep and no hidden files for rg: either would reach .env files.
    "grep": Syntax("EFHchilnoqsvwx", _SEARCH, _CONTEXT, pattern_first=True),
    "rg": Syntax(
        "FHNSUcilnoqsvwx",
        f"{_SEARCH} --files --smart-case --no-heading",
        f"{_CONTEXT} -g --glob -t --type -T",
        pattern_first=True,
    ),
    "git status": Syntax("bsu", "--short --branch --porcelain --untracked-files --ignored"),
    "git diff": Syntax("Mpw", _DIFF, "-U"),
    "git log": _HISTORY,
    "git show": _HISTORY,
    "git blame": Syntax("sw", valued="-L"),
    "git grep": Syntax("EFIchilnvw", _SEARCH, _CONTEXT, pattern_first=True),
    "git ls-files": Syntax("cdmos", "--cached --modified --others --exclude-standard"),
    "git rev-parse": Syntax(flags="--abbrev-ref --short --verify --show-toplevel"),
}
_EXACT = {("git", "branch"), ("git", "branch", "--show-current")}
_FIND_TESTS = ("-name", "-iname", "-path", "-ipath", "-type", "-maxdepth", "-mindepth", "-size")
_FIND_WORDS = ("-not", "!", "-o", "-a", "(", ")", "-print", "-prune", "-empty")
_PRINT_LINES = re.compile(r"\d+(,(\d+|\$))?p(; ?\d+(,(\d+|\$))?p)*")


def is_secret(name: str) -> bool:
    name = name.casefold()
    return not name.endswith(_TEMPLATES) and any(fnmatchcase(name, s) for s in SECRET_FILES)


def paths_read(argv: tuple[str, ...]) -> list[str] | None:
    """The paths that a read-only command names, or None if it may do more than read them."""
    match argv:
        case _ if argv in _EXACT:
            return []
        case ("echo", *_):
            return []
        case ("sed", "-n", script, *files) if _PRINT_LINES.fullmatch(script):
            return _operands(Syntax(), files)
        case ("find", *arguments):
            return _find_roots(arguments)
        case ("git", "--no-pager", verb, *arguments) | ("git", verb, *arguments):
            syntax = _PROGRAMS.get(f"git {verb}")
            operands = _operands(syntax, arguments) if syntax else None
            # REVISION:PATH names a file too.
            return operands and [part for word in operands for part in (word, *word.split(":"))]
        case (program, *arguments) if " " not in program and program in _PROGRAMS:
            return _operands(_PROGRAMS[program], arguments)
    return None


def _operands(syntax: Syntax, arguments: list[str]) -> list[str] | None:
    operands: list[str] = []
    given: set[str] = set()
    words, valued = iter(arguments), syntax.valued.split()
    for word in words:
        long = word.startswith("--")
        option, _, value = word.partition("=") if long else (word[:2], "", word[2:])
        if word == "--":
            operands += words
        elif not word.startswith("-"):
            operands.append(word)
        elif option in valued:
            if word == option and (value := next(words, "-")).startswith("-"):
                return None  # it would be an option wherever the value may be left out
            if option in ("-g", "--glob") and _may_match_secret(value):
                return None
            given.add(option)
        elif option in syntax.flags.split():
            given.add(option)
        elif long or not (word[1:].isdecimal() or set(word[1:]) <= set(syntax.letters)):
            return None
    takes_pattern = syntax.pattern_first and given.isdisjoint({"-e", "--files"})
    return operands[1:] if takes_pattern else operands


def _may_match_secret(glob: str) -> bool:
    """A glob brings back the hidden and ignored files that it matches."""
    if glob.startswith("!"):
        return False
    name = glob.rpartition("/")[2]
    return not re.fullmatch(r"[\w*-]+\.\w+", name) or is_secret(name) or name.endswith(".local")


def _find_roots(arguments: list[str]) -> list[str] | None:
    roots: list[str] = []
    words = iter(arguments)
    for word in words:
        if word in _FIND_TESTS:
            next(words, None)
        elif word not in _FIND_WORDS:
            if word.startswith("-"):
                return None
            roots.append(word)
    return roots
