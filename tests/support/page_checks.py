"""What every page must pass in a browser."""

import csv
import io
import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=15_000)  # a busy machine can take longer than the usual 5 s to load a Moodle page

PHONE = {"width": 360, "height": 740}


def assert_accessible(page, within=".local-studylens"):
    """No finding by axe, and no sideways scrolling. `within` keeps the theme's own faults out of it."""
    page.evaluate("document.querySelectorAll('.local-studylens details').forEach(details => details.open = true)")
    results = Axe().run(page, context=within)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate(
        "selector => [document.documentElement, document.querySelector(selector)]"
        ".every(box => box.scrollWidth <= box.clientWidth + 1)",
        within,
    )


def listed_names(page):
    return page.locator(".sl-roster tbody th a").all_inner_texts()


def downloaded_rows(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    return list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text(encoding="utf-8-sig"))))


def assert_fit_for_use(page, name):
    """On a phone and at a desk. With STUDYLENS_TEST_SCREENSHOTS naming a folder, pictures of both go there."""
    # Moodle would lay an open drawer over a narrow page.
    page.evaluate("document.querySelectorAll('.drawer.show [data-action=closedrawer]').forEach(each => each.click())")
    for width in (375, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function("document.getAnimations().every(each => each.playState !== 'running')")
        if folder := os.environ.get("STUDYLENS_TEST_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)
        folded = page.evaluate_handle("[...document.querySelectorAll('details:not([open])')]")
        assert_accessible(page)
        folded.evaluate("each => each.forEach(details => details.open = false)")
