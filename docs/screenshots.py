"""Retake the README's picture. Run with `make screenshots`."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driver import Visit
from tests.browser.servers import launch, panel_serve

with panel_serve() as address, sync_playwright() as playwright:
    visit = Visit(launch(playwright), device_scale_factor=1.5)
    visit.open(f"{address}?strength=0.025&m=20&test_points=true")
    visit.page.wait_for_timeout(500)
    visit.page.screenshot(path=Path(__file__).parent / "adapt.png")
