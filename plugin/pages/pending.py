"""What one student has still to do: for messages, reminders, and the card on the course page."""

from studylens.plugin.pages import work
from studylens.plugin.pages.formula import Page, count, moment, say
from studylens.plugin.pages.frame import STATE, of_student

_SUMMARY = of_student("theirsummary", "summary")[0]
_NEXT = work.PENDING["upcoming"][0]

PAGE = Page("pending", {**work.PENDING, "absent": _SUMMARY["absent"], "lastseen": _SUMMARY["lastseen"]})
CARD = Page(
    "card",
    STATE.eq("running")
    & _SUMMARY
    & {
        "overdue": work.PENDING["overdue"] & say("card_overdue", count(work.PENDING["overdue"])),
        "next": _NEXT & say("card_next", title=_NEXT["title"], due=moment(_NEXT["due"])),
    },
)
