"""Every page."""

from studylens.plugin.pages import learner, materials, overview, own, preferences, settings

PAGES = {module.PAGE.name: module.PAGE for module in (overview, preferences, materials, settings, learner, own)}
