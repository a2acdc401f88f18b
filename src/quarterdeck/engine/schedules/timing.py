"""When a schedule is due. Pure functions of a time, in seconds since 1970, and a time zone."""

import itertools
import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from quarterdeck.model.errors import Refused
from quarterdeck.model.schedule import When, window_minutes

CORRECTION_SECONDS = 3 * 3600  # as in cron: a clock that goes back further was wrong before
MAX_AHEAD_SECONDS = 10 * 366 * 86400

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_AT = re.compile(
    r"(?:(\d{4}-\d\d-\d\d)[ T])?(\d\d?:\d\d(?::\d\d)?)(?(1)(Z|[+-]\d\d:\d\d)?)", re.ASCII
)


def first(when: When, now: float, zone: ZoneInfo) -> tuple[When, float]:
    """The same in a form that will always mean this, and its first run."""
    if when.kind == "cron":
        return When("cron", " ".join(when.text.split())), next_cron(when.text, now, zone)
    if when.kind == "window":
        start, end = ("{:02}:{:02}".format(*divmod(at, 60)) for at in window_minutes(when.text))
        return When("window", f"{start}-{end}"), opening(when.text, now, zone)
    due = _at(when.text.strip(), now, zone)
    if not now < due < now + MAX_AHEAD_SECONDS:
        problem = "has passed" if due <= now else "is over ten years away"
        raise Refused("bad_when", f"{when.text} {problem}: it is now {shown(now, zone)}.")
    return at(due, zone), due


def at(due: float, zone: ZoneInfo) -> When:
    """In the second pass of a repeated hour, only the offset tells the two apart."""
    local = datetime.fromtimestamp(due, zone)
    local = local if local.fold else local.replace(tzinfo=None)
    return When("at", local.isoformat(" ", "seconds" if local.second else "minutes"))


def next_cron(line: str, after: float, zone: ZoneInfo) -> float:
    fields = _NICKNAMES.get(line.strip(), line)
    problem = "it takes five fields: minute, hour, day, month and weekday"
    if len(fields.split()) == 5 and len(fields) <= 500:
        try:
            times = (each.timestamp() for each in CronSim(fields, _local(after, zone)))
            # Within a repeated hour, it first offers the pass that is over.
            if due := next((each for each in times if each > after), None):
                return due
            problem = "no day matches it"
        except CronSimError as error:
            problem = str(error).lower()
    raise Refused("bad_when", f"Bad cron line {line[:80]!r}: {problem}.")


def is_open(window: str, now: float, zone: ZoneInfo) -> bool:
    """By the clock on the wall, so a night can be an hour shorter or longer."""
    (start, end), local = window_minutes(window), _local(now, zone)
    minute = local.hour * 60 + local.minute
    return start <= minute < end if start < end else not end <= minute < start


def opening(window: str, now: float, zone: ZoneInfo) -> float:
    """Now, if it is open."""
    return max(now, _opening(window, int(now // 60), zone))


def corrected(when: When, due: float, since: float, now: float, zone: ZoneInfo) -> float:
    """`due` was worked out at `since`. A run that was missed stays due, however long ago."""
    if when.kind == "window":
        return opening(when.text, now, zone)
    if when.kind == "cron" and now < since - CORRECTION_SECONDS:
        return next_cron(when.text, now, zone)
    return due


def shown(moment: float, zone: ZoneInfo) -> str:
    return f"{_local(moment, zone):%a %Y-%m-%d %H:%M}"


@lru_cache(maxsize=64)
def _opening(window: str, minute: int, zone: ZoneInfo) -> float:
    return next(each for each in itertools.count(minute * 60, 60) if is_open(window, each, zone))


def _at(text: str, now: float, zone: ZoneInfo) -> float:
    if found := re.fullmatch(r"\+([0-9]{1,9})([smhd])", text):
        return now + int(found[1]) * _UNITS[found[2]]
    try:
        if not (found := _AT.fullmatch(text)):
            raise ValueError
        day, clock, offset = found.groups()
        clock = clock.zfill(len(clock) + (clock[1] == ":"))
        if offset:
            return datetime.fromisoformat(f"{day} {clock}{offset}").timestamp()
        if day:
            return _reached(date.fromisoformat(day), time.fromisoformat(clock), zone)
        days = (_local(now, zone).date() + timedelta(ahead) for ahead in range(3))
        times = (_reached(each, time.fromisoformat(clock), zone) for each in days)
        return next(each for each in times if each > now)
    except (ValueError, OverflowError):
        forms = "a time such as 02:30 or 2030-01-31 02:30, or a delay such as +90m"
        raise Refused("bad_when", f"Bad time {text[:80]!r}: give {forms}.") from None


def _reached(day: date, clock: time, zone: ZoneInfo) -> float:
    """When the wall clock first shows this, or jumps past it."""
    wall = datetime.combine(day, clock)
    while _local(moment := wall.replace(tzinfo=zone).timestamp(), zone).time() != wall.time():
        wall = wall.replace(second=0) + timedelta(minutes=1)
    return moment


def _local(moment: float, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(moment, zone)
