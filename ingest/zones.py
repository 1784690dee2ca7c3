"""Time zones by name, as people type them."""

from functools import cache
from zoneinfo import available_timezones


def find_zone(name: str) -> str | None:
    """The zone's proper name, whatever the letter case."""
    return _zones().get(name.strip().replace(" ", "_").casefold())


def known_zone(name: str) -> str:
    if zone := find_zone(name):
        return zone
    raise ValueError(f"{name!r} is not a time zone such as Europe/Madrid")


@cache
def _zones() -> dict[str, str]:
    return {zone.casefold(): zone for zone in available_timezones()}
