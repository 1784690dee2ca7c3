"""Every page."""

from studylens.plugin.pages import learner, materials, overview, own

PAGES = {module.PAGE.name: module.PAGE for module in (overview, materials, learner, own)}
