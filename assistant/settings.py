"""The user's folders, and the one settings file."""

import os
import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs
import tomlkit
from msgspec import Meta
from tomlkit.exceptions import TOMLKitError

from assistant.errors import BadInput, StorageError

DEFAULT_PROFILE = "default"
_APP_NAME = "fireside"
_PROFILE_NAME = re.compile(r"\w[\w-]{0,63}")
_GONE = {
    "retention_days": "It erases nothing now. Set each vault's own with `fireside vault retention DAYS`",
    "encoder": "One encoder now serves every language. Run `fireside models pull` if it is missing",
}


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Shared by all profiles and stored in the clear, so nothing personal belongs here."""

    model: str | None = None
    context_tokens: Annotated[int, Meta(ge=1024, le=1_048_576)] = 4096
    max_reply_tokens: Annotated[int, Meta(ge=1)] = 1024
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None  # None is what the model's maker advises.
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    thinking: bool = False
    tools: bool = False
    threads: Annotated[int, Meta(ge=0, le=1024)] = 0  # 0 chooses by itself.
    gpu_layers: Annotated[int, Meta(ge=-1)] = -1  # -1 is all of them.
    learn: bool = True
    follow_ups: bool = True
    today: bool = True  # A new chat opens with what is on.
    notification_words: bool = False
    lock_after_minutes: Annotated[float, Meta(ge=0, le=100_000)] = 15  # 0 never locks.
    theme: Literal["dark", "light"] = "dark"
    list_chats: bool = True  # Beside the open one, in a wide window.
    keys: dict[str, str] = {}


def _folder_from(variable: str) -> Path | None:
    return Path(value).expanduser() if (value := os.environ.get(variable)) else None


def data_folder() -> Path:
    return _folder_from("FIRESIDE_HOME") or platformdirs.user_data_path(_APP_NAME, appauthor=False)


def settings_file() -> Path:
    return (
        _folder_from("FIRESIDE_HOME") or platformdirs.user_config_path(_APP_NAME, appauthor=False)
    ) / "settings.toml"


def models_folder() -> Path:
    return _folder_from("FIRESIDE_MODELS") or data_folder() / "models"


def cache_folder() -> Path:
    """For what can be made again, and holds nothing that a user said."""
    return data_folder() / "cache"


def profiles_folder() -> Path:
    return data_folder() / "profiles"


def profile_folder(name: str = DEFAULT_PROFILE) -> Path:
    name = unicodedata.normalize("NFC", name)
    if not _PROFILE_NAME.fullmatch(name):
        raise BadInput("A profile's name is 1 to 64 letters, digits, '_' or '-', and does not start with '-'.")
    # Folded, so that a name means the same profile on every file system.
    return profiles_folder() / name.casefold()


def load_settings() -> Settings:
    return _validated(_read().unwrap())


def settings_notices() -> list[str]:
    """Of lines that an earlier version heeded."""
    gone = (name for name in map(_field_name, _read()) if name in _GONE)
    return [
        f"`{name}` is no longer a setting. {_GONE[name]}, and delete that line of {settings_file()}." for name in gone
    ]


def settings_stamp() -> int | None:
    """Changes whenever the file does."""
    try:
        return settings_file().stat().st_mtime_ns
    except OSError:
        return None


def save_settings(**changes: Any) -> Settings:
    """Change some settings, keeping the user's comments. None restores a default."""
    document = _read()
    as_written = {_field_name(written): written for written in document}
    for field, value in changes.items():
        name = as_written.get(field, field)
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    settings = _validated(document.unwrap())
    path = settings_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".new")
        unfinished.write_bytes(tomlkit.dumps(document).encode())
        unfinished.replace(path)
    except OSError as error:
        raise StorageError(f"Can't write {path}: {error.strerror}. Check the disk's space and permissions.") from None
    return settings


def _read() -> tomlkit.TOMLDocument:
    path = settings_file()
    try:
        return tomlkit.parse(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return tomlkit.document()
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not in UTF-8, which TOML requires. Save it again as UTF-8.") from None
    except TOMLKitError as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Correct that line.") from None
    except OSError as error:
        raise BadInput(f"Can't read {path}: {error.strerror}.") from None


def _field_name(written: str) -> str:
    return written.lower().replace("-", "_")


def _validated(values: dict[str, Any]) -> Settings:
    fields = {field.name: field.type for field in msgspec.structs.fields(Settings)}
    checked = {}
    for written, value in values.items():
        name = _field_name(written)
        if name in _GONE:
            continue
        if name in checked:
            raise BadInput(f"{settings_file()}: `{name}` is set twice. Delete one of the two lines.")
        if name == "theme" and isinstance(value, str):
            value = value.lower()
        if name not in fields:
            raise BadInput(
                f"{settings_file()}: there is no setting `{written}`. The settings are: {', '.join(fields)}."
            )
        try:
            checked[name] = msgspec.convert(value, fields[name], strict=False)
        except msgspec.ValidationError as error:
            choices = getattr(fields[name], "__args__", ())
            reason = f"Expected one of {', '.join(choices)}" if choices and isinstance(choices[0], str) else error
            raise BadInput(f"{settings_file()}: `{name}` can't be {value!r}. {reason}.") from None
    return Settings(**checked)
