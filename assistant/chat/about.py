"""True answers about Fireside itself. The app gives them, since a model would describe some other assistant."""

from collections.abc import Sequence

_MOST_TOPICS = 3

_KEPT = "Your chats, and what I learn from them, are kept on this computer, encrypted under your passphrase."
_INCOGNITO = "This chat is incognito, so nothing in it is stored."
_SERVED = "Replies are written by your own model server on this computer, which sees each prompt and may keep logs."
_SEE = "`/memory` shows what I remember, and lets you correct or erase it (`fireside memory list` in a shell)."
_DELETE = "`/delete` erases the chat you're in (`fireside chats delete ID` in a shell)."
_KEEPS_TRACK = "I keep your agenda, reminders, lists and totals, which `/agenda` shows."


def about_reply(topics: Sequence[str], *, model: str, served: bool, incognito: bool) -> str:
    """A paragraph for each of the first few topics, less any sentence that an earlier one had."""
    answers = _answers(model, served, incognito)
    said = {""}
    paragraphs = []
    for topic in list(dict.fromkeys(topics))[:_MOST_TOPICS]:
        paragraphs.append(" ".join(sentence for sentence in answers[topic] if sentence not in said))
        said.update(answers[topic])
    return "\n\n".join(paragraphs)


def _answers(model: str, served: bool, incognito: bool) -> dict[str, tuple[str, ...]]:
    """None starts with yes or no, as only the question's topic is known. Keys go unnamed, as they can be remapped."""
    return {
        "abilities": (
            "I can talk things through, write and explain, remember what you tell me from one chat to the next, and "
            "answer from documents that you add.",
            "I work only with text, and can't browse the web, send messages or run programs.",
            _KEEPS_TRACK,
            "Just type as you would talk. `/help` lists the commands (`fireside --help` in a shell).",
        ),
        "identity": (
            "I'm Fireside, an AI assistant that runs on your own computer. I'm an app, not any company's online "
            "service, so there's no account and nothing to pay for using me.",
            f"The language model I'm using is `{model}`, and `/models` changes it." if model else "",
            _SERVED * served,
        ),
        "privacy": (
            "What you tell me stays on this computer: I work offline, and no company sees it or trains on it.",
            _INCOGNITO * incognito,
            _KEPT,
            _SERVED * served,
            "Anyone at this computer can read your chats while I'm unlocked, so use `/lock` when you step away.",
            _SEE,
            _DELETE * (not incognito),
        ),
        "memory": (
            "I keep our chats, pick out facts in your own words, and recall them in later chats when they matter.",
            _INCOGNITO * incognito,
            _SEE,
            'Outside incognito, say "remember that…" to be sure of something.'
            if incognito
            else 'Say "remember that…" to be sure of something, or use `/incognito` for a chat that stores nothing.',
            'To stop me learning facts, turn off "Learn from chats" in `/settings`.',
        ),
        "erase": (
            _INCOGNITO * incognito,
            _KEPT,
            'To erase one thing, say "forget that…" and name it. I show what will go, and ask first.',
            _SEE,
            _DELETE * (not incognito),
            'To erase it all, choose "Erase everything" in `/settings`, or run `fireside memory forget --everything`.',
            "Erasing can't be undone, but backups and exports that you made earlier keep their copy.",
        ),
        "backup": (
            'Choose "Back up to a file" in `/settings`, or run `fireside vault backup FILE`.',
            "That writes your chats, memories and documents to one encrypted file. Nothing is backed up or synced "
            "automatically.",
            "To restore it, here or on a new computer, run `fireside vault restore FILE`. You'll need the passphrase "
            "you had when you made it, or your recovery key.",
        ),
        "passphrase": (
            "You can change your passphrase in `/settings`, or with `fireside vault passphrase`.",
            'If you forget it, choose "I forgot it" when unlocking, or run `fireside vault recover`, and give the '
            "recovery key that you were shown at set-up.",
            "That key can't be shown again or replaced, and with neither of the two, nobody can open your vault.",
            "`/lock` locks the app now, and `/settings` has the automatic lock and unlocking by the system keyring.",
        ),
        "transfer": (
            "`/import PATH` brings in an export from ChatGPT, Claude, Open WebUI or Fireside, just as you downloaded "
            "it (`fireside import FILE` in a shell).",
            "`/export` writes one chat or everything as Markdown or JSON (`fireside export` in a shell).",
            "An export is not encrypted, so mind where you put it.",
        ),
        "documents": (
            "I can read the files that you give me, and no others: PDF, office files, web pages, mail, notes, "
            "source code, and the print in scans and pictures.",
            "`/attach PATH` gives a file or folder to this chat alone, and `/documents` adds or removes them for "
            "every chat (`fireside docs add PATH` in a shell).",
            "Then just ask, and I'll show where the answer came from.",
        ),
        "schedule": (
            _KEEPS_TRACK,
            "This message has added nothing to them.",
            _INCOGNITO
            if incognito
            else 'Say it like this: "remind me to call the vet on Friday at 9", or "add milk to the shopping list".',
            "A reminder rings only while Fireside is running, and I can't reach any other calendar.",
        ),
    }
