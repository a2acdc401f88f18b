"""A stand-in that gives prepared answers as the architect, and otherwise runs its `$ ` lines."""

import json

GOOD = ({"id": "one", "brief": "$ touch a"}, {"id": "two", "brief": "$ touch b"})

_SCRIPT = """told=$(cat); case "$told" in
    "You are the architect"*) printf %s "$told" >> "$0/told"; next=$(ls "$0"/answer-* | head -1)
        cat "$next" && rm "$next";;
    *) printf '%s\\n' "$told" | sed -n 's/^[$] //p' | sh -e;;
esac"""


def answer(*packages):
    return f"Here is my plan.\n```json\n{json.dumps({'packages': packages})}\n```"


def hire(world, *answers, settings=""):
    for number, text in enumerate(answers):
        (world.root / f"answer-{number}").write_text(text)
    argv = json.dumps(["sh", "-c", _SCRIPT, str(world.root)])
    world.configure(f'{settings}\n[agents.arch]\nprotocol = "command"\nargv = {argv}\n')
