import re
from itertools import permutations, product
from pathlib import Path

import pytest

from assistant.chat.about import about_reply
from assistant.cli.app import build
from assistant.tui.keys import SLASH

ROOT = Path(__file__).parents[2]
LABELLED = [
    line.split("\t")
    for path in (ROOT / "models" / "data" / "about").glob("*.tsv")
    for line in path.read_text("utf-8").splitlines()
]
TOPICS = sorted({topic for labels, *_ in LABELLED for topic in labels.split(",")} - {"none"})


def reply(*topics, model="smollm3-3b", served=False, incognito=False):
    return about_reply(topics, model=model, served=served, incognito=incognito)


@pytest.fixture(scope="module")
def everything():
    """All that can be said, on every topic that the classifier is trained to give."""
    states = product(TOPICS, (False, True), (False, True))
    return "\n".join(reply(topic, served=served, incognito=incognito) for topic, served, incognito in states)


def test_every_shell_command_named_exists(everything):
    root, named = build(), set(re.findall(r"`fireside ([^`]+)`", everything))
    assert named
    for line in named:
        command = root
        for word in line.split():
            if word.startswith("-"):
                assert word == "--help" or any(word in option.opts for option in command.params), line
            elif word.isupper():
                assert any(parameter.param_type_name == "argument" for parameter in command.params), line
            else:
                command = command.commands[word]
        assert line == "--help" or not hasattr(command, "commands"), line


def test_every_slash_command_named_exists(everything):
    arguments = {command.name: command.argument for command in SLASH}
    named = set(re.findall(r"`/(\w+) ?([^`]*)`", everything))
    assert named
    for name, argument in named:
        assert argument.lower() in ("", arguments[name])


def test_every_label_named_is_on_a_screen(everything):
    screens = "".join(path.read_text("utf-8") for path in (ROOT / "assistant" / "tui").rglob("*.py"))
    labels = set(re.findall(r'"([A-Z][^"]+)"', everything))
    assert labels
    assert [label for label in labels if f'"{label}' not in screens] == []


def test_privacy_admits_that_chats_are_kept_and_says_how_to_erase_them():
    assert all(words in reply("privacy") for words in ("kept on this computer", "encrypted", "/memory", "/delete"))


@pytest.mark.parametrize("topic", ["privacy", "identity"])
def test_a_server_is_named_only_if_it_writes_the_replies(topic):
    assert "your own model server" in reply(topic, served=True)
    assert "server" not in reply(topic)


@pytest.mark.parametrize("topic", ["privacy", "memory", "erase", "schedule"])
def test_only_an_incognito_chat_is_said_not_to_be_stored(topic):
    assert "nothing in it is stored" in reply(topic, incognito=True)
    assert "nothing in it is stored" not in reply(topic)


def test_a_reminder_is_not_promised():
    assert "added nothing" in reply("schedule") and "remind me to" in reply("schedule")
    assert "remind me to" not in reply("schedule", incognito=True)


def test_the_model_is_named_if_there_is_one():
    assert "`smollm3-3b`" in reply("identity")
    assert "model" not in reply("identity", model="")


def test_several_topics_repeat_no_sentence():
    for topics, incognito in product(permutations(TOPICS, 3), (False, True)):
        text = reply(*topics, served=True, incognito=incognito)
        sentences = re.split(r"(?<=\.)\s+", text)
        assert len(sentences) == len(set(sentences))
        assert [bool(paragraph) for paragraph in text.split("\n\n")] == [True] * 3


def test_only_the_first_three_topics_are_answered():
    assert reply("backup", "backup", "erase", "memory", "identity") == reply("backup", "erase", "memory")
