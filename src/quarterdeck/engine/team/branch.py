"""Showing a branch to those who are to read it."""

from typing import NamedTuple

from quarterdeck.model.env_files import is_env_file
from quarterdeck.model.errors import Refused
from quarterdeck.workspace.git import Git

DIFF_CHARACTERS = 60_000

_TRUNKS = ("main", "master", "origin/main", "origin/master")
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color")


class Branch(NamedTuple):
    name: str
    tip: str
    told: str  # to each agent


async def read_branch(git: Git, named: str | None, text: str, current: str | None) -> Branch:
    """The one that is named, else the one that the text mentions, else the current one."""
    listed = await git.text(
        "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/remotes", "refs/heads"
    )
    tips = {name: tip for tip, name in (line.split(" ", 1) for line in listed.split("\n") if line)}
    name = named or _mentioned(text, tips) or current
    if not name or name not in tips:
        problem = f"There is no branch {name[:200]}." if name else "HEAD is detached."
        raise Refused("bad_branch", f"{problem} Name the branch to read with --branch.")
    others = [each for each in (current, *_TRUNKS) if each and each in tips and each != name]
    if not others:
        problem = f"There is no other branch to compare {name} with."
        raise Refused("bad_branch", f"{problem} Name the branch to read with --branch.")
    tip, other = tips[name], others[0]
    fork = await git.text("merge-base", tips[other], tip, ok=(0, 1))
    if not fork or fork == tip:
        problem = "has no commit that is not on" if fork else "shares no history with"
        raise Refused("bad_branch", f"{name} {problem} {other}. Name another with --branch.")
    commits = await git.text("log", "-50", "--no-show-signature", "--format=- %s", f"{fork}..{tip}")
    changed = await git.fields("diff", "--name-only", "--no-renames", fork, tip, "--")
    hidden = [f":(exclude,literal){p}" for p in changed if is_env_file(p.rpartition("/")[2])]
    diff = ""
    pieces = git.stream(*_DIFF, "--stat", "--patch", fork, tip, "--", *hidden)
    async for piece in pieces:
        if len(diff := diff + piece) > DIFF_CHARACTERS:
            diff = f"{diff[:DIFF_CHARACTERS]}\n[It is cut here; the command gives all of it.]"
            await pieces.aclose()
    told = (
        f"Your files are those of the branch {name}. What it changes since it left {other} is "
        f"`git diff {fork} {tip}`.\n\nIts newest commits:\n{commits[:5000]}\n\n{diff}"
    )
    return Branch(name, tip, told.replace("\0", ""))


def _mentioned(text: str, tips: dict[str, str]) -> str | None:
    """A plain word, such as `docs`, counts only in a text of two words, or beside "branch"."""
    said = [word.strip("`'\".,:;") for word in text.split()]
    found = {
        word
        for at, word in enumerate(said)
        if word in tips and (word not in _TRUNKS or len(said) == 1)
        if not word.isalpha() or len(said) <= 2 or "branch" in said[max(at - 1, 0) : at + 2]
    }
    if len(found) > 1:
        problem = f"The task names several branches: {', '.join(sorted(found))}."
        raise Refused("bad_branch", f"{problem} Choose one with --branch.")
    return next(iter(found), None)
