import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Visit
from tests.browser.servers import chromium_path, launch, panel_serve


@pytest.fixture(scope="package")
def browser():
    if not chromium_path():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH. Install it, or set CHROMIUM.")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def address(browser):
    with panel_serve() as url:
        yield url


@pytest.fixture
def visit(browser):
    """Makes visitors, and fails the test if any met a console error or asked for anything outside."""
    visits = []

    def make(**options):
        visits.append(Visit(browser, **options))
        return visits[-1]

    yield make
    problems = [problem for each in visits for problem in each.problems]
    for each in visits:
        each.context.close()
    assert problems == []
