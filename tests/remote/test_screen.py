"""The screen on a host behind a real sshd."""

import asyncio

from msgspec.structs import replace

from quarterdeck.protocol import commands, hosts
from quarterdeck.tui.mirror import Mirror, Place
from tests.inbox.desk import Desk, runs
from tests.support.world import QD
from tests.terminals.outer import Outer
from tests.tui.user import at_screen


async def test_the_link_is_cut_in_mid_task_and_nothing_is_lost(world, far, gate):
    first = far.submit(f"Slow work\n$ echo be''fore; {gate.command}; echo mean''while; touch done")
    home = hosts.find(world.home, "far")
    async with at_screen(Mirror(home), Place("far", str(far.project))) as user:
        user.press("o")
        await user.sees("1 running", "before")
        user.press("1", "n", *"Second", "ctrl+j", *"$ touch second", "enter")
        await user.sees("queue it")
        # The task is submitted, and its reply never comes.
        far.wire.deafen()
        user.press("enter")
        await asyncio.to_thread(far.until, replace(first, id=2), lambda task: True)
        far.wire.down = True
        far.wire.cut()
        await user.sees("stale: link down", "happens only once")
        user.press("escape")
        await user.sees("stale: link down", "Slow work")
        await asyncio.to_thread(gate.open)
        assert (await asyncio.to_thread(far.wait, first)).changed_files == ("done",)
        far.wire.down = False
        await user.sees("0 running", "Second", without=("stale", "queue it"))
        user.app.deck.verbs.show(first.id)
        user.press("o")
        await user.sees("meanwhile")
    assert [task.title for task in far.call(commands.ListTasks())] == ["Second", "Slow work"]
    assert not home.tunnels


async def test_a_silent_link_goes_stale_and_a_refused_login_is_not_tried_again(world, far):
    far.submit("Shown\n$ touch a")
    home = hosts.find(world.home, "far")
    home.settings = replace(home.settings, timeout=2)
    mirror = Mirror(home)
    async with at_screen(mirror, Place("far", str(far.project))) as user:
        await user.sees("Shown", "running")
        far.lock_key("open sesame")
        far.wire.deafen()
        await user.sees("stale: logged out. @ logs in", "Shown")
        user.press("@")
        await user.sees("Permission denied", "choose it to log in")


async def test_hosts_are_added_and_removed(world, far):
    async with at_screen(Mirror(world.home, world.env), Place("near", str(world.project))) as user:
        await user.sees("running")
        user.press("@", "a", *"-v", "enter")
        await user.sees("cannot be a host's name")
        user.press("ctrl+u", *"spare", "tab", *"far", "enter")
        await user.sees("Saved spare")
        user.press("@")
        await user.sees("spare         no daemon runs")
        user.press("x", "enter", "y")
        await user.sees("Removed far")
    assert {name: host.ssh for name, host in hosts.saved(world.home).items()} == {"spare": "far"}


def test_an_approval_elsewhere_is_counted_reached_and_answered(world, far):
    desk = Desk(far)
    task = desk.submit(runs("make release"))
    with Outer([QD], world.env | {"TERM": "xterm-256color"}, world.project) as outer:
        outer.shows("@ 1 elsewhere")
        outer.send(b"@")
        outer.shows("! 1 needs you")
        outer.shows("make release")
        outer.send(b"\r")
        outer.shows("a allow")
        assert "far " in outer.text.partition("\n")[0]
        outer.send(b"a")
        outer.shows("succeeded")
        outer.send(b"@1")
        outer.shows("Say what you want")
        far.wire.down = True
        outer.send(b"@2")
        outer.shows("ssh cannot reach far")
        outer.send(b"q")
        outer.until_exit()
    assert desk.told(task) == ["allow"]
