"""Remake docs/images/report.png from the synthetic demo corpus. Needs Playwright and Chromium."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import utterkin
from utterkin.cli.demo import CORPUS

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "report.png"
WIDTH = 1280


def main() -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder) / "report.html"
        utterkin.evaluate(CORPUS / "styles.csv", label="style", folds=3).write_report(report)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(report.as_uri())
        bottom = page.locator("#confusion").evaluate("each => each.getBoundingClientRect().bottom")
        top_of_page = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + 14}
        page.screenshot(path=PICTURE, full_page=True, clip=top_of_page)


if __name__ == "__main__":
    main()
