import random
import re
import subprocess
import sys
import unicodedata
from collections import Counter

import pytest
from rich.cells import cell_len

from assistant.text.display import printable
from assistant.text.markdown import code_blocks
from assistant.tui.chat import markdown
from assistant.tui.chat.markdown import Typesetter
from assistant.tui.theme import PALETTES


def typesetter(width=77):
    return Typesetter(width, PALETTES["dark"])


def shown(text, width=77):
    return ["".join(segment.text for segment in line).rstrip() for line in typesetter(width).markdown(text)]


def words_shown(text, width=77):
    return " ".join(shown(text, width)).split()


def table(*rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


@pytest.mark.parametrize(
    "text",
    [
        *("2*3*4 = 24", "2**3**4", "(a+b)*c*(d+e)", "2 *3* 4", "长*宽*高", "5~~10 or 20~~30", "rm *.* **/*.py"),
        *("144.", "12)", "-", "#", "1969. Moon\n1989. Wall\n2004. Wave", "3. c\n2. b\n1. a", "007. Bond"),
        *(r"C:\Users\sam\.config\_old and __init__.py", r"\\server\share", "_private and snake_case_name"),
        *("$5 and $10", "$5-$10", "$5, or 6$", "$HOME/$USER", "From $$ to $$$", r"See \[1\]"),
        *("12\n+ 30\n- 5\n= 37", "total\n===", "> 5 is large", ">= 5", ">>> 1 + 1", "## Learn C #"),
        *("handlers[0](event)", '[a](https://b.org "title")', "&lt; &#27;", "Use the <br> tag", "[1]: https://b.org"),
        "$$\n\\begin{pmatrix} 1 \\\\\n- a & b\n\n+ 2\n\\end{pmatrix}\n$$",
        "$$\n- first\n=\n* unfinished",
        *(r"$\sqrt[3]{8}$", r"$2\frac{1}{3}$", r"$a \unheardof b$", r"$\binom{5}{2}$", "$x = 5% + 1$", "$2^10$"),
        *(r"$a \not= b$", r"$x = \frac{1}$", "$x = {1$", "$x = 1}$", r"$\overline{3}$"),
        table(["a", "b"], ["1", "2", "extra"]),
        table(["a", "b"], ["1", "2", ">"]),
        "שלום \u2067עולם\u2069 \u202aleft\u202c",
        "> " * 40 + "deep",
        "*" * 30 + " stars",
    ],
)
def test_shown_as_written(text):
    assert words_shown(text) == text.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$a*b + c*d$", "a*b + c*d"),
        ("$$\na\n- b\n+ c\n=\nd\n$$", "a - b + c = d"),
        ("So: \\[\n\\alpha\n- \\beta\n\\]", "So: α - β"),
        (r"\(x = \frac{-b \pm \sqrt{b^2-4ac}}{2a}\)", "x = (-b ± √(b²-4ac))/(2a)"),
        (r"$\frac{a}{b}c + 1 \div \frac{2}{3}$", "(a/b)c + 1 ÷ (2/3)"),
        (r"$\sqrt{2}3 \ne 10^{-3} e^{i\pi} x_{n+1}$", "√(2)3 ≠ 10⁻³ e^(iπ) xₙ₊₁"),
        (r"$$5\% \text{ of my_sum} \in \mathbb{R}$$", "5% of my_sum ∈ ℝ"),
        ("$5 buys $x^2$ for $10", "$5 buys x² for $10"),
        ("# Title\n- one\n- two\n> quoted", "Title • one • two ▌ quoted"),
        ("[docs](https://b.org/é_1)", "docs (https://b.org/é_1)"),
        ("```python\nx = 2*3\n```", "x = 2*3"),
        ("```answer is 42\nx\n```", "answer is 42 x"),
    ],
)
def test_formatted(text, expected):
    assert words_shown(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "marked", "style"),
    [
        ("**提醒：**明天带伞。", "提醒：", "bold"),
        ("Pay **$5**, now", "$5", "bold"),
        ("**A**pple", "A", "bold"),
        ("**Note:** this", "Note:", "bold"),
        ("a (*small*) one", "small", "italic"),
        ("a _small_ one", "small", "italic"),
        ("***both***", "both", "italic"),
        ("~~old~~ new", "old", "strike"),
    ],
)
def test_emphasis(text, marked, style):
    [line] = typesetter().markdown(text)
    assert [segment.text for segment in line if segment.style and getattr(segment.style, style)] == [marked]
    assert shown(text) == [re.sub("[*_~]", "", text)]


def test_cells_keep_their_pipes_and_line_breaks():
    lines = shown(table(["Code", "Use"], ["`a|b`", "one<br>two"], ["$|x|$", r"c \| d"]))
    assert lines == ["Code  Use", "─" * 11, "a|b   one", "      two", "", "|x|   c | d"]


def test_a_table_too_wide_becomes_records():
    headings, figures = [f"Week{n}" for n in range(13)], [str(1000 + n) for n in range(13)]
    assert shown(table(headings, figures)) == [f"Week{n}: {1000 + n}" for n in range(13)]
    assert shown(table(headings, figures), 137)[2].split() == figures


@pytest.mark.parametrize("form", ["{}", "```\n{}\n```", "> - - - {}"])
def test_text_without_spaces_is_not_broken_inside_a_number(form):
    for width in range(11, 30):
        assert any("-1,234.56" in line for line in shown(form.format("价格" * 5 + "-1,234.56" + "元" * 9), width))


def test_overrides_and_escape_codes_do_not_act():
    assert shown("a\u202eb\u202dc\x1b[2J") == ["a\ufffdb\ufffdc␛[2J"]


def test_code_is_copied_as_written():
    code = "\tx = 2*3*4  # $a^2$ \\_ &amp; \u2067שלום\u2069\n- 5 | __init__"
    [(language, copied)] = code_blocks(f"$$\nunfinished\n```python\n{code}\n```")
    assert (language, printable(copied)) == ("python", code)


def test_only_the_last_block_is_read_again(monkeypatch):
    growing, text, read = typesetter(), "Old.\n\n" * 50 + "New\nand", []
    growing.markdown(text)
    monkeypatch.setattr(markdown, "parse", lambda source, parse=markdown.parse: read.append(source) or parse(source))
    growing.markdown(text + " more")
    assert read == ["New\nand more"]


def test_the_formula_library_is_not_loaded_at_start():
    check = "import sys, assistant.tui.chat.markdown; sys.exit('pylatexenc' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


class Writer:
    """Makes up a reply, and notes as it goes what a reader must find in it."""

    LITERAL = (
        *("{n}*{m}*7", "{n}**{m}", "-{n}", "+{n}%", "{n},{m}.50", "${n}", "{n}~{m}", "x{n}_{m}_y", "__w{n}__.py"),
        *(r"C:\w{n}\.a\_b", "<{n}>", "f[{n}]({m})", "&#{n};", "*.w{n}", "价格{n}元", "שלום{n}", "word{n}", "{n}^{m}"),
    )
    FORMULAS = (
        *((r"${n}*a + {m}*b = c$", "{n}*a + {m}*b = c"), (r"\({n} \times {m}\)", "{n} × {m}")),
        *((r"$\frac{{{n}+1}}{{{m}}}$", "({n}+1)/{m}"), (r"$\odd{{{n}}}*{m}*2$", r"$\odd{{{n}}}*{m}*2$")),
    )

    def __init__(self, seed):
        self.random, self.expected = random.Random(seed), []

    def literal(self, written=None, drawn=None):
        written = written or self.random.choice(self.LITERAL)
        numbers = {name: self.random.randrange(100, 1000) for name in "nm"}
        self.expected += (drawn or written).format(**numbers).split()
        return written.format(**numbers)

    def span(self):
        form = self.random.choice(["{}", "{}", "**{}**", "*{}*", "`{}`", "~~{}~~", "link", "formula"])
        if form == "formula":
            return self.literal(*self.random.choice(self.FORMULAS))
        if form == "link":
            return self.literal("[w{n}](https://b.org/{m})", "w{n} (https://b.org/{m})")
        return form.format(self.literal() if form in ("{}", "`{}`") else self.phrase(self.literal))

    def phrase(self, part):
        return " ".join([self.literal("go{n}"), part(), self.literal("on{n}")])

    def line(self):
        return self.phrase(lambda: " ".join(self.some(self.span)))

    def some(self, make):
        return [make() for _ in range(self.random.randint(1, 3))]

    def block(self, depth=0):
        match self.random.randrange(9 if depth < 2 else 6):
            case 0:
                return f"## {self.line()}"
            case 1:
                return self.literal(self.random.choice(["{n}.", "{n})", "- {n}", "+ {n}", "> {n}"]))
            case 2:
                return "```python\n" + "\n".join(self.some(self.literal)) + "\n```"
            case 3:
                return self.literal("$$\n{n}\n- {m}\n=\n+ x\n$$", "{n} - {m} = + x")
            case 4 | 5:
                return "\n".join(self.some(self.line))
            case 6:
                return "\n".join(self.some(lambda: f"{self.literal('{n}.')} {self.line()}"))
            case 7:
                return f"- {self.line()}\n\n" + re.sub("(?m)^", "  ", self.block(depth + 1))
            case _:
                return re.sub("(?m)^", "> ", f"{self.line()}\n\n{self.block(depth + 1)}")

    def reply(self):
        return "\n\n".join(self.some(self.block))


@pytest.mark.parametrize("width", [24, 40, 77, 137])
def test_generated_replies_show_what_was_written_in_order(width):
    for seed in range(100):
        writer = Writer(seed)
        reply = writer.reply()
        lines = shown(reply, width)
        drawn = re.sub("[•▌]", "", "\n".join(lines))
        assert "".join(drawn.split()) == "".join(writer.expected), reply
        assert re.findall(r"\d+", drawn) == re.findall(r"\d+", " ".join(writer.expected)), reply
        assert max(map(cell_len, lines)) <= width, reply


@pytest.mark.parametrize("width", [30, 77, 137])
def test_generated_tables_show_every_word_whole(width):
    for seed in range(30):
        writer = Writer(seed)
        columns = writer.random.randint(1, 14)
        headings = [f"H{n}" for n in range(columns)]
        text = table(headings, *([writer.span() for _ in headings] for _ in range(2)))
        drawn = [word for word in words_shown(text, width) if not re.fullmatch(r"H\d+:?|─+", word)]
        assert sorted(drawn) == sorted(writer.expected), text


def jumble(seed):
    pieces = [*"*_`~#>-+=|$\\[]()<&\t", "**", "$$", "```", "---", "\n", "\n", "\n\n", " ", " ", "  ", "- ", "> ", "# "]
    pieces += ["12", "3. ", "45)", "word", "提", "\n|-|-|\n", "\\[", "\\]", "](https://b.org)"]
    return "".join(random.Random(seed).choices(pieces, k=30))


def test_jumbled_markup_loses_no_letter_or_digit():
    for seed in range(400):
        text = jumble(seed)
        drawn = iter(unicodedata.normalize("NFKC", "".join(shown(text, 137))))
        if "|-|-|" in text:  # Cells that wrap are read in another order.
            assert not Counter(filter(str.isalnum, text)) - Counter(drawn), text
        else:
            assert all(character in drawn for character in filter(str.isalnum, text)), text


def test_a_streamed_reply_ends_up_like_one_drawn_at_once():
    for text in [*(Writer(seed).reply() for seed in range(8)), *map(jumble, range(40))]:
        growing = typesetter()
        for end in range(1, len(text), 5):
            growing.markdown(text[:end])
        assert growing.markdown(text) == typesetter().markdown(text), text
