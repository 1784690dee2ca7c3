"""How far the machine's clock can be believed, when believing it would delete something."""

from collections.abc import Collection, Mapping
from typing import Any

from studylens.ingest.tables import DAY

_A_NIGHT = 36 * 3600
_DAYS_OF_PROOF = 3


def checked_clock(last: Mapping[str, Any], now: int, days_in_log: Collection[int]) -> dict[str, Any]:
    """`trusted` is the latest time that has surely been reached, and `days` the last few on which anything happened.

    A night after the `last` trusted time is believed. After a longer step, runs or log rows must bear the clock out on
    three days, which one night with a wrong clock cannot do.
    """
    today, trusted = now // DAY, last.get("trusted") or now
    days = sorted(day for day in {*last.get("days", ()), *days_in_log, today} if day <= today)[-_DAYS_OF_PROOF:]
    is_borne_out = len(days) == _DAYS_OF_PROOF
    if 0 <= now - trusted <= _A_NIGHT or (is_borne_out and today - days[0] < _DAYS_OF_PROOF):
        trusted = now
    elif is_borne_out:
        trusted = max(trusted, days[0] * DAY)
    return {"trusted": trusted, "days": days}
