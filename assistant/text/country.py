"""The country that this computer seems to be in, found with no network."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

from assistant.records import DateOrder

_ZONE_LINK = Path("/etc/localtime")
_ZONE_FILE = Path("/etc/timezone")
_MONTH_FIRST = frozenset({"US", "AS", "GU", "MP", "PR", "UM", "VI", "FM", "MH", "PW", "PH"})
_MIXED = frozenset({"BZ", "CA", "GH", "KE", "KY", "PA", "ZA"})
_YEAR_FIRST = frozenset({"CN", "HU", "IR", "JP", "KP", "KR", "LT", "MN", "TW"})  # Which settles neither order.
_SUNDAY_FIRST = frozenset({"US", "CA", "MX", "BR", "JP", "KR", "TW", "HK", "IN", "IL", "PH", "ZA", "CO", "PE", "SG"})


def local_country() -> str:
    """Its ISO 3166 code, or nothing. Not cached: laptops travel."""
    # The time zone outranks the language, as many people run American English abroad.
    return _zone_countries().get(_zone_name()) or _windows_country() or _language_country()


def usual_date_order() -> DateOrder | None:
    country = local_country()
    if country in _MIXED | _YEAR_FIRST or country not in _zone_countries().values():
        return None
    return "month first" if country in _MONTH_FIRST else "day first"


def week_starts_on_sunday() -> bool | None:
    country = local_country()
    return country in _SUNDAY_FIRST if country in _zone_countries().values() else None


def keeps_time_of(country: str, now: datetime) -> bool:
    zones = (zone for zone, its_country in _zone_countries().items() if its_country == country)
    return any(now.astimezone(ZoneInfo(zone)).utcoffset() == now.utcoffset() for zone in zones)


def _zone_name() -> str:
    name = os.environ.get("TZ", "")
    with suppress(OSError):
        # One step only: Oslo's file may itself be a link to Berlin's.
        name = name or str(_ZONE_LINK.readlink())
    with suppress(OSError, UnicodeError):
        name = name or _ZONE_FILE.read_text("ascii").strip()
    return re.sub(r"^:?(.*zoneinfo[^/]*/)?(posix/|right/)?", "", name)


@cache
def _zone_countries() -> dict[str, str]:
    folder = files("tzdata.zoneinfo")
    rows = (line.split("\t") for line in folder.joinpath("zone.tab").read_text("utf-8").splitlines())
    countries = {row[2]: row[0] for row in rows if not row[0].startswith("#")}
    # Old names are still in use, such as Asia/Calcutta. Those without a slash, such as CET, may span countries.
    links = re.findall(r"(?m)^L (\S+) (\S+/\S+)$", folder.joinpath("tzdata.zi").read_text("utf-8"))
    return {old: countries[new] for new, old in links if new in countries} | countries


def _windows_country() -> str:
    """A Windows time zone spans countries, so it can only confirm the region setting, which may be a default."""
    country = ""
    if sys.platform == "win32":
        name = ctypes.create_unicode_buffer(16)
        with suppress(AttributeError):  # Windows has had the function since 2017.
            ctypes.windll.kernel32.GetUserDefaultGeoName(name, len(name))
        country = name.value
    return country if keeps_time_of(country, datetime.now().astimezone()) else ""


def _language_country() -> str:
    settings = (os.environ.get(name, "") for name in ("LC_ALL", "LC_TELEPHONE", "LANG"))
    return next((found[1] for setting in settings if (found := re.match(r"[a-z]{2,3}_([A-Z]{2})\b", setting))), "")
