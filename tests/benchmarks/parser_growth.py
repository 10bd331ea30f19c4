"""Whether any parser's time grows faster than its input: `python -m tests.benchmarks.parser_growth [NAME...]`.

Many repetitive inputs are tried at a small size, and the slowest go on to larger ones.
"""

import argparse
import gc
import io
import math
import signal
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from time import process_time

from assistant.chat import evidence, sentence_gate, truth
from assistant.errors import FiresideError
from assistant.history.formats import chatgpt, claude, json_stream, openwebui
from assistant.inference.classifiers.fact_inputs import excerpts
from assistant.inference.gguf_header import looks_like_chat_model, read_header
from assistant.inference.reply_reader import ReplyReader
from assistant.inference.tool_calls import parse_calls
from assistant.memory import reflection, requests
from assistant.memory.words import own_words
from assistant.recall import follow_ups, query
from assistant.records import Message
from assistant.text.codes import find_codes
from assistant.text.dates import find_date, find_duration
from assistant.text.periods import find_period
from assistant.text.relatives import relatives_in
from assistant.text.secrets import find_secrets, mask
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import stems, words
from tests.fuzz import files, fragments

SIZES = (3000, 24_000, 96_000)
FINALISTS = (6, 3)  # How many of the slowest go on to the second size, and to the third.
TOO_STEEP = 1.5
TOO_QUICK_TO_JUDGE = 0.02
PATIENCE = 10  # Seconds for one input.
COUNTER = "№"  # Stands for a number that differs each time.
NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)


@dataclass(frozen=True)
class Shape:
    prefix: str
    units: tuple[str, ...]  # Each is repeated to fill its share of the text.
    suffix: str = ""

    def text(self, size):
        runs = (unit * max(size // len(self.units) // len(unit) - n, 1) for n, unit in enumerate(self.units))
        first, *rest = f"{self.prefix}{'x'.join(runs)}{self.suffix}".split(COUNTER)
        return first + "".join(f"{n:05}{part}" for n, part in enumerate(rest))


@dataclass(frozen=True)
class Parser:
    parse: object
    keywords: list[str]
    special: tuple[Shape, ...] = ()  # Too rare to be met by chance.
    sizes: tuple[int, ...] = SIZES

    def shapes(self):
        random, known = Random(0), [*fragments.CHARACTERS, *self.keywords]

        def some(count):
            return "".join(random.choice(random.choice([known, self.keywords])) for _ in range(count))

        yield from self.special
        yield from (Shape("1", (unit,), "1(") for unit in known)
        yield from (Shape("x ", (unit, unit), " x") for unit in fragments.CHARACTERS)
        yield from (Shape(some(random.randrange(3)), (unit,), some(1)) for unit in known)
        yield from (Shape(some(random.randrange(3)), (some(2 + n % 2),), some(random.randrange(2))) for n in range(200))


def each(*steps):
    return lambda text: [step(text) for step in steps]


def follow_up(text):
    history = [Message(conversation="a", text=line, role="user", at=NOW, position=0) for line in text.split("?")]
    return follow_ups.period_in_context("and the day after?", history, NOW)


def read_reply(text, step):
    reader, data = ReplyReader("", ["search"]), text.encode()
    for at in range(0, len(data), step):
        reader.feed(data[at : at + step])
    return reader.has_called, reader.finish()


def read_export(vendor, export):
    return lambda text: [vendor.read(entry, NOW) for entry in export(text)]


def read_gguf(text):
    """The text is used as a key, a string, a list of strings and a tensor's shape."""
    strings = files.gguf_array(files.STRING, len(text) // 8, bytes(len(text) // 8 * 8))
    fields = [(text, files.STRING, files.gguf_string(text)), ("list", files.ARRAY, strings)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.gguf")
        path.write_bytes(files.gguf(fields, shape=[ord(character) << 40 for character in text]))
        return looks_like_chat_model(path), read_header(path)


LOGS_OF_KEYS = (
    Shape("", (f"token=sk-test-{COUNTER}aaaaabbbbb\n",)),
    Shape("", (f"PIN {COUNTER}. ",)),
    Shape("", (f"my password is purple monkey carpet a{COUNTER}, ",)),
    Shape("password ", ("a1",), "X"),
    Shape("token=", ("a1", "a1"), "(/"),
)
CALL = '<tool_call>{"name": "search", "arguments": {}}</tool_call>\n'
UNFINISHED_CALLS = (Shape(CALL, ("x",)), Shape("<tool_call>", ("[",)), Shape("", ("<think></think>",)))
PARSERS = {
    "split_sentences": Parser(split_sentences, fragments.SENTENCES),
    "shorten": Parser(lambda text: shorten(text, 200), fragments.SENTENCES),
    "words": Parser(each(words, stems), fragments.SENTENCES),
    "relatives_in": Parser(relatives_in, fragments.SENTENCES),
    "own_words": Parser(own_words, fragments.FENCES),
    "find_codes": Parser(find_codes, fragments.CODES),
    "find_secrets": Parser(find_secrets, fragments.SECRETS, LOGS_OF_KEYS),
    "mask": Parser(lambda text: mask(text, [*find_secrets(text), "1 1 2", "aaa"]), fragments.SECRETS, LOGS_OF_KEYS),
    "find_date": Parser(each(lambda text: find_date(text, NOW.date()), find_duration), fragments.DATES),
    "find_period": Parser(lambda text: find_period(text, NOW), fragments.DATES),
    "period_in_context": Parser(follow_up, fragments.DATES, (Shape("yesterday?", ("the day after?",), "today"),)),
    "query": Parser(each(query.subject_words), fragments.STATEMENTS),
    "extraction": Parser(lambda text: list(excerpts(text, "")), fragments.STATEMENTS),
    "reflection": Parser(lambda text: list(reflection._noticed(text)), fragments.STATEMENTS),
    # It reads nothing longer than 2,000 characters.
    "requests": Parser(
        requests.parse,
        fragments.REQUESTS,
        tuple(Shape(keyword, (unit,), ";\nx") for keyword in fragments.REQUESTS for unit in (" ", " again", " up")),
        sizes=(120, 480, 1920),
    ),
    "evidence": Parser(
        each(
            evidence.question_in,
            lambda text: list(evidence.passages_of(evidence.told_in(text, asking=True))),
            lambda text: evidence.is_vague(text, text),
            evidence._ATTRIBUTION.match,
        ),
        fragments.REPLIES,
    ),
    "sentence_gate": Parser(each(sentence_gate._WHOLE_WORD.findall, sentence_gate._LINE_END.search), fragments.REPLIES),
    "truth": Parser(
        each(truth._DOSE.search, truth._AFTERTHOUGHT.search, truth._PLEASANTRY.fullmatch, truth._to_the_user),
        fragments.REPLIES,
    ),
    "parse_calls": Parser(parse_calls, fragments.CALLS, (Shape('<function name="a">', ("<param=a>",), "</function>"),)),
    "reply_by_token": Parser(lambda text: read_reply(text, 8), fragments.CALLS + fragments.THOUGHTS, UNFINISHED_CALLS),
    "reply_at_once": Parser(lambda text: read_reply(text, 2**30), fragments.THOUGHTS, UNFINISHED_CALLS),
    "json_stream": Parser(lambda text: list(json_stream.entries(io.BytesIO(text.encode()))), fragments.JSON),
    "chatgpt": Parser(read_export(chatgpt, files.chatgpt_export), fragments.MARKUP),
    "claude": Parser(read_export(claude, files.claude_export), fragments.MARKUP),
    "openwebui": Parser(read_export(openwebui, files.openwebui_export), fragments.MARKUP),
    "gguf_header": Parser(read_gguf, ["tokenizer.ggml.tokens"]),
}


class OutOfPatience(BaseException):
    pass


def give_up(*_):
    raise OutOfPatience


def seconds(parser, shape, size, tries=1):
    text, times = shape.text(size), []
    for _ in range(tries):
        signal.setitimer(signal.ITIMER_REAL, PATIENCE)
        start = process_time()
        try:
            with suppress(FiresideError):
                parser.parse(text)
        except OutOfPatience:
            return math.inf
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        times.append(process_time() - start)
        if times[-1] > 1:
            break
    return min(times)


def growth(parser):
    """The steepest exponent, the shape that gave it, and the longest time."""
    times = {}
    for shape in parser.shapes():
        times[shape] = seconds(parser, shape, parser.sizes[0])
        if math.isinf(times[shape]):
            return math.inf, shape, times[shape]
    for size, count in zip(parser.sizes[1:], FINALISTS, strict=True):
        before, slowest = times, sorted(times, key=times.get, reverse=True)[:count]
        # Large inputs may be slow for other reasons than small ones, so the special ones are never dropped.
        times = {}
        for shape in [*slowest, *parser.special]:
            times[shape] = seconds(parser, shape, size, tries=3)
            if math.isinf(times[shape]):
                return math.inf, shape, times[shape]
    exponents = {
        shape: math.log(time / before[shape], parser.sizes[2] / parser.sizes[1])
        for shape, time in times.items()
        if time > TOO_QUICK_TO_JUDGE or time == max(times.values())
    }
    steepest = max(exponents, key=exponents.get)
    return exponents[steepest], steepest, max(times.values())


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("names", nargs="*", help=", ".join(PARSERS))
    signal.signal(signal.SIGALRM, give_up)
    gc.disable()  # Its pauses grow with the heap, and would be laid at a parser's door.
    failed = []
    print(f"{'parser':18} exponent  worst ms  at size  steepest input")
    for name in arguments.parse_args().names or PARSERS:
        exponent, shape, longest = growth(PARSERS[name])
        shown = f"{shape.prefix!a} + {shape.units!a} * n + {shape.suffix!a}"
        print(f"{name:18} {exponent:8.2f} {1000 * longest:9.1f} {PARSERS[name].sizes[-1]:8,}  {shown:.90}", flush=True)
        if exponent > TOO_STEEP and longest > TOO_QUICK_TO_JUDGE:
            failed.append(name)
        gc.collect()
    sys.exit(f"Faster than linear: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
