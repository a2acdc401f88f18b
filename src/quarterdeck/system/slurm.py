"""Slurm's commands. Each job has a random name, by which alone it is asked after and cancelled."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from quarterdeck.system.environment import Environment
from quarterdeck.system.paths import USER_ID
from quarterdeck.system.process import CannotStart, Launcher, Program
from quarterdeck.system.sandbox_secrets import read_small

ASK_SECONDS = 10
GONE_SECONDS = 10

# Slurm sees no others. Its own would change a command's options, or put a job into the caller's.
_VARIABLES = ("PATH", "HOME", "USER", "LANG", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER")
_PRIVATE = re.compile(
    r"^[ \t]*(?:AuthInfo=(?:\S*socket=)?|SlurmdSpoolDir=)(/[^\s,#]+)", re.IGNORECASE | re.MULTILINE
)


class Job:
    """It is noted in `folder` from before it is submitted until it is known to be gone."""

    def __init__(
        self, launcher: Launcher, folder: Path, srun: str, env: Environment, name: str = ""
    ) -> None:
        self.name = name or f"qd-{os.urandom(8).hex()}"
        self.env = {name: env[name] for name in _VARIABLES if name in env}
        self._launcher, self._srun, self._note = launcher, srun, folder / self.name

    def note(self) -> None:
        self._note.write_text(json.dumps([self._srun, self.env]))

    def forget(self) -> None:
        self._note.unlink(missing_ok=True)

    def command(self, options: Sequence[str]) -> list[str]:
        ours = ("--nodes=1", "--ntasks=1", "--chdir=/", "--export=ALL", f"--job-name={self.name}")
        return [self._srun, "--mpi=none", *options, *ours]

    async def why_waiting(self) -> str:
        job, _, reason = (await self._listed("%i %r") or "").partition(" ")
        return f"job {job}" + f": {reason}" * (reason not in ("", "None")) if job else ""

    async def cancel(self, wait: bool = True) -> bool:
        """Whether Slurm took that, and with `wait`, whether the job has left its queue."""
        if await self._ask("scancel") is None:
            return False
        with suppress(TimeoutError):
            async with asyncio.timeout(GONE_SECONDS):
                delay = 0.05
                while wait and await self._listed("%i") != "":
                    await asyncio.sleep(delay := delay * 2)
                self.forget()
                return True
        return False

    async def _listed(self, columns: str) -> str | None:
        return await self._ask("squeue", "--noheader", "--all", f"--format={columns}")

    async def _ask(self, tool: str, *options: str) -> str | None:
        path = os.path.join(os.path.dirname(self._srun), tool)
        argv = [path, f"--name={self.name}", f"--user={USER_ID}", *options]
        with suppress(CannotStart):
            done = await self._launcher.run(Program(argv, "/", self.env), timeout=ASK_SECONDS)
            if done.code == 0:
                return done.stdout.decode(errors="replace").strip()
        return None


async def cancel_leftovers(launcher: Launcher, folder: Path) -> None:
    """The jobs of an earlier daemon. One that Slurm does not answer for stays noted."""
    jobs = []
    for note in folder.iterdir():
        try:
            srun, env = json.loads(note.read_bytes())
        except ValueError:
            note.unlink()  # cut short, so its job was never submitted
        else:
            jobs.append(Job(launcher, folder, srun, env, note.name))
    await asyncio.gather(*(job.cancel() for job in jobs))


def ways_out(env: Environment) -> list[str]:
    """On a node, the sockets through which a process could start a job that nothing confines."""
    node = env.get("SLURMD_NODENAME", "")
    places = _PRIVATE.findall(read_small(env.get("SLURM_CONF", "")))
    named = [place.replace("%n", node).replace("%h", node) for place in places]
    return [*named, "/var/spool/slurmd"]
