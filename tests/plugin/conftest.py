"""A browser, and a real Moodle: STUDYLENS_TEST_MOODLE names its folder, or several, separated as in PATH."""

import os
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from support.moodle_site import MoodleSite
from support.needy_term import needy_term
from support.panel_term import Term

_FOLDERS = [folder for folder in os.environ.get("STUDYLENS_TEST_MOODLE", "").split(os.pathsep) if folder]


# Not for the session: Playwright keeps an event loop running, which would get in other tests' way.
@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session", params=_FOLDERS or [None], ids=lambda folder: Path(folder or "none").name)
def moodle(request):
    """The site, with this work tree's plugin installed."""
    if request.param is None:
        pytest.skip("STUDYLENS_TEST_MOODLE names no disposable Moodle")
    site = MoodleSite(request.param)
    site.install_plugin()
    return site


@pytest.fixture
def log_in(moodle, browser):
    """`log_in(user)` gives a page whose addresses start at the site's root. Any notice on any page fails the test."""
    contexts, notices = [], []

    def log_in(user, **options):
        contexts.append(browser.new_context(base_url=moodle.url, **options))
        return moodle.log_in(contexts[-1], user, notices)

    yield log_in
    for context in contexts:
        context.close()
    assert not notices


@pytest.fixture
def new_term(moodle, tmp_path):
    return partial(Term, moodle, tmp_path / "workspace")


@pytest.fixture
def needy(moodle, tmp_path):
    return partial(needy_term, moodle, tmp_path / "workspace")
