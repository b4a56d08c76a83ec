"""Takes the manual's picture of the console, on the demo's network. It needs Chromium."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

TARGET = Path(__file__).parent.parent / "docs" / "reference" / "console.png"
_DEMO = [sys.executable, "-m", "sayso", "--json", "demo"]


def main() -> None:
    demo = json.loads(subprocess.run([*_DEMO, "--keep"], check=True, capture_output=True).stdout)
    try:
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1360, "height": 940})
            page.goto(demo["console"])
            page.locator("tr", has_text="replicas").get_by_role("link").click()
            page.wait_for_selector("path.edge[d]", state="attached")
            page.mouse.move(0, 0)
            page.screenshot(path=TARGET, animations="disabled")
    finally:
        subprocess.run([*_DEMO, "--stop", demo["folder"]], check=True, capture_output=True)


if __name__ == "__main__":
    main()
