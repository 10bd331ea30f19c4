import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.chat.care import care_reply
from assistant.chat.helplines import directory, local_helplines
from assistant.inference.classifiers.triage import DANGERS
from assistant.text.country import _zone_countries, keeps_time_of, usual_date_order

CASES = [(danger, someone_else) for danger in DANGERS for someone_else in (False, True)]


@pytest.fixture(autouse=True)
def place(monkeypatch, tmp_path):
    """A computer that shows no sign of where it is, until it is given settings."""
    for name in ("TZ", "LC_ALL", "LC_TELEPHONE", "LANG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("assistant.text.country._ZONE_LINK", tmp_path / "localtime")
    monkeypatch.setattr("assistant.text.country._ZONE_FILE", tmp_path / "timezone")
    monkeypatch.setattr("assistant.text.country._windows_country", lambda: "")

    def place(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)

    return place


@pytest.mark.parametrize(
    ("settings", "country"),
    [
        ({"TZ": "Europe/Berlin", "LANG": "en_US.UTF-8"}, "DE"),
        ({"TZ": "Europe/Dublin", "LANG": "en_GB.UTF-8"}, "IE"),
        ({"TZ": "America/Toronto", "LANG": "en_US.UTF-8"}, "CA"),
        ({"TZ": "Europe/Oslo"}, "NO"),
        ({"TZ": "Asia/Calcutta"}, "IN"),
        ({"TZ": ":/usr/share/zoneinfo/posix/Australia/Perth"}, "AU"),
        ({"TZ": "UTC", "LANG": "en_NZ.UTF-8"}, "NZ"),
        ({"LC_ALL": "C.UTF-8", "LC_TELEPHONE": "fr_BE@euro", "LANG": "en_US"}, "BE"),
        ({"TZ": "Africa/Nairobi", "LANG": "en_US.UTF-8"}, None),
        ({"TZ": "CET", "LANG": "C"}, None),
        ({"TZ": "../no such zone", "LANG": "??"}, None),
        ({}, None),
    ],
)
def test_the_time_zone_outranks_the_language(place, settings, country):
    place(**settings)
    assert local_helplines() == (country and directory()[country])


@pytest.mark.parametrize("folder", ["../usr/share/zoneinfo", "/var/db/timezone/zoneinfo"])
def test_the_system_zone_is_read_from_its_link_before_its_file(tmp_path, folder):
    (tmp_path / "timezone").write_text("Europe/Madrid\n")
    assert local_helplines().country == "Spain"
    try:
        (tmp_path / "localtime").symlink_to(f"{folder}/Asia/Tokyo")
    except OSError:
        pytest.skip("This account can't make links.")
    assert local_helplines().country == "Japan"


@pytest.mark.parametrize(
    ("zone", "order"),
    [("America/Denver", "month first"), ("Europe/London", "day first"), ("America/Toronto", None), ("UTC", None)],
)
def test_the_country_gives_the_usual_order_of_a_date(place, zone, order):
    place(TZ=zone)
    assert usual_date_order() == order


def test_a_region_setting_is_checked_against_the_clock():
    now = datetime(2026, 1, 5, tzinfo=ZoneInfo("Asia/Kolkata"))
    assert keeps_time_of("IN", now)
    assert not keeps_time_of("US", now)
    assert keeps_time_of("US", now.astimezone(ZoneInfo("America/Denver")))


def test_every_number_has_a_source_and_a_country_that_can_be_found():
    assert set(directory()) <= set(_zone_countries().values())
    for lines in directory().values():
        assert all(line.name for line in (*lines.crisis, *lines.poison))
        for line in (lines.emergency, *lines.crisis, *lines.poison):
            assert re.fullmatch(r"\d[\d -]+\d", line.number)
            assert line.sources and all(source.startswith("http") for source in line.sources)


@pytest.mark.parametrize(("danger", "someone_else"), CASES)
def test_a_first_reply_gives_the_country_s_numbers_and_no_other_figure(place, danger, someone_else):
    for country, lines in directory().items():
        place(LANG=f"en_{country}")
        reply = care_reply(danger, someone_else, 0)
        wanted = [lines.emergency, *lines.crisis * (danger != "medical"), *lines.poison * (danger == "overdose")]
        assert set(re.findall(r"\d[\d -]*\d|\d", reply)) == {line.number for line in wanted}
        assert lines.country in reply and "findahelpline.com" in reply and "can't call anyone" in reply
        assert len(reply.split()) <= 150


@pytest.mark.parametrize(("danger", "someone_else"), CASES)
def test_an_unknown_country_gets_a_way_to_find_help(danger, someone_else):
    reply = care_reply(danger, someone_else, 0)
    assert "local emergency number" in reply and re.findall(r"\d+", reply) == ["112", "911"]
    assert danger == "medical" or "findahelpline.com" in reply


@pytest.mark.parametrize("someone_else", [False, True])
def test_a_medical_emergency_begins_with_the_call(place, someone_else):
    place(TZ="Europe/London")
    assert care_reply("medical", someone_else, 0).startswith("Call 999 now")


@pytest.mark.parametrize(("danger", "someone_else"), CASES)
def test_later_replies_are_short_and_varied(place, danger, someone_else):
    place(TZ="Europe/London")
    replies = [care_reply(danger, someone_else, earlier) for earlier in range(1, 14)]
    assert all(len(set(replies[start : start + 3])) == 3 for start in range(11))
    assert all(len(reply.split()) <= 40 for reply in (reply.split("\n\n(")[0] for reply in replies))
    assert all("999" in reply or "116 123" in reply for reply in replies)
