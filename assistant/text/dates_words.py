"""The words of the calendar, folded, in English and the common languages of western Europe."""

import re
from collections.abc import Iterable


def _numbered(first: int, *groups: str) -> dict[str, int]:
    return {word: number for number, group in enumerate(groups, first) for word in group.split()}


def any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(map(re.escape, sorted(words, key=len, reverse=True))) + ")"


MONTHS = _numbered(
    1,
    "january jan januar enero janvier gennaio janeiro",
    "february feb febuary februar febrero fevrier febbraio fevereiro",
    "march mar marz marzo mars marco",
    "april apr abril avril aprile",
    "may mai mayo maggio maio",
    "june jun juni junio juin giugno junho",
    "july jul juli julio juillet luglio julho",
    "august aug agosto aout",
    "september sep sept septiembre septembre settembre setembro",
    "october oct oktober octubre octobre ottobre outubro",
    "november nov noviembre novembre novembro",
    "december dec dezember diciembre decembre dicembre dezembro",
)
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
ALSO_OTHER_WORDS = frozenset({"mon", "wed", "sat", "sun", "may", "mar", "march", "jan", "mars", "marco", "mayo", "mai"})
NEAR_DAYS = {
    **dict.fromkeys(("day before yesterday", "night before last", "vorgestern", "anteayer", "avant-hier"), -2),
    **dict.fromkeys(("yesterday", "yday", "yesturday", "last night", "last nite", "gestern", "ayer", "anoche"), -1),
    **dict.fromkeys(("ieri", "ontem", "hier soir"), -1),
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
    "halloween": (10, 31),
    "bonfire night": (11, 5),
}
FROM_EASTER = {"good friday": -2, "easter monday": 1, "easter sunday": 0, "easter": 0}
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
