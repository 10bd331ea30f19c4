"""Amounts of money and measures, from words and to words. Only lengths of time are ever converted."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from assistant.records import Amount
from assistant.text.dates_words import COUNTS, any_of
from assistant.text.words import fold, stem

Sort = Literal["spent", "saved", "earned", "measure"]
SECONDS, LAP = "seconds", "lap time"  # The second is written 27:10.

_CURRENCIES = {
    "£": "£ gbp pound pounds quid fiver tenner p pence",
    "$": "$ usd us$ dollar dollars buck bucks cents",
    "€": "€ eur euro euros",
    "₹": "₹ inr rs rupee rupees",
    "¥": "¥ jpy yen",
}
_SIGNS = {word: sign for sign, names in _CURRENCIES.items() for word in names.split()}
_UNITS = {
    "km": "k km kms kilometre kilometer kilometres kilometers",
    "miles": "mi mile miles",
    "m": "m metre meter metres meters",
    "kg": "kg kgs kilo kilos kilogram kilograms",
    "lb": "lb lbs pound pounds",
    "inches": "in inch inches",
    "litres": "l litre liter litres liters",
}
_UNIT_NAMES = {word: unit for unit, names in _UNITS.items() for word in names.split()}
_TIMES = {"h": 3600, "hr": 3600, "hour": 3600, "min": 60, "minute": 60, "sec": 1, "second": 1}
_NUMBER_WORDS = {word: number for word, number in COUNTS.items() if word not in ("few", "several")}
_NUMBER_WORDS |= {"fifty": 50, "seventy": 70, "eighty": 80, "fiver": 5, "tenner": 10, "dozen": 12}
_TIMES_OVER = {"hundred": 100, "thousand": 1000, "grand": 1000, "lakh": 100_000}
_FIGURES = r"\d{1,3}(?:(?:,\d\d)*[, ]\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d+|\d*[.,]?\d+"
_WORD = any_of([*_NUMBER_WORDS, *_TIMES_OVER, "half"])
_QUANTITY = re.compile(
    rf"((?:{_FIGURES})(?: {any_of(_TIMES_OVER)})?|\b{_WORD}(?:[ -](?:and )?{_WORD})*\b)[ -]?([^\d]*)"
)
_LONGEST, _MOST_DIGITS = 60, 14


def find_amount(said: str, sort: Sort, category: str = "") -> Amount | None:
    words = fold(said)[:_LONGEST]
    if len(re.findall(r"\d", words)) > _MOST_DIGITS:
        return None
    if sort == "measure" and (pair := re.search(r"(\d+) ?(?:/|over) ?(\d+)", words)):
        return Amount(sort, pair.groups())
    if sort == "measure" and (lap := re.search(r"\d+(?::\d\d)+", words)):
        return Amount(sort, (str(sum(int(part) * 60**n for n, part in enumerate(lap[0].split(":")[::-1]))),), LAP)
    parts = [(_number(number), rest.strip()) for number, rest in _QUANTITY.findall(words)]
    if not parts:
        return None
    number, unit = _measure(parts) if sort == "measure" else _money(parts, words)
    return Amount(sort, (f"{number:f}",), unit, category) if number < 10**_MOST_DIGITS else None


def unit_named(words: str) -> str:
    """As it is stored. "Glasses of water" are glasses."""
    names = re.findall(r"[^\W\d]+|%|°", re.split(r" (?:of|in|on|at|a|per)\b", fold(words))[0])[:2]
    if names and stem(names[0]).removesuffix("s") in {*_TIMES, *map(stem, _TIMES)}:
        return SECONDS
    return _UNIT_NAMES.get(names[0]) or " ".join(names) if names else ""


def unit_key(unit: str) -> str:
    return " ".join(map(stem, unit.split()))


def asked_in(amount: Amount) -> str:
    """The key of the unit that a question would name. A lap time is asked for in minutes."""
    return unit_key(amount.unit.replace(LAP, SECONDS))


def written(numbers: Sequence[Decimal], unit: str, *, is_money: bool) -> str:
    number = numbers[0]
    if is_money:
        figures = f"{number:,.2f}".removesuffix(".00")
        return f"{unit}{figures}" if unit in _CURRENCIES else f"{figures} {unit}".strip()
    hours, minutes, seconds = round(number) // 3600, round(number) // 60 % 60, round(number) % 60
    if unit == LAP:
        return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    if unit == SECONDS:
        parts = {"hour": hours, "minute": minutes, "second": seconds * (not hours)}
        return " ".join(f"{n:,} {name}{'s' * (n != 1)}" for name, n in parts.items() if n) or "0 minutes"
    places = 0 if len(numbers) > 1 else 2
    return f"{'/'.join(f'{round(one, places).normalize():,f}' for one in numbers)} {unit}".strip()


def shown(amount: Amount) -> str:
    return written([*map(Decimal, amount.numbers)], amount.unit, is_money=amount.sort != "measure")


def _number(said: str) -> Decimal:
    if figures := re.match(_FIGURES, said):
        has_comma = re.search(r",\d\d?$", figures[0])
        plain = re.sub("[. ]", "", figures[0]).replace(",", ".") if has_comma else re.sub("[, ]", "", figures[0])
        return Decimal(plain) * _TIMES_OVER.get(said[figures.end() :].strip(), 1)
    total = Decimal(0)
    names = [name for name in re.split("[ -]", said) if name not in ("a", "an", "and")] or ["one"]
    for name in names:
        if name in _TIMES_OVER:
            small = total % _TIMES_OVER[name]
            total += (small or 1) * _TIMES_OVER[name] - small
        elif 0 < total % 100 < 20 and _NUMBER_WORDS.get(name, 0) >= 10:  # "Four fifty".
            total += Decimal(_NUMBER_WORDS[name]) / 100
        else:
            total += Decimal("0.5") if name == "half" else _NUMBER_WORDS[name]
    return total


def _money(parts: Sequence[tuple[Decimal, str]], words: str) -> tuple[Decimal, str]:
    (number, after), *more = parts
    names = [name for name in re.findall(r"[a-z]{0,3}\$|[^\w\s.,~()+-]|[a-z]+", words) if name not in ("k", "and")]
    other = [name for name in names if name not in _SIGNS and (name[-1] == "$" or name in after.split()[:2])]
    other = [name for name in other if name not in ("each", "ish", "total", "odd", "or", "so", "cash")]
    currency = " ".join(other) if other else next((_SIGNS[name] for name in names if name in _SIGNS), "")
    if re.match(r"(?:p|pence|cents)\b", after):
        return number / 100, currency
    if more and more[0][0] < 100:  # "3 pounds 50".
        number += more[0][0] / 100
    return number * (1000 if re.match(r"k\b", after) else 1), currency


def _measure(parts: Sequence[tuple[Decimal, str]]) -> tuple[Decimal, str]:
    number, after = parts[0]
    if re.match(r"k [a-z]", after) and not re.match("k (?:run|walk|swim|ride|race|row)", after):  # "10k steps".
        number, after = number * 1000, after[2:]
    if (unit := unit_named(after)) != SECONDS:
        return (number * 14 + parts[1][0], "lb") if unit in ("st", "stone") and parts[1:] else (number, unit)
    seconds, size = Decimal(0), 3600 * 60
    for number, after in parts:
        name = next((name for name in sorted(_TIMES, key=len, reverse=True) if after.startswith(name)), None)
        size = _TIMES[name] if name else size // 60  # As in "1h 20".
        seconds += (number + Decimal("0.5") * ("and a half" in after)) * size
    return seconds, SECONDS
