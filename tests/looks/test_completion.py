"""Completion, as bash runs it."""

import os
import shlex
import subprocess

from quarterdeck.model.status import Status
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.commands import ListApprovals, Role, Submit
from tests.support.needs import need
from tests.support.world import QD
from tests.terminals.outer import Outer


def offered(world, *lines):
    """What bash would offer at the end of each line."""
    script = ['eval "$(qd completion bash)"']
    for line in lines:
        words = line.split(" ")
        script.append(f"COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1} COMPREPLY=()")
        script.append('_qd_completion qd; echo "${COMPREPLY[*]}"')
    argv = [need("bash"), "--norc", "-c", "\n".join(script)]
    done = subprocess.run(argv, env=world.env, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout.splitlines()


def test_bash_completes_ids_and_names_and_starts_no_daemon(world):
    world.env["PATH"] = f"{os.path.dirname(QD)}{os.pathsep}{world.env['PATH']}"
    world.configure('[hosts.gpu]\nssh = "gpu.invalid"')
    lines = ("qd la", "qd land ", "qd run --agent co", "qd agents show s", "qd --host ")
    assert offered(world, *lines) == ["land", "", "codex copilot", "step sh", "gpu"]
    assert not os.path.exists(world.home.state)

    world.run("$ touch one")
    lead = BlockingClient(world.home, Role.ORCHESTRATOR, world.env)
    held = lead.call(Submit(world.plan("$ touch two")))  # with no sandbox, so it must be allowed
    world.until(held, lambda task: task.status is Status.NEEDS_USER)
    [approval] = world.call(ListApprovals())
    lines = ("qd wait 1 ", "qd allow ", "qd hosts remove ", "qd --host gpu show ")
    assert offered(world, *lines) == ["2 1", str(approval.id), "gpu", ""]

    with Outer([need("bash"), "--norc"], world.env, world.root) as outer:
        outer.send('eval "$(qd completion bash)"\nqd doc\t--project sh\t')
        outer.shows("qd doctor --project shop/")
