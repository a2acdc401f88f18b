"""The index of the history: what it finds, and what it must not hold."""

import sqlite3
from contextlib import closing
from pathlib import Path

from quarterdeck.model.search import Filter
from quarterdeck.protocol.cost_commands import Prune
from quarterdeck.protocol.message_commands import Send
from quarterdeck.protocol.queue_commands import FindTasks
from tests.safety.test_scrubbing import SHAPED


def stored(world):
    """Every cell of the index, its own tables included."""
    with closing(sqlite3.connect(Path(world.home.state, "quarterdeck.db"))) as raw:
        rows = [*raw.execute("SELECT block FROM search_data"), *raw.execute("SELECT * FROM search")]
    return repr(rows).lower()


async def test_history_is_found_by_any_of_its_words_until_it_is_pruned(world, screen):
    def found(text="", **parts):
        return [each.task.id for each in world.call(FindTasks(Filter(text, **parts)))]

    brief = (
        f"Export\nThe Café zebra: 修复登录页面的错误, ログイン. {SHAPED}\n$ touch ledger_$((6*7))"
    )
    world.run(brief, land=True)
    world.run("Ask\n$ echo the answer is $(echo tabmow | rev)", read_only=True)
    third = world.run("Break\n$ date +%N > x", checks=("false",), rounds=0)
    assert found("message") == []
    world.wait(world.call(Send(third.id, "A message about " + "it " * 200 + "quokkas\n$ touch y")))

    for text in (
        "ZEBR",
        "cafe",
        "登录",
        "页",
        "ログ",
        "ｚｅｂｒａ",
        "ledger_42",
        "zebra landed sh",
    ):
        assert found(text) == [1], text
    assert (found("wombat"), found("quokkas"), found("rounds are left")) == ([2], [3], [3])
    for text in ("录登", "zebra wombat", "zebra OR wombat", "tags:q", '"', "*", "'; DROP TABLE x"):
        assert found(text) == [], text
    assert found('(zebra" ^cafe*') == [1]
    assert found(states=("landed", "needs_attention")) == [3, 1]
    assert found(agents=("sh",), folders=(str(world.root),)) == [3, 2, 1]
    assert found(agents=("s",)) == found(folders=(str(world.project)[:-1],)) == []
    assert "zebra" in stored(world) and SHAPED.lower()[-12:] not in stored(world)

    listed = world.qd("list", "--search", "登录", "--status", "landed", "--project", ".").stdout
    assert "Export" in listed and "修复登录页面" in listed and "Break" not in listed
    assert "at most 200" in world.qd("list", "--search", "x" * 201).stderr
    async with screen() as user:
        user.press("/", *"wombat")
        await user.sees("1 of 1 ", "Found    the answer is wombat", without="Export")

    assert 1 in world.call(Prune(0))
    assert found("zebra") == [] and "zebra" not in stored(world)
    world.kill_daemon()
    assert found("quokkas") == [3]
