"""What the router knows beyond the settings: verdicts, ratings, refusals and public figures."""

import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from quarterdeck.config.edit import write_text
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import NANO
from quarterdeck.model.plan import Route
from quarterdeck.model.routing import Choice, Experience, Rating, Tally
from quarterdeck.model.status import Reason
from quarterdeck.model.task import Package
from quarterdeck.routing import figures
from quarterdeck.routing.learning import with_verdict
from quarterdeck.store.routing import Forgotten, Learnt

REFUSAL_SECONDS = 3600


class Learning:
    """A method that learns something returns the record to save."""

    def __init__(self, folder: str) -> None:
        self.verdicts = 0
        self.ratings: dict[tuple[int, str], Rating] = {}
        self.figures_file = Path(folder, "figures.json")
        self._experience: dict[str, Experience] = {}
        self._refusals: dict[str, tuple[float, str]] = {}  # by agent, or by agent and model
        self._public: dict[str, figures.Figures] | None = None

    def apply(self, record: Learnt) -> None:
        match record:
            case Experience():
                self._experience[record.key] = record
                self.verdicts = max(self.verdicts, record.seen)
            case Rating(stars=0):
                self.ratings.pop((record.task, record.package), None)
            case Rating():
                self.ratings[record.task, record.package] = record
            case Forgotten("ratings"):
                self.ratings.clear()
            case Forgotten("experience"):
                self._experience.clear()
                self._refusals.clear()

    def of(self, agent: str, model: str | None) -> Experience:
        return self._experience.get(key := _key(agent, model)) or Experience(key)

    def judged(self, package: Package, choice: Choice, passed: bool) -> Experience:
        """The verdict on all that the package's present route did, rework included."""
        leg, spend = package.leg, package.spend
        nano = spend.nano - leg.spent_before.nano
        reported = nano or spend.tokens != leg.spent_before.tokens
        priced = bool(reported) and spend.unpriced == leg.spent_before.unpriced
        conditions = choice.difficulty, leg.strength or choice.strength, bool(leg.failed)
        verdict = Tally(*conditions, 1, int(passed), int(priced), priced * nano / NANO)
        known = self.of(package.agent, package.model)
        if len(package.reported_models) == 1:
            known = replace(known, reported_model=package.reported_models[0])
        self._refusals.pop(package.agent, None)
        self._refusals.pop(known.key, None)
        return with_verdict(known, verdict, self.verdicts + 1)

    def note_failure(self, route: Route, reason: Reason | None) -> None:
        until = time.time() + REFUSAL_SECONDS
        if reason is Reason.LOGIN_REQUIRED:
            self._refusals[route.agent] = until, "its last attempt needed a login"
        elif reason is Reason.MODEL_UNAVAILABLE:
            self._refusals[_key(route.agent, route.model)] = until, "its model was unavailable"

    def refusal(self, route: Route) -> str | None:
        noted = (self._refusals.get(key) for key in (route.agent, _key(route.agent, route.model)))
        return next((why for until, why in filter(None, noted) if until > time.time()), None)

    def public(self) -> dict[str, figures.Figures]:
        if self._public is None:
            self._public = figures.public() | self._refreshed()
        return self._public

    def refresh(self, fresh: dict[str, figures.Figures]) -> None:
        write_text(str(self.figures_file), msgspec.json.encode(fresh).decode())
        self._public = None

    def _refreshed(self) -> dict[str, figures.Figures]:
        file = self.figures_file
        try:
            return msgspec.json.decode(file.read_bytes(), type=dict[str, figures.Figures])
        except FileNotFoundError:
            return {}
        except (OSError, msgspec.DecodeError) as error:
            way_on = "`qd routes reset figures` goes back to the built-in ones."
            raise Refused("bad_settings", f"Cannot use {file}: {error}. {way_on}") from None


def _key(agent: str, model: str | None) -> str:
    return f"{agent} {model or ''}"
