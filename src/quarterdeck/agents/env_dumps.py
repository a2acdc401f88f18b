"""The commands that print the whole environment, in which a key may lie."""

import re

from quarterdeck.agents.shell_parts import ASSIGNMENT, Part

# Each of them matches one of these, for a vendor that decides by itself what is worth asking.
SPELLINGS = (
    *("env", "env *", "*/env", "*/env *", "*printenv*", "set", "export", "export -*"),
    *("declare*", "typeset*", "*/environ*", "ps *", "jq *env*", "jq *ENV*"),
)
_PROCESS_FILE = re.compile(r"/proc/.+/environ")
_INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|ruby|perl|[gm]?awk")
_WHOLE = re.compile(
    r"(?:print|pprint|dumps|dict|log|stringify|entries)\(\s*(?:os\.environ|process\.env)\s*[,)]"
    r"|os\.environ\.(?:items|values)\(|\Aprocess\.env\Z|%ENV|\bENV\.(?:each|to_h)|\bin ENVIRON\b"
)


def dumps_environment(part: Part) -> bool:
    program, arguments = part.program, part.words[1:]
    if any(_PROCESS_FILE.search(word) for word in (*arguments, *part.inputs)):
        return True
    match program:
        case "printenv":
            return True
        case "env":
            return not _runs_a_program(arguments)
        case "set":
            return not arguments
        case "export" | "declare" | "typeset":
            return all(word.startswith("-") for word in arguments)
        case "ps":
            return any(re.fullmatch(r"[a-z]*e[a-z]*|-\w*E\w*", word) for word in arguments[:1])
        case "jq":
            return not {"env", "$ENV"}.isdisjoint(arguments)
    code = (*arguments, *part.fed) if _INTERPRETER.fullmatch(program) else ()
    return any(map(_WHOLE.search, code))


def _runs_a_program(arguments: list[str]) -> bool:
    words = iter(arguments)
    for word in words:
        if word in ("-u", "--unset", "-C", "--chdir"):
            next(words, None)
        elif not word.startswith("-") and not ASSIGNMENT.match(word):
            return True
    return False
