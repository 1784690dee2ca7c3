"""Every page, and the parts from which the pages that span courses are put together."""

from studylens.plugin.pages import (
    activities,
    learner,
    materials,
    mentee,
    overview,
    own,
    pending,
    personal,
    preferences,
    programme,
    reminders,
    settings,
    week,
)

_MODULES = (overview, activities, preferences, materials, reminders, settings, learner, own)
_PARTS = (week.OF_COURSE, week.PAGE, mentee.PAGE, programme.PAGE, pending.PAGE, pending.CARD, personal.PAGE)
PAGES = {page.name: page for page in (*(module.PAGE for module in _MODULES), *_PARTS)}
