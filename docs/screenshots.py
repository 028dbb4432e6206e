"""Retake the README's pictures. Run with `make screenshots`."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driver import Visit
from tests.browser.servers import launch, panel_serve

PICTURES = {
    "adapt": "strength=0.025&m=20&test_points=true",
    "bounds": "page=bounds&data=gaussians&strength=0.02&m=100",
}

with panel_serve() as address, sync_playwright() as playwright:
    visit = Visit(launch(playwright), device_scale_factor=1.5)
    for name, query in PICTURES.items():
        visit.open(f"{address}?{query}")
        visit.page.wait_for_timeout(500)
        visit.page.screenshot(path=Path(__file__).parent / f"{name}.png")
