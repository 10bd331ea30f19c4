import pytest

from assistant.errors import ModelError
from assistant.records import NewMessage
from assistant.settings import profile_folder
from tests.vault.helpers import AT, rows

PORTO = "My sister lives in Porto."


def texts(fireside):
    """Each chat's messages, the latest chat first."""
    chats = fireside("chats", "list", "--json").json
    return [[message["text"] for message in fireside("chats", "show", c["id"], "--json").json] for c in chats]


def test_only_the_reply_goes_to_standard_output_and_the_message_is_learned(fireside, model, opened):
    model.replies = ["A fine city."]
    result = fireside("ask", *PORTO.split())
    assert (result.code, result.out, result.err) == (0, "A fine city.\n", f"Remembered: {PORTO}\n")
    with opened() as session:
        embedded, total = session._core.recall.progress()
    assert embedded == total == 3


def test_json_gives_the_reply_and_the_memories_behind_it(fireside):
    told = fireside("ask", PORTO, "--json").json
    said = fireside("chats", "show", told["conversation"], "--json").json[0]
    asked = fireside("ask", "Where does my sister live?", "--json").json
    assert "Porto" in asked["text"]
    assert asked["conversation"] != told["conversation"]
    assert asked["memories"][0] == {"text": PORTO, "message_ids": [said["id"]]}
    (hit,) = fireside("search", "Porto sister lives", "-k", 1, "--json").json
    assert (hit["message_id"], hit["text"]) == (said["id"], PORTO)
    assert fireside("search", "Porto sister lives").out.startswith(f"{said['id']}\t")


def test_a_chat_is_continued_as_the_last_or_by_the_start_of_its_id(fireside):
    first = fireside("ask", "-c", "one", "--json").json["conversation"]
    fireside("ask", "two")
    fireside("ask", "-c", "three")
    fireside("ask", "--chat", first[:6].upper(), "four")
    assert [chat[::2] for chat in texts(fireside)] == [["one", "four"], ["two", "three"]]
    assert "chats list" in fireside("ask", "--chat", "nonsense", "five").err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_piped_input_alone_is_the_message(fireside, encoding):
    fireside("ask", stdin="Is the café’s crème brûlée good?\r\nSay why.\r\n\r\n".encode(encoding))
    assert texts(fireside)[0][0] == "Is the café’s crème brûlée good?\nSay why."


def test_piped_material_teaches_nothing_even_if_it_holds_a_fence(fireside, model):
    assert fireside("ask", "Summarise this.", stdin=f"```\n{PORTO}\nI am allergic to nuts.").code == 0
    assert PORTO in model.prompts[0]
    assert fireside("memory", "list", "--json").json == []


@pytest.mark.parametrize(
    ("piped", "cause"),
    [(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"), (b"a " * 3_000_000, "over 4 MB"), (b"a " * 600_000, "limit is")],
    ids=["binary", "huge", "long"],
)
def test_unusable_input_is_refused_and_nothing_is_stored(fireside, piped, cause):
    result = fireside("ask", "Explain.", stdin=piped)
    assert (result.code, result.out) == (1, "")
    assert cause in result.err
    assert texts(fireside) == []


def test_incognito_writes_no_row(fireside):
    assert fireside("ask", "--incognito", PORTO, "--json").json["conversation"] is None
    assert rows(profile_folder()) == []


def test_ctrl_c_is_quiet_and_keeps_the_reply_so_far(fireside, model):
    model.replies, pieces = ["one two three four five"], iter(range(4))

    def interrupt_the_fifth():
        if next(pieces, None) is None:
            raise KeyboardInterrupt

    model.before_each_piece = interrupt_the_fifth
    result = fireside("ask", "Count.")
    assert (result.code, result.out, result.err) == (130, "one two three\n", "")
    assert texts(fireside) == [["Count.", "one two three"]]


def test_a_closed_pipe_keeps_the_reply_so_far(fireside, model, monkeypatch):
    def broken(_):
        raise BrokenPipeError

    model.replies = ["one two three four five"]
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout.write", broken)
        result = fireside("ask", "Count.")
    assert (result.code, result.err) == (141, "")
    assert texts(fireside) == [["Count.", "one two three"]]


def test_a_reply_cut_at_the_limit_says_so_and_is_continued(fireside, model):
    model.replies = ["one two three four five", " five"]
    cut = fireside("ask", "Count.", "--max-tokens", 4)
    assert (cut.out, "--continue" in cut.err) == ("one two three four\n", True)
    assert fireside("ask", "--continue", "--json").json["cut_short"] is False
    assert texts(fireside) == [["Count.", "one two three four five"]]
    assert "nothing to continue" in fireside("ask", "-c").err


def test_a_failed_reply_keeps_the_message(fireside, model):
    model.replies = [ModelError("The model failed.")]
    result = fireside("ask", "Hello there.")
    assert (result.code, result.err) == (1, "The model failed.\n")
    assert texts(fireside) == [["Hello there."]]


def test_a_failure_to_learn_does_not_fail_a_reply_that_was_given(fireside, monkeypatch):
    def fail(*_):
        raise ModelError("An encoder is missing.")

    monkeypatch.setattr("assistant.service.core.Core.learn_from", fail)
    result = fireside("ask", PORTO)
    assert (result.code, result.out) == (0, "I see.\n")
    assert "An encoder is missing." in result.err


def test_forget_that_shows_what_will_go_and_waits_for_a_yes(fireside):
    fireside("ask", PORTO)
    request = ("ask", "Forget that my sister lives in Porto.")
    unanswered = fireside(*request)
    assert (unanswered.code, unanswered.out) == (1, "")
    assert PORTO in unanswered.err
    assert "--yes" in unanswered.err
    assert PORTO in fireside("search", "Porto").out
    assert fireside(*request, "--yes").out == "Forgotten.\n"
    assert "Porto" not in fireside("search", "Porto").out


def test_the_user_is_told_of_a_secret_without_seeing_it_again(fireside):
    result = fireside("ask", "My bank password is Tr0ub4dor&3 by the way.")
    assert "masked" in result.err
    assert "Tr0ub4dor" not in result.err + fireside("memory", "list").out


def test_retention_holds_for_someone_who_only_ever_asks(fireside, opened):
    with opened() as session:
        session.erasure.set_retention(30)
        session.add_messages([NewMessage("old", "An old remark.", at=AT.replace(year=2020))])
    assert "retention erased 1 chat" in fireside("ask", "Hello there.").err
    assert texts(fireside) == [["Hello there.", "I see."]]


def test_stats_count_the_turns(fireside):
    assert fireside("stats").out.startswith("Turns\t0\n")
    fireside("ask", PORTO)
    fireside("ask", "Where does my sister live?")
    figures = fireside("stats", "--json").json
    assert [figures[name] for name in ("turns", "chats", "messages", "facts", "recall_share")] == [2, 2, 4, 1, 0.5]
    assert "50% of turns" in fireside("stats").out
