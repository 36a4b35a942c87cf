"""Read and show times. Inside the autograder every time carries its offset."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

from labkit.commandline import Refusal


def known_zone(name: str) -> str:
    """The time zone's name as the tz database spells it."""
    zones = {zone.casefold(): zone for zone in available_timezones() if "/" in zone} | {
        "utc": "UTC"
    }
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
