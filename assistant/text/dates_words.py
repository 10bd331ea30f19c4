"""The words of the calendar, folded, in English and the common languages of western Europe."""

import re
from collections.abc import Iterable

from dateutil.relativedelta import relativedelta


def _numbered(first: int, *groups: str) -> dict[str, int]:
    return {word: number for number, group in enumerate(groups, first) for word in group.split()}


def any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(map(re.escape, sorted(words, key=len, reverse=True))) + ")"


ENGLISH_MONTHS = _numbered(
    1,
    *("january jan", "february feb febuary", "march mar", "april apr", "may", "june jun", "july jul", "august aug"),
    *("september sep sept", "october oct", "november nov", "december dec"),
)
MONTHS = ENGLISH_MONTHS | _numbered(
    1,
    *("januar enero janvier gennaio janeiro", "februar febrero fevrier febbraio fevereiro", "marz marzo mars marco"),
    *("abril avril aprile", "mai mayo maggio maio", "juni junio juin giugno junho", "juli julio juillet luglio julho"),
    *("agosto aout", "septiembre septembre settembre setembro", "oktober octubre octobre ottobre outubro"),
    *("noviembre novembre novembro", "dezember diciembre decembre dicembre dezembro"),
)
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
WEEKDAYS = _numbered(
    0,
    "monday mon montag lunes lundi lunedi segunda-feira",
    "tuesday tue tues dienstag martes mardi martedi terca-feira",
    "wednesday wed weds wensday wednsday mittwoch miercoles mercredi mercoledi quarta-feira",
    "thursday thu thur thurs donnerstag jueves jeudi giovedi quinta-feira",
    "friday fri freitag viernes vendredi venerdi sexta-feira",
    "saturday sat samstag sabado samedi sabato",
    "sunday sun sonntag domingo dimanche domenica",
)
ALSO_OTHER_WORDS = frozenset(
    {"mon", "wed", "sat", "sun", "may", "mar", "march", "jan", "mars", "marco", "mayo", "mai", "tomo"}
)
NEAR_DAYS = {
    **dict.fromkeys(("day before yesterday", "night before last", "vorgestern", "anteayer", "avant-hier"), -2),
    **dict.fromkeys(("day before last", "night before yesterday"), -2),
    **dict.fromkeys(("yesterday", "yday", "yesturday", "last night", "last nite", "gestern", "ayer", "anoche"), -1),
    **dict.fromkeys(("ieri", "ontem", "hier soir", "gisteren", "wczoraj", "вчера"), -1),
    **dict.fromkeys(("today", "tonight", "tonite", "2day", "this morning", "this afternoon", "this evening"), 0),
    **dict.fromkeys(("this arvo", "heute", "hoy", "esta noche", "aujourd'hui", "ce soir", "oggi", "hoje"), 0),
    **dict.fromkeys(("tomorrow", "tomorow", "tommorow", "tommorrow", "tomoz", "tomo", "tmrw", "tmr", "tmw"), 1),
    **dict.fromkeys(("2moro", "2morrow", "morgen", "manana", "demain", "domani", "amanha"), 1),
    **dict.fromkeys(("day after tomorrow", "day after tmrw", "day after next", "ubermorgen", "pasado manana"), 2),
    **dict.fromkeys(("apres-demain", "dopodomani"), 2),
}
HOLIDAYS = {
    **dict.fromkeys(("christmas eve", "xmas eve"), (12, 24)),
    **dict.fromkeys(("christmas day", "xmas day", "christmas", "xmas"), (12, 25)),
    **dict.fromkeys(("new year's eve", "new years eve", "nye", "hogmanay"), (12, 31)),
    **dict.fromkeys(("new year's day", "new years day"), (1, 1)),
    **dict.fromkeys(("valentine's day", "valentines day", "valentine's", "valentines"), (2, 14)),
    **dict.fromkeys(("st patrick's day", "st patricks day", "st. patrick's day"), (3, 17)),
    **dict.fromkeys(("april fools", "april fool's"), (4, 1)),
    "boxing day": (12, 26),
    **dict.fromkeys(("halloween", "hallowe'en"), (10, 31)),
    "bonfire night": (11, 5),
}
FROM_EASTER = {"good friday": -2, "easter monday": 1, "easter sunday": 0, "easter": 0}
FEASTS = {  # The first day, and how many there are.
    **dict.fromkeys(("christmas", "xmas"), ("christmas eve", 3)),
    **dict.fromkeys(("new year", "new years", "new year's"), ("new year's eve", 2)),
    "easter": ("easter sunday", 2),
}
UNITS = {
    "hour": relativedelta(hours=1),
    **dict.fromkeys(("day", "night", "sleep"), relativedelta(days=1)),
    **dict.fromkeys(("week", "wk"), relativedelta(weeks=1)),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    **dict.fromkeys(("year", "yr"), relativedelta(years=1)),
}
COUNTS = _numbered(
    1,
    *("one a an", "two couple", "three few", "four several", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
) | {"thirty": 30, "forty": 40, "sixty": 60, "ninety": 90}
_FIRST_NINE = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
ORDINALS = _numbered(
    1,
    *_FIRST_NINE,
    *("tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth"),
    *(
        "eighteenth",
        "nineteenth",
        "twentieth",
        *(f"twenty-{word}" for word in _FIRST_NINE),
        "thirtieth",
        "thirty-first",
    ),
)
ORDINALS |= {word.replace("-", " "): number for word, number in ORDINALS.items()}
