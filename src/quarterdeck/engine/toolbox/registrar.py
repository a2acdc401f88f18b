"""Giving an agent the MCP server and the skill, and taking back only what we wrote."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from quarterdeck.agents.copies import find_executable
from quarterdeck.agents.vendor import VENDORS, Lead
from quarterdeck.config.edit import write_text
from quarterdeck.config.settings import Settings
from quarterdeck.engine.toolbox.settings_file import SettingsFile
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.record import Record
from quarterdeck.model.registration import Registration, Standing
from quarterdeck.model.text import one_line
from quarterdeck.system.environment import Environment
from quarterdeck.system.paths import HOME_VARIABLE, Home, python_command
from quarterdeck.system.process import Launcher, Program

NAME = "quarterdeck"
SKILL = Path(__file__).with_name("skill.md").read_text(encoding="utf-8")
LEADS = {agent: vendor.lead for agent, vendor in VENDORS.items() if vendor.lead}
COMMAND_SECONDS = 60


class Written(Record, frozen=True):
    """Saved before the writing, so that a crash leaves nothing of ours unknown."""

    agent: str
    settings_file: str
    skill_file: str
    entries: tuple[dict[str, Any], ...] = ()  # each that we have put there
    skills: tuple[str, ...] = ()  # likewise, by their hashes


class Registrar:
    def __init__(
        self, home: Home, launcher: Launcher, settings: Settings, env: Environment
    ) -> None:
        self._home, self._launcher, self._settings, self._env = home, launcher, settings, env
        self._record = Path(home.state, "registrations.json")

    def standing(self, agent: str) -> Registration:
        try:
            return _standing(self._known(agent))
        except Refused:  # settings that we cannot read are the user's alone
            known = self._known(agent)
            return Registration(
                agent, "yours", known.settings_file, _skill(known), known.skill_file
            )

    async def install(self, agent: str) -> Registration:
        known, entry = self._known(agent), self._entry(_lead(agent))
        before = _standing(known)
        entries = known.entries if entry in known.entries else (*known.entries, entry)
        skills = tuple(dict.fromkeys((*known.skills, _digest(SKILL.encode()))))
        self._keep(known, replace(known, entries=entries, skills=skills))
        if before.server != "yours" and _file(known).entry() != entry:
            if before.server == "installed":
                await self._remove(known)
            if not await self._by_command(known, _lead(agent).add, entry):
                _file(known).put(entry)
        if before.skill != "yours":
            write_text(known.skill_file, SKILL)
        return _standing(self._known(agent))

    async def uninstall(self, agent: str) -> Registration:
        return await self._undo(self._known(agent))

    async def uninstall_all(self) -> list[Registration]:
        """One that fails stays on record, and holds up no other."""
        done, problems = [], []
        for known in self._all():
            try:
                done.append(await self._undo(known))
            except QuarterdeckError as error:
                problems.append(error.message)
        if problems:
            raise QuarterdeckError("cannot_write", " ".join(problems))
        return done

    async def _undo(self, known: Written) -> Registration:
        before = _standing(known)
        if before.server == "installed":
            await self._remove(known)
        if before.skill == "installed":
            try:
                os.unlink(known.skill_file)
            except OSError as error:
                problem = f"Cannot remove {known.skill_file}: {error.strerror}."
                raise Refused("cannot_write", problem) from None
            with suppress(OSError):  # the user has files of their own in it
                os.rmdir(os.path.dirname(known.skill_file))
        self._keep(known, None)
        return _standing(known)

    async def _remove(self, known: Written) -> None:
        if not await self._by_command(known, _lead(known.agent).remove, {}):
            _file(known).remove()

    async def _by_command(self, known: Written, forms: tuple[str, ...], entry: object) -> bool:
        """False if it has no such command, is gone, or would now change another file."""
        path = find_executable(known.agent, self._settings, self._env, "/")
        if not forms or not path or _lead(known.agent).file(self._env) != known.settings_file:
            return False
        words = (form.format(server=NAME, entry=json.dumps(entry)) for form in forms)
        program = Program((path, *words), self._home.folder("temp"), self._env)
        done = await self._launcher.run(program, timeout=COMMAND_SECONDS, merge_stderr=True)
        if done.code != 0:
            said = one_line(done.stdout.decode(errors="replace"), 300)
            raise QuarterdeckError("cannot_write", f"`{path} {' '.join(forms[:2])}` failed: {said}")
        return True

    def _entry(self, lead: Lead) -> dict[str, Any]:
        """It names our home, since some agents give a server few of their variables."""
        argv, root = [*python_command("quarterdeck"), "mcp"], self._home.root
        usual = {n: self._env[n] for n in ("XDG_CONFIG_HOME", "XDG_DATA_HOME") if n in self._env}
        values = {
            "{program}": argv[0],
            "{arguments}": argv[1:],
            "{argv}": argv,
            "{environment}": {HOME_VARIABLE: root} if root else usual,
        }
        return {key: values.get(str(form), form) for key, form in lead.entry.items()}

    def _known(self, agent: str) -> Written:
        lead = _lead(agent)
        skill = os.path.join(lead.skills.path(self._env), NAME, "SKILL.md")
        new = Written(agent, lead.file(self._env), skill)
        return next((each for each in self._all() if _places(each) == _places(new)), new)

    def _all(self) -> list[Written]:
        try:
            return msgspec.json.decode(self._record.read_bytes(), type=list[Written])
        except FileNotFoundError:
            return []
        except (OSError, msgspec.DecodeError) as error:
            raise Refused("bad_record", f"Cannot read {self._record}: {error}.") from None

    def _keep(self, old: Written, new: Written | None) -> None:
        kept = [each for each in self._all() if _places(each) != _places(old)]
        write_text(str(self._record), msgspec.json.encode([*kept, new] if new else kept).decode())


def _lead(agent: str) -> Lead:
    if agent not in LEADS:
        problem = f"Only these agents can be set up to lead: {', '.join(LEADS)}."
        raise Refused("cannot_lead", f"{problem} Give any other the command `qd mcp` yourself.")
    return LEADS[agent]


def _places(known: Written) -> tuple[str, str]:
    return known.settings_file, known.skill_file


def _file(known: Written) -> SettingsFile:
    return SettingsFile(known.settings_file, _lead(known.agent).table, NAME)


def _standing(known: Written) -> Registration:
    entry = _file(known).entry()
    server: Standing = (
        "absent" if entry is None else "installed" if entry in known.entries else "yours"
    )
    return Registration(known.agent, server, known.settings_file, _skill(known), known.skill_file)


def _skill(known: Written) -> Standing:
    if not os.path.lexists(known.skill_file):
        return "absent"
    with suppress(OSError):
        if _digest(Path(known.skill_file).read_bytes()) in known.skills:
            return "installed"
    return "yours"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
