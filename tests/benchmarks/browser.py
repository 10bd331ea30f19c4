"""The page against the terminal app, with the starter model: `python -m tests.benchmarks.browser`.

Each runs as its own process. In the page a time runs from the key or click to the frame that shows its effect.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import cycle, islice
from statistics import median
from time import sleep

import psutil

from assistant.inference.model_store.catalogue import STARTER
from assistant.settings import models_folder, profile_folder, save_settings
from assistant.vault.vault import Vault
from tests.benchmarks import tui_speed
from tests.benchmarks.cold_start import FIRESIDE
from tests.benchmarks.tui_speed import PASSPHRASE, report
from tests.web.browsing import chromium, press, unlock

SUBJECTS = ("a lighthouse", "the sea", "a fox", "two trains", "an island")
MOST_BEHIND, MOST_TO_OPEN = 0.1, 0.5  # Seconds.
STOPWATCH = """([event, selector, words]) => {
  window.timed = new Promise((resolve) => addEventListener(event, ({ timeStamp }) => {
    const observer = new MutationObserver(() => {
      if (![...document.querySelectorAll(selector)].at(-1)?.textContent.includes(words)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - timeStamp) / 1000)));
    });
    observer.observe(document.body, { childList: true, subtree: true });
  }, { once: true, capture: true }));
}"""


@contextmanager
def opened(profile):
    command = [sys.executable, *FIRESIDE, "serve", "--port=0", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with chromium() as browser:
                (page := browser.new_page()).goto(server.stdout.readline().strip())
                unlock(page, PASSPHRASE)
                page.locator(".status", has_text=STARTER, has_not_text="loading").wait_for(timeout=120_000)
                yield page
        finally:
            server.terminate()


def seconds(page, act, event, selector, words=""):
    page.evaluate(STOPWATCH, [event, selector, words])
    act()
    return page.evaluate("window.timed")


def in_the_page(profile, prompts):
    times = []
    with opened(profile) as page:
        for prompt in prompts:
            sleep(2)
            page.keyboard.insert_text(prompt)
            sleep(1.5)
            times.append(seconds(page, lambda: page.keyboard.press("Enter"), "keydown", ".assistant .prose > *"))
            page.keyboard.press("Escape")
            page.get_by_role("button", name="Send").wait_for()
            press(page, "New chat")
    return times


def in_the_terminal(profile, prompts):
    times = []
    with tui_speed.opened(profile) as terminal:
        terminal.sees("context")
        for prompt in prompts:
            sleep(2)
            tui_speed.seconds(terminal, prompt, prompt.split()[-1].rstrip("."))
            sleep(1.5)
            times.append(tui_speed.seconds(terminal, "\r", "writing"))
            terminal.type(tui_speed.ESCAPE)
            terminal.sees("stopped")
            tui_speed.seconds(terminal, tui_speed.NEW, "on your mind")
    return times


def first_token(rounds):
    """They take turns, each time on a new vault."""
    prompts = [f"Write a long story about {subject}." for subject in SUBJECTS]
    times = {in_the_terminal: [], in_the_page: []}
    for number, measure in enumerate(islice(cycle(times), 2 * rounds)):
        Vault.create(profile_folder(profile := f"empty-{number}"), PASSPHRASE).close()
        times[measure] += measure(profile, prompts)
    for measure, taken in times.items():
        report(f"first token {measure.__name__.replace('_', ' ')}", taken)
    behind = median(times[in_the_page]) - median(times[in_the_terminal])
    print(f"the page is {behind * 1000:+.0f} ms behind", flush=True)
    return behind <= MOST_BEHIND


def long_chat(runs, chats, messages):
    tui_speed.fill(chats, messages)
    times = []
    with opened("full") as page:
        chat = page.locator("[data-key=long]")
        for _ in range(runs):
            sleep(2)
            times.append(seconds(page, chat.click, "click", "article", f"end{messages}"))
            press(page, "New chat")
            page.locator(".welcome").wait_for()
    report(f"opening a chat of {messages:,} messages, among {chats:,} chats", times)
    return median(times) <= MOST_TO_OPEN


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chats", type=int, default=5000)
    parser.add_argument("--messages", type=int, default=2000)
    parser.add_argument("--only", nargs="*", choices=["token", "chat"], default=["token", "chat"])
    options = parser.parse_args()
    print(f"before it starts, the CPU is {psutil.cpu_percent(2):.0f}% busy", flush=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(FIRESIDE_MODELS=str(models_folder()), FIRESIDE_HOME=home)
        os.environ.pop("FIRESIDE_PASSPHRASE_FILE", None)
        save_settings(model=STARTER, max_reply_tokens=200, temperature=0)
        held = [first_token(options.rounds)] if "token" in options.only else []
        held += [long_chat(3 * options.rounds, options.chats, options.messages)] if "chat" in options.only else []
    print(f"load average over five minutes: {psutil.getloadavg()[1]:.1f}, on {psutil.cpu_count()} cores")
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
