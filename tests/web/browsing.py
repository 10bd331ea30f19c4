"""Real Chromium, and the steps that a user takes in the page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_FLAGS += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]  # Chromium would call its maker.

expect.set_options(timeout=30_000)


@contextmanager
def chromium(profile="", **options):
    """With a profile's folder, it keeps there whatever a user's browser would."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch_persistent_context(
            profile, executable_path=CHROMIUM, args=_FLAGS, locale="en-GB", **options
        )
        try:
            yield browser
        finally:
            browser.close()


def press(page, name):
    page.get_by_role("button", name=name).last.click()


def box(page):
    return page.get_by_role("textbox", name="Message")


def unlock(page, passphrase):
    page.get_by_label("Passphrase").fill(passphrase)
    page.keyboard.press("Enter")
    expect(box(page)).to_have_attribute("placeholder", "Write a message")
    expect(box(page)).to_be_focused()


def send(page, text):
    box(page).fill(text)
    box(page).press("Enter")


def say(page, text):
    """Returns the reply, once it is stored."""
    stored = page.locator("article.assistant:has(.actions button)")
    before = stored.count()
    send(page, text)
    expect(stored).to_have_count(before + 1)
    return stored.last
