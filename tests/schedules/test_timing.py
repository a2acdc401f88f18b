from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.engine.schedules import timing
from quarterdeck.model.errors import Refused
from quarterdeck.model.schedule import When

PARIS = ZoneInfo("Europe/Paris")
CHANGES = [  # a zone, and a moment at which its clocks change
    (PARIS, "2030-03-31T01:00Z"),
    (PARIS, "2030-10-27T01:00Z"),
    (ZoneInfo("America/New_York"), "2030-03-10T07:00Z"),
    (ZoneInfo("America/New_York"), "2030-11-03T06:00Z"),
    (ZoneInfo("America/Santiago"), "2030-04-07T03:00Z"),  # at midnight
    (ZoneInfo("America/Santiago"), "2030-09-08T04:00Z"),
    (ZoneInfo("Australia/Lord_Howe"), "2030-04-06T15:00Z"),  # by half an hour
    (ZoneInfo("Australia/Lord_Howe"), "2030-10-05T15:30Z"),
]


def moment(text):
    return datetime.fromisoformat(text).timestamp()


@st.composite
def near_a_change(draw):
    zone, change = draw(st.sampled_from(CHANGES))
    return zone, moment(change) + draw(st.integers(-7200, 7200) | st.integers(-90000, 90000))


hours, minutes = st.integers(0, 3) | st.integers(0, 23), st.integers(0, 59)


@given(st.sampled_from(CHANGES), hours, minutes, st.integers(0, 7000))
def test_a_daily_line_fires_once_for_each_day_however_late_it_is_looked_at(
    change, hour, minute, late
):
    zone, now = change[0], moment(change[1]) - 3 * 86400
    line, days = f"{minute} {hour} * * *", []
    for _ in range(6):
        due = timing.next_cron(line, now, zone)
        local = datetime.fromtimestamp(due, zone)
        assert (local.hour, local.minute) == (hour, minute) or due == moment(change[1])
        days.append(local.date())
        now = due + late
    assert days == [days[0] + timedelta(n) for n in range(6)]


@given(near_a_change())
def test_a_line_of_every_quarter_hour_keeps_its_pace(at):
    zone, now = at
    assert timing.next_cron("*/15 * * * *", now, zone) == (now // 900 + 1) * 900


@given(near_a_change(), hours, minutes)
def test_a_time_of_day_lies_ahead_and_its_stored_form_means_the_same(at, hour, minute):
    zone, now = at
    when, due = timing.first(When("at", f"{hour}:{minute:02}"), now, zone)
    assert now < due <= now + 25 * 3600
    assert timing.first(When.typed(when.text), now, zone) == (when, due)


@given(near_a_change(), hours, minutes, st.integers(1, 1439))
def test_a_window_opens_at_the_first_minute_that_the_wall_clock_is_within_it(at, h, m, length):
    zone, now = at
    start = h * 60 + m
    window = "{}:{:02}-{}:{:02}".format(h, m, *divmod((start + length) % 1440, 60))

    def within(second):
        local = datetime.fromtimestamp(second, zone)
        return (local.hour * 60 + local.minute - start) % 1440 < length

    opens = timing.opening(window, now, zone)
    assert opens >= now
    assert within(opens)
    assert not any(map(within, range(int(now), int(opens), 60)))


@pytest.mark.parametrize(
    ("text", "now", "due"),
    [
        ("02:30", "2030-03-30T23:00Z", "2030-03-31T03:00+02:00"),
        ("30 2 * * *", "2030-03-30T23:00Z", "2030-03-31T03:00+02:00"),
        ("2030-10-27 02:30", "2030-10-26T12:00Z", "2030-10-27T02:30+02:00"),
        ("2030-10-27 02:30+01:00", "2030-10-26T12:00Z", "2030-10-27T02:30+01:00"),
        ("30 2 * * *", "2030-10-27T02:10+01:00", "2030-10-28T02:30+01:00"),
        ("+2h", "2030-10-27T01:30+02:00", "2030-10-27T02:30+01:00"),
        ("02:00-02:30", "2030-03-30T23:00Z", "2030-04-01T02:00+02:00"),
        ("@weekly", "2030-03-30T12:00Z", "2030-03-31T00:00+01:00"),
    ],
)
def test_skipped_and_repeated_hours(text, now, due):
    assert timing.first(When.typed(text), moment(now), PARIS)[1] == moment(due)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2020-01-01 10:00", "has passed"),
        ("9999-01-01 10:00", "ten years"),
        ("2030-02-30 10:00", "Bad time"),
        ("01/02/2031 10:00", "Bad time"),
        ("25:00", "Bad time"),
        ("6:00-06:00", "two different times"),
        ("61 * * * *", "bad minute"),
        ("* * * * * *", "five fields"),
        ("0 0 31 2 *", "bad day"),
    ],
)
def test_a_bad_time_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refused, match=cause):
        timing.first(When.typed(text), moment("2030-01-01T00:00Z"), PARIS)


@given(st.text("0123456789:-+*/,#LW @Zh²", max_size=20), st.sampled_from(["at", "window", "cron"]))
def test_any_text_is_a_time_to_come_or_is_refused(text, kind):
    now = moment("2030-01-01T00:00Z")
    try:
        outcome = timing.first(When(kind, text), now, PARIS)[1] >= now
    except Refused as refusal:
        outcome = refusal.code == "bad_when"
    assert outcome
