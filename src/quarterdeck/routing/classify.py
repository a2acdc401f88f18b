"""A task's kind and difficulty, from its words. A rough guess, which the checks then correct."""

import re

from quarterdeck.model.routing import Difficulty, Kind

READ_CHARACTERS = 4000

_KINDS: dict[Kind, str] = {
    "tests": r"(?:write|add|more|missing) (?:\w+ ){0,2}tests?|test coverage",
    "docs": r"document|documentation|docs?|docstrings?|readme|changelog|typos?",
    "refactor": r"refactor|rename|extract|simplify|clean ?up|restructure|migrate|deduplicate",
    "fix": r"fix|bug|crash(?:es)?|broken|regression|fails?|failing|traceback|repair",
    "feature": r"add|implement|create|build|support",
}
_FIRST_KIND = re.compile(rf"\b(?:{'|'.join(f'(?P<{k}>{v})' for k, v in _KINDS.items())})\b")
_BY_ROLE: dict[str, Kind] = {"tester": "tests"}
_WORD = re.compile(r"[a-z]+")
_EASY = {"typo", "typos", "rename", "bump", "comment", "spelling", "wording", "readme", "lint"}
_HARD = {
    *("architecture", "concurrency", "concurrent", "deadlock", "distributed", "intermittent"),
    *("flaky", "leak", "migrate", "migration", "optimize", "optimise", "performance", "protocol"),
    *("race", "redesign", "rewrite", "security"),
}


def classify(brief: str, role: str = "", reads: bool = False) -> tuple[Kind, Difficulty]:
    text = brief[:READ_CHARACTERS].lower()
    words = set(_WORD.findall(text))
    weight = min(len(words & _HARD), 2) + (len(brief) > 1500) + (len(brief) > 6000)
    easy = weight == 0 and len(brief) < 300 and not words.isdisjoint(_EASY)
    difficulty: Difficulty = "easy" if easy else "hard" if weight >= 2 else "medium"
    if reads:
        return "review", difficulty
    found = _FIRST_KIND.search(text[:300])
    said = next((kind for kind in _KINDS if found and found[kind]), None)
    return _BY_ROLE.get(role) or said or "feature", difficulty
