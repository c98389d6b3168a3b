"""The time from a confirming key to the next screen painted, taken alike in any tool."""

from collections.abc import Callable

import numpy as np
from playwright.sync_api import Browser, Page

# The start lies in sessionStorage, so that it outlives a page load.
WATCH = """
const say = console.log; // which a page may silence
addEventListener("keydown", (event) => {
  if (event.key !== "%(key)s") return;
  sessionStorage.pressed = performance.timeOrigin + event.timeStamp;
  sessionStorage.left = %(screen)s;
}, true);
(function look() {
  requestAnimationFrame(look);
  const [pressed, screen] = [sessionStorage.pressed, %(screen)s];
  const images = [...document.querySelectorAll("%(images)s")];
  if (!pressed || !screen || screen === sessionStorage.left) return;
  if (!images.every((image) => image.naturalWidth && image.complete)) return;
  delete sessionStorage.pressed;
  // A task queued during a frame runs once that frame is painted.
  const report = () => say(`painted ${performance.timeOrigin + performance.now() - pressed}`);
  scheduler.postTask(report, { priority: "user-blocking" });
})();
"""
WARM_UP = 6
KEY_MS = 60


def watched_page(browser: Browser, key: str, screen: str, images: str) -> Page:
    """`screen` is a script that names the screen once it can be answered."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.add_init_script(WATCH % {"key": key, "screen": screen, "images": images})
    return page


def rate(
    page: Page, keys: Callable[[], str], confirm: str, screens: int
) -> tuple[list[float], int]:
    """Each delay in ms, and all the keystrokes."""
    delays, strokes = [], 0
    for number in range(-WARM_UP, screens):
        page.wait_for_timeout(3 * KEY_MS)
        page.keyboard.type(typed := keys(), delay=KEY_MS)
        with page.expect_console_message(lambda line: line.text.startswith("painted")) as painted:
            page.keyboard.press(confirm)
        if number >= 0:
            delays.append(float(painted.value.text.split()[1]))
            strokes += len(typed) + 1
    page.close()
    return delays, strokes


def summary(delays: list[float]) -> str:
    return "median {:.0f} ms, p95 {:.0f} ms".format(*np.percentile(delays, [50, 95]))
