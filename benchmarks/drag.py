"""Slider to paint, against redrawing a frame that the browser already has. Run with `python -m benchmarks.drag`."""

from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from tests.browser.driver import Visit
from tests.browser.servers import launch, panel_serve

CASES = {
    "vowels, softmax, squared ℓ2": "m=20",
    "vowels, softmax, KL divergence": "m=20&penalty=divergence",
    "vowels, SVM, ℓ1": "m=20&family=linear_svm&penalty=l1",
    "moons, logistic, squared ℓ2, m = 200": "data=moons&m=200",
    "moons, SVM, ℓ2, m = 200": "data=moons&m=200&family=linear_svm&penalty=l2",
    "blobs, softmax, ℓ1, m = 200": "data=blobs&m=200&penalty=l1",
    "blobs, SVM, KL-norm, m = 200": "data=blobs&m=200&family=linear_svm&penalty=kl_norm",
}
_RELEASES = 5


def measure(browser: Browser, url: str, slider: str) -> tuple[float, float, float]:
    """Median milliseconds for a new frame and a cached one, and the longest wait after a quick drag's release."""
    visit = Visit(browser)
    app, page = visit.open(url), visit.page
    app.root.evaluate((Path(__file__).parent / "drag.js").read_text(encoding="utf-8"))
    last = int(app.slider(slider).get_attribute("max"))
    stops = list(range(last - 1, 0, -max(1, last // 60)))
    times = page.evaluate("([key, stops]) => bench.compare(key, stops)", [slider, stops])
    waits = []
    for attempt in range(_RELEASES):
        app.ready().click("New sample")  # so that nothing is cached, in the browser or in Python
        page.evaluate("bench.awaitRelease()")
        app.grab(slider)
        app.pull(slider, 5 if attempt % 2 else last - 5, steps=40)
        page.mouse.up()
        waits.append(page.evaluate("bench.settling"))
    visit.context.close()
    return median(times["fresh"]), median(times["cached"]), max(waits)


def main() -> None:
    print("| Case | Slider | New frame, ms | Cached frame, ms | Ratio | Settles in, ms |\n|---|---|--:|--:|--:|--:|")
    with panel_serve() as address, sync_playwright() as playwright:
        browser = launch(playwright)
        for case, query in CASES.items():
            for slider, symbol in (("strength", "λ"), ("m", "m")):
                fresh, cached, wait = measure(browser, f"{address}?strength=0.05&{query}", slider)
                print(f"| {case} | {symbol} | {fresh:.0f} | {cached:.0f} | {fresh / cached:.2f} | {wait:.0f} |", flush=True)


if __name__ == "__main__":
    main()
