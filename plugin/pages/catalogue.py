"""Every page."""

from studylens.plugin.pages import learner, materials, overview, own, settings

PAGES = {module.PAGE.name: module.PAGE for module in (overview, materials, settings, learner, own)}
