"""The port, as a stranger, another web page and an app with a token find it."""

import socket
from contextlib import ExitStack
from datetime import date
from urllib.parse import urlsplit

import psutil
import pytest

from assistant.errors import BadInput
from assistant.service.session import Session
from assistant.settings import profile_folder
from assistant.web import guard
from assistant.web.routes import SECRET_HEADER
from assistant.web.server import Server
from assistant.web.window import MOST_TABS, Window
from tests.conftest import PASSPHRASE
from tests.web.conftest import client_of, entered, serving

TOLD = "My sister lives in Zanzibar."
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def keeper(model, encoders):
    with Session.found(profile_folder(), PASSPHRASE, "keeper", model) as session:
        session.remember(TOLD)
        yield session


@pytest.fixture(scope="module")
def server(keeper):
    with serving("default", None) as server:
        yield server


@pytest.fixture
def client(server, monkeypatch):
    """Its wrong guesses are over long before the next test's."""
    monkeypatch.setattr(guard, "_LONGEST_WAIT", 0)
    with client_of(server.url) as client:
        yield client


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def walk(client, server, headers):
    """The status of every route, by path."""
    statuses = {}
    for route in server.routes:
        method = "POST" if "POST" in route.methods else "GET"
        response = client.request(method, route.path, headers=headers, json={"query": "sister"})
        assert "Zanzibar" not in response.text
        assert response.headers["cache-control"] == "no-store"
        assert response.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
        assert not any(name.startswith(("access-control", "set-cookie")) for name in response.headers)
        statuses[route.path] = response.status_code
    return statuses


def test_no_route_gives_anything_to_a_stranger_another_host_or_another_origin(client, server, keeper):
    token, port = keeper.tokens.add("walker", writes=True), urlsplit(server.url).port
    assets = {route.path for route in server.routes if "GET" in route.methods}
    with entered(client) as (call, _):
        assert "Zanzibar" in call("/page/about", json={"who": "sister"}).text
        for headers in ({}, {SECRET_HEADER: "guess"}, {SECRET_HEADER: token}, bearing("guess")):
            unrefused = {path: status for path, status in walk(client, server, headers).items() if status != 401}
            assert unrefused == {**dict.fromkeys(assets, 200), "/door": 200, "/enter": 400}
        hosts = [f"elsewhere.invalid:{port}", f"localhost.elsewhere.invalid:{port}", "127.0.0.1:1"]
        origins = ["https://elsewhere.invalid", "null", f"http://127.0.0.1:{port + 1}"]
        for foreign in [*({"Host": host} for host in hosts), *({"Origin": origin} for origin in origins)]:
            assert set(walk(client, server, call.keywords["headers"] | bearing(token) | foreign).values()) == {403}
        assert client.post("/door", json={}).json() == {"has_vault": True}


def test_it_listens_on_loopback_alone_and_says_if_the_port_is_taken(server):
    port = urlsplit(server.url).port
    listening = [one.laddr for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN]
    assert [address.ip for address in listening if address.port == port] == ["127.0.0.1"]
    with pytest.raises(BadInput, match=f"Can't listen on port {port}"):
        Server(Window("default"), port)


def test_a_token_opens_its_four_routes_and_no_other(client, server, keeper):
    reader, writer = bearing(keeper.tokens.add("reader")), bearing(keeper.tokens.add("writer", writes=True))
    keeper.planner.schedule("choir", "today", rings=False)
    today, fact = str(date.today()), {"text": "I play the oboe."}

    def texts(route, **body):
        return [one["text"] for one in client.post(f"/api/{route}", headers=reader, json=body).json()["result"]]

    assert texts("recall", query="Where does my sister live?") == texts("search", query="Zanzibar", limit=1) == [TOLD]
    assert texts("agenda", start=today, end=today) == ["choir"]
    assert client.post("/api/remember", headers=reader, json=fact).status_code == 403
    assert client.post("/api/remember", headers=writer, json=fact).json()["result"]["text"].startswith(fact["text"])
    pages = [route.path for route in server.routes if route.path.startswith("/page/")]
    assert {client.post(path, headers=writer, json={}).status_code for path in pages} == {401}
    keeper.tokens.revoke("reader")
    assert client.post("/api/search", headers=reader, json={"query": "sister"}).status_code == 401


def test_guessing_is_slowed_but_not_an_app_that_was_right(keeper):
    known, query = bearing(keeper.tokens.add("known")), {"query": "sister"}
    with serving("default", None) as server, client_of(server.url) as client:
        guesses = [client.post("/enter", json={"passphrase": f"guess {n}"}).status_code for n in range(5)]
        assert (guesses, client.post("/enter", json={"passphrase": PASSPHRASE}).status_code) == ([401] * 5, 429)
        assert client.post("/api/search", headers=known, json=query).status_code == 200
        guesses = [client.post("/api/search", headers=bearing(n), json=query).status_code for n in range(6)]
        assert guesses == [401] * 5 + [429]
        assert client.post("/api/search", headers=known, json=query).status_code == 200


def test_each_page_proves_the_passphrase_though_the_vault_is_open(client):
    with entered(client):
        wrong = [{"passphrase": ""}, {"passphrase": "guess"}, {"passphrase": "five quite other words", "again": "x"}]
        assert [client.post("/enter", json=proof).status_code for proof in wrong] == [400, 401, 401]


def test_a_secret_ends_with_its_feed_and_the_oldest_page_makes_way(client):
    with ExitStack() as open_pages:
        (oldest, news), *others = (open_pages.enter_context(entered(client)) for _ in range(MOST_TABS + 1))
        assert list(news)[-1] == {"closed": ""}
        assert oldest("/page/touch", json={}).status_code == 401
        assert {call("/page/touch", json={}).status_code for call, _ in others} == {200}


def test_bad_requests_are_refused_and_neither_quoted_nor_logged(client, server, monkeypatch, capfd, caplog):
    assert client.post("/enter", data={"passphrase": PASSPHRASE}).status_code == 415
    assert client.post("/enter", json={"passphrase": "x" * 100_000}).status_code == 413
    assert client.post("/enter", content=iter([b" " * 40_000] * 2), headers=JSON).status_code == 413
    for body in (b"Zanzibar", b"[" * 50_000, b'{"passphrase": ["Zanzibar"]}', b'{"passphrase": "\xff"}'):
        response = client.post("/enter", content=body, headers=JSON)
        assert (response.status_code, "Zanzibar" in response.text) == (400, False)
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as raw:
        raw.sendall(b"Zanzibar\r\n\r\n")
        assert raw.recv(12) == b"HTTP/1.1 400"
    with entered(client) as (call, _):
        monkeypatch.setattr("assistant.web.readings.read_chat", lambda *_: {}["Zanzibar"])
        response = call("/page/chat", json={"key": "any"})
    assert (response.status_code, "KeyError" in response.text, "Zanzibar" in response.text) == (500, True, False)
    assert "Zanzibar" not in caplog.text + "".join(capfd.readouterr())


def test_only_a_listed_model_can_be_chosen(client, keeper, smallest):
    with entered(client) as (call, _):
        assert call("/page/use_model", json={"name": __file__}).status_code == 400
        assert call("/page/use_model", json={"name": smallest}).status_code == 200
        assert call("/page/setting", json={}).json()["ready"]
    assert keeper.settings.current().model == smallest


def test_an_incognito_chat_that_was_left_can_not_come_back_stored(client, keeper):
    with entered(client) as (call, _):
        key = call("/page/go", json={"incognito": True}).json()["key"]
        call("/page/typed", json={"key": key, "text": "unsent and private"})
        call("/page/go", json={})
        assert call("/page/send", json={"key": key, "action": "send", "text": "private"}).status_code == 400
    assert keeper.chats.summary(key) is None
