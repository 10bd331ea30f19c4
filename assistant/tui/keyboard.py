"""From the terminal's bytes to key presses, where Textual's own parser would lose or garble them."""

import re
import sys
from codecs import getincrementaldecoder
from collections.abc import Iterator

from textual import events
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.message import Message

# The kitty protocol: key:shifted:base layout ; modifiers:event ; text.
_KITTY_KEY = re.compile(r"\x1b\[(\d{1,7})(?::\d*(?::(\d{0,7}))?)?(?:;(\d{0,3})(?::\d)?(?:;([\d:]*))?)?u")
_UNFINISHED = re.compile(r"\x1b(\[[\d:;]*)?\Z")
_SHORTCUT_MODIFIERS = 0b111110  # All but Shift, Caps Lock and Num Lock.
_CONTROL_OR_SUPER = 0b1100
_LAST_LATIN = 0x24F
# For terminals that don't say which key of a US keyboard was pressed.
_LAYOUTS = {
    "йцукенгшщзфывапролдячсмить": "qwertyuiopasdfghjklzxcvbnm",
    "іў": "so",  # Where Ukrainian and Belarusian differ from Russian.
    "ςερτυθιοπασδφγηξκλζχψωβνμ": "wertyuiopasdfghjklzxcvbnm",
    "קראטוןםפשדגכעיחלךזסבהנמצ": "ertyuiopasdfghjklzxcvbnm",
    "ضصثقفغعهخحشسيبلاتنمئءؤرىة": "qwertyuiopasdfghjklzxcvnm",
    "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ": "qwertyuiopasdfghjklzxcvbnm",
}
_LATIN = {letter: latin for row, keys in _LAYOUTS.items() for letter, latin in zip(row, keys, strict=True)}


def as_latin(key: str) -> str:
    """The same key on a US keyboard, by which shortcuts are named."""
    modifiers, plus, letter = key.rpartition("+")
    return modifiers + plus + _LATIN.get(letter, letter)


class NotUtf8(Message):
    """The terminal sent bytes that are not UTF-8."""


class Keyboard:
    def __init__(self) -> None:
        self._decoder = getincrementaldecoder("utf-8")("surrogateescape")
        self._parser = XTermParser()
        self._unfinished = ""
        self._pasted: list[str] | None = None

    def feed(self, data: bytes) -> Iterator[Message]:
        text, strays = re.subn("[\udc80-\udcff]", "\ufffd", self._decoder.decode(data))
        if strays:
            yield NotUtf8()
        text, self._unfinished = self._unfinished + text, ""
        if unfinished := _UNFINISHED.search(text):
            text, self._unfinished = text[: unfinished.start()], unfinished[0]
        while text:
            if self._pasted is None:
                typed, begun, text = text.partition(BRACKETED_PASTE_START)
                yield from self._parse(_KITTY_KEY.sub(_simplified, typed))
                self._pasted = [] if begun else None
            else:  # Textual would press the keys that follow an escape in a paste, Enter among them.
                pasted, ended, text = text.partition(BRACKETED_PASTE_END)
                self._pasted.append(pasted)
                if ended:
                    yield events.Paste("".join(self._pasted).replace("\0", ""))
                    self._pasted = None

    def pause(self) -> Iterator[Message]:
        """Nothing has come for a moment, so an escape was the key and not the start of a sequence."""
        yield from self._parser.tick()
        if self._pasted is None:
            unfinished, self._unfinished = self._unfinished, ""
            yield from [events.Key("escape", "\x1b")] if unfinished == "\x1b" else self._parse(unfinished)

    def _parse(self, text: str) -> Iterator[Message]:
        if text:  # To the parser, nothing means the end.
            yield from self._parser.feed(text)


def _simplified(sequence: re.Match[str]) -> str:
    """Textual reads no sequence of over 32 characters, and none that names a base layout."""
    key, base, modifiers, text = sequence.groups("")
    held = max(0, int(modifiers or 1) - 1)
    if text and not held & _CONTROL_OR_SUPER:
        return "".join(chr(int(code)) for code in text.split(":") if _is_character(code))
    if key == "32" and not held & _SHORTCUT_MODIFIERS:
        return " "
    key = base if base and int(key) > _LAST_LATIN else key
    return f"\x1b[{key}{';' if modifiers else ''}{modifiers}u" if _is_character(key) else ""


def _is_character(code: str) -> bool:
    return 0 < len(code) <= 7 and 0 < int(code) <= sys.maxunicode and not 0xD800 <= int(code) <= 0xDFFF
