import re
from pathlib import Path

import msgspec
import pytest
import tomlkit

from assistant import settings
from assistant.errors import BadInput, StorageError
from assistant.settings import Settings, load_settings, profile_folder, save_settings, settings_file


def write(content):
    settings_file().parent.mkdir(exist_ok=True)
    settings_file().write_bytes(content if isinstance(content, bytes) else content.encode())


def test_no_file_means_the_defaults_and_reading_makes_none():
    assert load_settings() == Settings()
    assert not settings_file().exists()


@pytest.mark.parametrize(
    "content",
    [
        "temperature = 0.7\nfollow_ups = false\n",
        "\ufefftemperature = 0.7\r\nfollow_ups = false\r\n",
        "\n\n  Temperature=0.7  # café\n\nFOLLOW-UPS = false",
        'temperature = "0.7"\nfollow_ups = "False"\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    write(content)
    assert load_settings() == Settings(temperature=0.7, follow_ups=False)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("temperature = 9", "`temperature` can't be 9"),
        ("temperature = nan", "`temperature` can't be nan"),
        ('context_tokens = "lots"', "`context_tokens` can't be 'lots'"),
        ('theme = "blue"', "dark, light"),
        ("temprature = 1", "no setting `temprature`"),
        ("learn = true\nmodel = qwen", "line 2"),
        ("learn = true\nLearn = false", "`learn` is set twice"),
        ("learn = true".encode("utf-16"), "not in UTF-8"),
    ],
)
def test_a_bad_value_is_reported_by_name_and_never_overwritten(content, named):
    write(content)
    before = settings_file().read_bytes()
    for action in (load_settings, lambda: save_settings(threads=1)):
        with pytest.raises(BadInput, match=re.escape(named)) as error:
            action()
        assert str(settings_file()) in str(error.value)
    assert settings_file().read_bytes() == before


def test_saving_keeps_comments_and_tables_and_none_restores_a_default():
    write('# Mine\nthreads = 2  # The fan is loud\nlearn = false\n\n[keys]\n"new" = "f2"\n')
    assert save_settings(theme="light", learn=None) == Settings(threads=2, theme="light", keys={"new": "f2"})
    assert load_settings() == Settings(threads=2, theme="light", keys={"new": "f2"})
    assert "# Mine" in settings_file().read_text()
    assert "# The fan is loud" in settings_file().read_text()


def test_saving_finds_a_setting_however_it_was_spelled():
    write("Follow-Ups = false\nTheme = 'Light'\n")
    assert load_settings() == Settings(follow_ups=False, theme="light")
    assert save_settings(follow_ups=None, theme="dark") == load_settings() == Settings()


def test_a_bad_value_is_not_saved():
    with pytest.raises(BadInput, match="top_p"):
        save_settings(top_p=0)
    assert not settings_file().exists()


def test_a_file_that_cannot_be_written_is_a_plain_error():
    settings_file().with_suffix(".new").mkdir(parents=True)
    with pytest.raises(StorageError, match="Can't write"):
        save_settings(learn=False)


def test_home_holds_everything_unless_the_models_are_placed_elsewhere(home, monkeypatch, tmp_path):
    monkeypatch.delenv("FIRESIDE_MODELS")
    assert all(path.is_relative_to(home) for path in (settings_file(), profile_folder(), settings.models_folder()))
    monkeypatch.setenv("FIRESIDE_MODELS", str(tmp_path / "models"))
    assert settings.models_folder() == tmp_path / "models"


@pytest.mark.parametrize("name", ["", "..", "../other", "a/b", "a\\b", "-x", "a b", "a\n", "x" * 65])
def test_a_profile_name_cannot_leave_the_profiles_folder(name):
    with pytest.raises(BadInput, match="profile's name"):
        profile_folder(name)


def test_a_profile_is_the_same_however_its_name_is_typed():
    assert profile_folder("CAFÉ") == profile_folder("café") == profile_folder("cafe\u0301")


def test_the_manual_gives_every_setting_with_its_default():
    page = (Path(__file__).parents[1] / "docs" / "settings.md").read_text("utf-8")
    documented = dict(re.findall(r"^\| `([a-z_]+)` \| (\S+) \|", page, re.MULTILINE))
    defaults = msgspec.structs.asdict(Settings())
    in_toml = {
        name: f"`{tomlkit.item(value).as_string()}`" for name, value in defaults.items() if value not in (None, {})
    }
    assert documented == dict.fromkeys(defaults, "none") | in_toml
