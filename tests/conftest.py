import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from toy_corpus import write_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UTTERKIN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora; tests that use it are skipped without one."""
    if not os.environ.get("UTTERKIN_CORPORA"):
        pytest.skip("UTTERKIN_CORPORA is not set")
    return Path(os.environ["UTTERKIN_CORPORA"]).resolve()


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """Rows for 6 speakers, with 3 vowels of each of 3 classes. Copy a row to change it."""
    return write_corpus(tmp_path_factory.mktemp("toy"), range(6), takes=3)


@pytest.fixture(scope="session")
def unheard(tmp_path_factory):
    """The same for 2 other speakers."""
    return write_corpus(tmp_path_factory.mktemp("unheard"), (6, 7), takes=3)


@pytest.fixture(scope="module")
def browser():
    """Playwright's handle on the Chromium on PATH, headless and with a fake microphone.

    It lasts one module, since Playwright holds the thread's event loop while it runs.
    """
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
    ]
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield launched
        launched.close()
