"""The page in real Chromium, on a real vault. A scripted model writes the replies."""

import re
from threading import Event
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from assistant import NewMessage
from assistant.errors import StorageError
from assistant.service import profiles
from assistant.service.session import Session
from assistant.settings import profile_folder
from tests.conftest import PASSPHRASE
from tests.web.browsing import box, chromium, press, say, send, unlock
from tests.web.conftest import needs_chromium, serving

pytestmark = needs_chromium

HOSTILE = (
    '<img src="http://elsewhere.invalid/a.png" onerror="alert(1)"> ![b](http://elsewhere.invalid/b.png) <b>c</b> '
    "[d](http://elsewhere.invalid/d)"
)
SMUGGLED = """() => new Promise((resolve) => {
    addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
    new Image().src = "http://elsewhere.invalid/smuggled.png";
    setTimeout(resolve, 30000);
})"""
KEPT = """async () => [localStorage.length, sessionStorage.length, document.cookie, history.state,
    await indexedDB.databases(), await caches.keys(), await navigator.serviceWorker.getRegistrations()]"""
UNNAMED = """() => [...document.querySelectorAll("button, input, textarea, select")]
    .filter((one) => !(one.ariaLabel || one.textContent.trim() || one.labels.length)).map((one) => one.outerHTML)"""


@pytest.fixture(scope="module")
def server(model, encoders, home):
    """Once it has closed, nothing that was said in any test may be in Fireside's folder or in the browser's."""
    profiles.create(profile_folder(), PASSPHRASE, lambda _: None)
    with serving("default", model) as server:
        yield server
    secrets = [word.encode(coding) for word in ("Zanzibar", "quokka", PASSPHRASE) for coding in ("utf-8", "utf-16-le")]
    files = [file for file in home.rglob("*") if file.is_file()]
    assert any(file.name == "History" for file in files)
    assert [file for file in files if any(secret in file.read_bytes() for secret in secrets)] == []


@pytest.fixture(scope="module")
def browser(server, home):
    """No test may have had it ask another host for anything, or put words in an address."""
    requests, errors = [], []
    with chromium(home / "browser") as browser:
        browser.on("request", lambda request: requests.append(request.url))
        browser.on("weberror", lambda error: errors.append(error.error))
        yield browser
    assert errors == []
    unusual = {url for url in requests if not re.fullmatch(r"http://127\.0\.0\.1:\d+/[a-z_./]*", url)}
    assert unusual <= {"http://elsewhere.invalid/smuggled.png"}  # It is listed though the policy stops it.


@pytest.fixture(scope="module")
def shared_page(server, browser):
    return opened(browser, server)


@pytest.fixture
def page(shared_page):
    shared_page.keyboard.press("Control+Shift+O")
    expect(shared_page.locator(".welcome")).to_be_visible()
    return shared_page


@pytest.fixture
def session(server, shared_page):
    """Another client, whose changes the page must hear of."""
    with Session.connect(profile_folder(), PASSPHRASE) as session:
        yield session


def opened(browser, server):
    page = browser.new_page()
    page.goto(server.url)
    unlock(page, PASSPHRASE)
    return page


def sees(page, words):
    expect(page.get_by_role("main")).to_contain_text(words)


def fill_in(page, *values):
    for field, value in zip(page.locator("dialog :is(input, textarea)").all(), values, strict=False):
        field.fill(value)
    page.locator("dialog .primary").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_what_is_told_is_learned_recalled_found_edited_and_forgotten(page, session):
    say(page, "My sister lives in Zanzibar.")
    expect(page.locator(".note", has_text="remembered")).to_contain_text("Zanzibar")
    press(page, "New chat")
    sees(page, "on your mind")
    say(page, "Where does my sister live?")
    expect(page.locator(".note", has_text="recalled from")).to_contain_text("Zanzibar")

    press(page, "Search")
    page.keyboard.type("Zanzib")
    page.locator(".hits button", has_text="You ·").click()
    expect(page.locator("article:focus")).to_contain_text("My sister lives in Zanzibar.")

    press(page, "About me")
    page.get_by_role("group", name="People").get_by_role("button", name="sister").click()
    press(page, "Edit: My sister lives")
    fill_in(page, "My sister lives in Zanzibar, by the sea.")
    press(page, "Forget…: My sister lives in Zanzibar, by the sea.")
    summary = page.get_by_role("dialog").get_by_role("status").first
    whole, message = summary.inner_text(), page.get_by_role("checkbox", name=re.compile("^You.*Zanzibar"))
    message.click()
    expect(summary).not_to_have_text(whole)
    message.click()
    expect(summary).to_have_text(whole)
    assert any("by the sea" in fact.text for fact in session.facts())
    press(page, "Erase")
    sees(page, "Erased")
    assert not [one for one in (*session.facts(history=True), *session.search("Zanzibar")) if "Zanzibar" in one.text]
    page.keyboard.press("Escape")
    expect(box(page)).to_be_focused()
    expect(page.locator("body")).not_to_contain_text("Zanzibar")


def test_a_reply_streams_as_markdown_stops_and_is_written_again(page, model, session, monkeypatch):
    model.replies[:] = ["Here is **a tale**.\n\n- It begins well.\n- It goes on. " + "And on it goes. " * 200, "Anew."]
    pause = Event()
    monkeypatch.setattr(model, "before_each_piece", lambda: pause.wait(0.02))
    send(page, "Write a long story.")
    expect(page.locator("article.assistant strong")).to_have_text("a tale")
    expect(page.locator("article.assistant li").first).to_contain_text("It begins well.")
    page.keyboard.press("Escape")
    expect(page.locator("article.assistant .remark")).to_have_text("stopped")
    expect(page.locator("[aria-live]")).to_contain_text("Here is a tale.")
    reply = session.messages(session.chats.last())[-1]
    assert reply.stopped and reply.text.count("And on") < 200
    press(page, "Write again")
    sees(page, "2/2")
    press(page, "Older version")
    sees(page, "a tale")
    press(page, "Edit")
    send(page, "Write a short story.")
    expect(page.locator("article.user")).to_contain_text(["2/2"])


def test_text_stays_text_and_nothing_can_be_loaded_or_kept(page, session):
    session.add_messages([NewMessage("hostile", HOSTILE), NewMessage("hostile", HOSTILE, "assistant")])
    session.chats.rename("hostile", "<i>quokka</i>")
    outgoing, steps = [], page.evaluate("history.length")
    # Only for this test, as it turns off the cache that the others must be free to fill.
    with page.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), lambda route: outgoing.append(route.abort())):
        press(page, "<i>quokka</i>")
        expect(page.locator("article.user .verbatim").last).to_have_text(HOSTILE)
        expect(page.locator("article.assistant")).to_contain_text('onerror="alert(1)">')
        page.get_by_role("link").last.hover()
        assert page.locator("main :is(img, b, i, [href])").count() == 0
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>'")
        assert page.evaluate(SMUGGLED) == "img-src"
    assert outgoing == []
    assert page.evaluate(KEPT) == [0, 0, "", None, [], [], []]
    assert (page.title(), page.evaluate("history.length")) == ("Fireside", steps)


def test_a_message_that_is_refused_comes_back(page, monkeypatch):
    monkeypatch.setattr("assistant.chat.turns.Turns.begin", Mock(side_effect=StorageError("The disk is full.")))
    send(page, "Keep these words.")
    sees(page, "The disk is full. Your message is back in the box below.")
    expect(box(page)).to_have_value("Keep these words.")
    box(page).fill("")


def test_a_command_that_a_reply_names_is_never_sent_as_a_message(page, session):
    send(page, "/import my quokka")
    sees(page, "no such command")
    expect(box(page)).to_have_value("/import my quokka")
    send(page, "/incognito")
    sees(page, "Nothing here is stored")
    send(page, "/help")
    expect(page.get_by_role("dialog")).to_contain_text("Ctrl+Shift+L")
    page.keyboard.press("Escape")
    assert [chat for chat in session.chats.listing() if session.chats.draft(chat.id).startswith("/")] == []
    assert not [hit for hit in session.chats.find("import incognito help") if hit.text.startswith("/")]


def test_a_long_chat_opens_at_its_end_and_goes_back(page, session):
    session.add_messages(NewMessage("long", f"Line {n}.", "assistant") for n in range(70))
    session.chats.rename("long", "The long one")
    press(page, "The long one")
    expect(page.get_by_text("Line 69.")).to_be_in_viewport()
    assert page.locator("article").count() < 70
    page.keyboard.press("PageUp")
    expect(page.get_by_text("Line 69.")).not_to_be_in_viewport()
    press(page, "Show earlier messages")
    expect(page.locator("article")).to_have_count(70)


def test_projects_drafts_and_incognito(page, session):
    box(page).fill("A draft about a quokka")
    press(page, "New project")
    fill_in(page, "Garden")
    sees(page, "recalled only in this project")
    say(page, "Hello there.")
    press(page, "Options")
    fill_in(page, "Roses")
    assert [chat.project for chat in session.chats.listing() if chat.title == "Roses"] == ["Garden"]
    page.get_by_label("Project", exact=True).select_option("")
    press(page, "Draft")
    expect(box(page)).to_have_value("A draft about a quokka")
    box(page).fill("")
    press(page, "Incognito chat")
    sees(page, "Nothing here is stored")
    say(page, "Hello, wombat.")
    press(page, "New chat")
    press(page, "Leave")
    sees(page, "on your mind")
    expect(page.locator("[aria-live]")).to_be_empty()
    assert session.chats.find("wombat") == []


def test_the_agenda_lists_and_a_reminder(page, session, notified):
    press(page, "Agenda and lists")
    press(page, "Add a plan")
    fill_in(page, "Dentist", "tomorrow at 3pm")
    expect(page.locator(".row", has_text="Dentist")).to_contain_text("15:00")
    press(page, "Add to a list")
    fill_in(page, "lemons", "shopping")
    press(page, "Done: lemons")
    sees(page, "There are no lists yet")
    press(page, "Undo")
    expect(page.locator(".row", has_text="lemons")).to_be_visible()
    session.planner.schedule("call the vet", "in 1 second", rings=True)
    page.locator(".banners").get_by_role("button", name="Done: call the vet").click()
    expect(page.locator(".banners")).to_be_empty()
    assert (session.planner.due(), notified) == ([], ["A reminder is due"])


def test_a_document_is_added_cited_and_forgotten(page, session):
    lease = {"name": "lease.md", "mimeType": "text/plain", "buffer": b"The deposit for the quokka pen is 900 pounds."}
    press(page, "Documents")
    with page.expect_file_chooser() as chooser:
        press(page, "Add documents")
    chooser.value.set_files([lease, lease, lease | {"buffer": b"Another text."}, lease | {"name": "song.mp3"}])
    sees(page, "song.mp3: Its type is not one that Fireside reads.")
    assert [document.name for document in session.files.documents()] == ["lease.md"] * 2
    page.keyboard.press("Escape")
    say(page, "How much is the deposit for the pen?")
    expect(page.locator(".note", has_text="lease.md").first).to_contain_text("900 pounds")
    press(page, "Documents")
    press(page, "Forget…: lease.md")
    press(page, "Erase")
    expect(page.locator(".row")).to_have_count(1)


def test_every_view_fits_a_narrow_window_is_named_and_takes_the_keyboard(page):
    page.set_viewport_size({"width": 320, "height": 600})
    for view in ("Search", "About me", "Agenda and lists", "Documents", "Model", "New chat"):
        page.get_by_role("button", name="Menu", exact=True).press("Enter")
        page.get_by_role("navigation").get_by_role("button", name=view).first.press("Enter")
        expect(page.locator("main :focus")).to_be_visible()
        assert page.evaluate("[...document.querySelectorAll('html, .scroll')].every((e) => e.scrollWidth <= 320)")
        assert page.evaluate(UNNAMED) == []
    page.set_viewport_size({"width": 1280, "height": 720})
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("nav :focus")).to_have_text("New chat")
    for scheme, colour in (("dark", "rgb(28, 24, 22)"), ("light", "rgb(251, 246, 236)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html")).to_have_css("background-color", colour)


def test_a_first_run_makes_a_vault_offers_models_and_can_recover(browser, monkeypatch, tmp_path):
    monkeypatch.setenv("FIRESIDE_MODELS", str(tmp_path))
    new = "five other unrelated words here"
    with serving("fresh", None) as server, browser.new_page() as page:
        page.goto(server.url)
        for label in ("Passphrase", "Once more"):
            page.get_by_label(label).fill(PASSPHRASE)
        press(page, "Create my vault")
        key = page.locator(".key").inner_text()
        press(page, "I have written it down")
        expect(page.get_by_role("button", name=re.compile("Download .*: smollm2-360m"))).to_be_visible()
        press(page, "Lock")
        press(page, "I forgot it")
        for label, value in (("Recovery key", key), ("New passphrase", new), ("Once more", new)):
            page.get_by_label(label).fill(value)
        press(page, "Recover")
        sees(page, "Choose a model")
        Session.connect(profile_folder("fresh"), new).close()


def test_a_page_takes_over_and_locks_when_idle_or_told_and_keeps_its_draft(browser, model, monkeypatch, tmp_path):
    monkeypatch.setenv("FIRESIDE_MODELS", str(tmp_path))  # A guest can't bring its model, so a real one would load.
    folder = profile_folder("locking")
    with serving("locking", model) as server:
        with Session.found(folder, PASSPHRASE, "window", model):
            page = opened(browser, server)
            with page.expect_response("**/typed"):
                box(page).fill("Unsent, about Zanzibar")
        expect(page.get_by_role("button", name="Draft")).to_be_visible()
        expect(box(page)).to_have_value("Unsent, about Zanzibar")
        with page.expect_response("**/typed"):
            box(page).fill("Unsent, about a quokka")
        assert profiles.lock(folder)
        sees(page, "This page is locked.")
        unlock(page, PASSPHRASE)
        press(page, "Draft")
        expect(box(page)).to_have_value("Unsent, about a quokka")
        server.window.session()._host.lock_timer._minutes = lambda: 0.001  # The setting is every vault's.
        sees(page, "This page is locked.")
        assert "quokka" not in page.content()
        assert not profiles.lock(folder)
        unlock(page, PASSPHRASE)
    sees(page, "Fireside has stopped.")
