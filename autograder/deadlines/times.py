"""Read and show times. Inside the autograder every time carries its offset."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo, available_timezones

from labkit.commandline import Refusal

CLOCK = re.compile(
    r"(?<![\d.:/-])(?P<hour>\d{1,2})(?:[:h]| h |(?=\d\d\s*(?:[ap]\.?\s?m\b|$))|\.(?=\d\d\s*$))"
    r"(?P<minute>\d\d)(?::\d\d)?\s*(?P<half>[ap]\.?\s?m\b)?",
    re.IGNORECASE,
)
_STAMP = re.compile(
    r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?([-+A-Z][-+\w:/]*)?(?<![AP]M)"
)
_WORD = re.compile(r"[^\W\d_]+")
_LANGUAGES = "en de fr es it pt nl ca sv da nb fi pl cs tr ru"


def known_zone(name: str) -> str:
    """The time zone's name as the tz database spells it."""
    zones = {zone.casefold(): zone for zone in [*_zones(), "UTC"]}
    if name.casefold() not in zones:
        raise Refusal(
            f"{name!r} is not a time zone. Name a region and a city, such as Europe/London or "
            "America/New_York, so that summer time is followed."
        )
    return zones[name.casefold()]


def read_time(text: str, zone: str | None) -> datetime:
    """A time as an instructor types it. A date alone means the end of that day."""
    text = text.strip()
    try:
        if len(text) <= len("2027-01-31"):
            moment = datetime.combine(date.fromisoformat(text), time(23, 59, 59))
        else:
            moment = datetime.fromisoformat(text)
    except ValueError:
        raise Refusal(
            f'Cannot read the time {text!r}. Write it year first, as in "2027-01-31 17:00".'
        ) from None
    if moment.tzinfo:
        return moment
    if not zone:
        raise Refusal(
            f"In which time zone is {text}? Say so once for the course, "
            "as in `autograder due --timezone Europe/London`."
        )
    moment = moment.replace(tzinfo=ZoneInfo(zone))
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise Refusal(
            f"The clocks change in {zone} at {text}, which comes twice or not at all. "
            f"Add the offset that you mean, as in {moment.isoformat(' ', 'minutes')}."
        )
    return moment


def show_time(moment: datetime, zone: str | None) -> str:
    return f"{moment.astimezone(ZoneInfo(zone or 'UTC')):%a %Y-%m-%d %H:%M} ({zone or 'UTC'})"


def show_span(span: timedelta) -> str:
    """Such as "1 day 3 hours", rounded up to the minute."""
    hours, minutes = divmod(-(-span // timedelta(minutes=1)), 60)
    parts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
    return " ".join(f"{count} {unit}{'s' * (count != 1)}" for count, unit in parts if count)


def is_stamp(text: str) -> bool:
    return bool(_STAMP.fullmatch(text))


def read_stamp(text: str, zone: str | None = None) -> datetime | None:
    """A time as nbgrader's exchange writes it, in UTC. None unless it has exactly one meaning.

    It ends with an offset, a zone's name or an abbreviation. One such as CST has several meanings,
    and is read only if the course's `zone` uses it.
    """
    found = _STAMP.fullmatch(text)
    if not found:
        return None
    ending = found[2] or "UTC"  # nbgrader's own default
    with suppress(ValueError, OverflowError):
        if ending[0] in "+-" or ending == "Z":
            return datetime.fromisoformat(found[1] + ending).astimezone(UTC)
        moment = datetime.fromisoformat(found[1])
        if "/" in ending and ending in _zones():
            return moment.replace(tzinfo=ZoneInfo(ending)).astimezone(UTC)
        meanings = _abbreviations(moment.year, zone or "UTC").get(ending)
        meanings = meanings or _abbreviations(moment.year, *_zones()).get(ending, set())
        if len(meanings) == 1:
            return (moment - min(meanings)).replace(tzinfo=UTC)
    return None


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone)


@cache
def _abbreviations(year: int, *zones: str) -> dict[str | None, set[timedelta]]:
    """The offsets that each abbreviation stands for in these zones, in winter or in summer."""
    found = defaultdict(set)
    for zone, month in product(zones, (1, 7)):
        moment = datetime(year, month, 15, tzinfo=ZoneInfo(zone))
        found[moment.tzname()].add(moment.utcoffset() or timedelta())
    return dict(found)


@cache
def _months() -> dict[str, set[int]]:
    from babel import Locale

    found = defaultdict(set)
    for language, width in product(_LANGUAGES.split(), ("wide", "abbreviated")):
        for names in Locale(language).months.values():
            for number, name in names[width].items():
                found[_WORD.findall(name.casefold())[-1]].add(number)
    return dict(found)


def read_in_words(text: str) -> datetime | None:
    """Read "Monday, 4 January 2027, 3:15 PM", "Jan 4, 2027 315 PM" or a translation.

    The time has no zone. A month in digits is ambiguous, unless the year comes first.
    """
    clock = CLOCK.search(text)
    if not clock:
        return None
    day = text[: clock.start()].casefold()
    numbers = [int(number) for number in re.findall(r"\d+", day)]
    named = [_months()[word] for word in _WORD.findall(day) if word in _months()]
    if len(numbers) == 2 and named and len(named[-1]) == 1:  # a weekday may look like a month
        numbers = [max(numbers), *named[-1], min(numbers)]
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * clock["half"].casefold().startswith("p")
    rest = text[clock.end() :].casefold().strip(" .")
    if len(numbers) == 3 and numbers[0] >= 2000 and rest in ("", "uhr", "h", "uur"):
        # A language may put its word for "afternoon" between the date and the hour.
        if not clock["half"] and hour <= 12 and re.search(r"[^\x00-\u052f]", day):
            return None
        with suppress(ValueError):
            year, month, date_of_month = numbers
            return datetime(year, month, date_of_month, hour, int(clock["minute"]))
    return None


def read_as_given(text: str, zone: str | None) -> datetime | None:
    """A time from a table. If it names no zone it gets none, so the course's applies."""
    found = _STAMP.fullmatch(text)
    if not found:
        return read_in_words(text)
    time = read_stamp(text, zone)
    return time.replace(tzinfo=None) if time and not found[2] else time


def in_zone(moment: datetime, zone: str | None) -> datetime:
    """In the hour that comes twice in autumn, a time with no offset takes the earlier reading."""
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone or "UTC")).astimezone(UTC)
