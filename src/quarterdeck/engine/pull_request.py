"""Offering a result for review elsewhere: push its branch, then call `gh`."""

from msgspec.structs import replace

from quarterdeck.engine.landing import require_nothing_left_out
from quarterdeck.engine.run import TaskRun
from quarterdeck.model import abilities
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.report import as_markdown
from quarterdeck.model.status import Halt
from quarterdeck.model.task import Task
from quarterdeck.model.text import plain
from quarterdeck.store.rows import Receipt
from quarterdeck.system.environment import find_program, for_child
from quarterdeck.system.process import Program

SECONDS = 300
BODY_CHARACTERS = 60_000  # GitHub takes 65,536

_CREDENTIALS = ("GH_*", "GITHUB_*", "SSH_*", "GIT_*", "GCM_*")
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1"}


async def open_pull_request(
    run: TaskRun, into: str | None, remote: str | None, draft: bool, command: str
) -> Task:
    """For a task that has one already, the push brings it up to date."""
    abilities.require(abilities.why_not_land, task := run.task)
    repository = await run.repository()
    if not (into := into or task.target):
        raise Refused("no_target", "It started on a detached HEAD. Name a branch with --into.")
    try:
        await require_nothing_left_out(run)
    except Halt as halt:
        raise Refused("not_now", halt.message) from None
    if not (gh := find_program("gh", run.env)):
        raise Refused("no_gh", "Opening a pull request needs GitHub's `gh` on PATH.")
    remote = remote or _default_remote(repository.config, into)
    if f"remote.{remote}.url" not in repository.config:
        raise Refused(
            "no_remote", f"The repository has no remote {remote}. Name one with --remote."
        )
    # The operator's own push, so their hooks run: Git LFS uploads its files in one.
    refspec = f"{task.result}:refs/heads/{task.branch}"
    await _as_operator(run, "git push", [repository.git.executable, "push", "--", remote, refspec])
    address = task.pull_request
    if not address:
        attempts = await run.context.state.database.attempts(task.id)
        options = [f"--head={task.branch}", f"--base={into}", f"--title={task.title}"]
        options += ["--body-file=-", *["--draft"] * draft]
        body = as_markdown(task, attempts, with_output=False)[:BODY_CHARACTERS]
        said = await _as_operator(run, "gh pr create", [gh, "pr", "create", *options], body)
        address = said.rpartition("\n")[2]
    task = replace(run.task, pull_request=address)
    await run.context.state.save(task, Receipt(command, task))
    return task


def _default_remote(config: dict[str, str], branch: str) -> str:
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    return next((config[key] for key in keys if config.get(key, ".") != "."), "origin")


async def _as_operator(run: TaskRun, what: str, argv: list[str], stdin: str = "") -> str:
    env = for_child(run.env, keep=_CREDENTIALS) | _NO_PROMPTS
    if bus := run.env.get("DBUS_SESSION_BUS_ADDRESS"):  # where a keyring holds gh's token
        env["DBUS_SESSION_BUS_ADDRESS"] = bus
    program = Program(argv, run.plan.root, env, trusted=True)
    with run.step(what):
        done = await run.context.launcher.run(program, stdin.encode(), SECONDS, keep=4000)
    if done.code != 0:
        cause = plain(done.stderr.decode(errors="replace")).strip() or "it gave no answer in time"
        raise QuarterdeckError("pull_request_failed", f"{what} failed: {cause}")
    return plain(done.stdout.decode(errors="replace")).strip()
