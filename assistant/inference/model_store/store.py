"""The models on this computer, by name. Light to import, and only `pull` reaches beyond this computer."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from assistant.errors import ModelError
from assistant.inference.gguf_header import read_header
from assistant.inference.model_store.catalogue import STARTER, catalogue, total_memory
from assistant.inference.model_store.inventory import BUNDLED, Inventory
from assistant.inference.model_store.staging_folder import Progress, StagingFolder
from assistant.inference.servers import ServedModel, list_served
from assistant.inference.servers.address import local_addresses
from assistant.settings import load_settings, models_folder
from assistant.views.models import Addition, ModelEntry

_SHARE_OF_MEMORY = 0.65
_ADDRESS = re.compile(r"\w+://|(localhost|[\w-]+(\.[\w-]+)+|\[[\w:.]+\]):\d+(/|$)", re.IGNORECASE)


class ModelStore:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = Path(folder) if folder else models_folder()
        self._inventory = Inventory(self.folder)

    def entries(self) -> list[ModelEntry]:
        """The catalogue, what the user added, then what other apps keep."""
        return self._inventory.listed()

    def entry(self, name: str) -> ModelEntry:
        if entry := self._inventory.resolve(name):
            return entry
        if is_address(name):
            raise ModelError(
                f"That is a server's address. Run `fireside models add {name}`, and choose from its models."
            )
        raise ModelError(f"No model or GGUF file is called {name!r}. Run `fireside models list` to see the names.")

    def locate(self, name: str) -> Path | ServedModel:
        """An encoder's folder, a chat model's file or the server that runs it, given a name or the path of a GGUF."""
        entry = self.entry(name)
        if place := self._inventory.place(entry):
            return place
        if added := self._inventory.added.files().get(entry.name.casefold()):
            raise ModelError(f"{name} was added from {added}, which is gone. Put it back, or add it from where it is.")
        raise ModelError(
            f"The model {entry.name} is not installed. Run `fireside models pull {entry.name}` "
            "or, with no network, `fireside models add FOLDER`."
        )

    def path(self, name: str) -> Path:
        if isinstance(place := self.locate(name), ServedModel):
            raise ModelError(f"{name} is run by the server at {place.url}, and is not a file. Choose another model.")
        return place

    def installed(self, name: str) -> bool:
        return bool((entry := self._inventory.resolve(name)) and self._inventory.place(entry))

    def verify(self, name: str) -> str:
        """Says where a chat model is. Raises ModelError unless its file is whole, or its server offers it now."""
        if isinstance(place := self.locate(name), Path):
            read_header(place)
            return str(place)
        listing = list_served(place.url)
        if place.name not in (model.name for model in listing.models):
            reason = dict(listing.refused).get(place.name, f"Run `fireside models add {place.url}` to see what it has.")
            raise ModelError(f"The server at {place.url} no longer offers {place.name}. {reason}")
        return place.url

    def missing(self, chat_model: str | None) -> list[ModelEntry]:
        """What must still be pulled before a chat with this model: the encoders first."""
        needed = [entry for entry in catalogue().values() if entry.kind == "encoder"]
        if chat_model:
            needed.append(self.entry(chat_model))
        return [entry for entry in needed if not self._inventory.place(entry)]

    def chosen(self) -> str | None:
        """The chat model in the settings or, failing that, the best one that was pulled or added as a file."""
        own = (entry for entry in self._inventory.own().values() if entry.kind == "chat" and entry.origin != "server")
        return load_settings().model or next((entry.name for entry in own if self._inventory.place(entry)), None)

    def recommended(self) -> ModelEntry:
        """The best chat model that the disk has room for, and that leaves memory for other work."""
        return self._suitable()[0]

    def fallbacks(self, name: str) -> list[ModelEntry]:
        """What to offer when a chat model can't be had: the smaller ones, down to the starter."""
        failed = catalogue().get(name.casefold())
        return [entry for entry in self._suitable() if not failed or entry.memory < failed.memory]

    def pull(self, name: str, progress: Progress = lambda *_: None, stopped: Callable[[], bool] = bool) -> Path:
        """Download a model unless it is here. A stop raises Cancelled."""
        if (entry := catalogue().get(name.casefold())) and not self._inventory.place(entry):
            with self._writing():
                StagingFolder(self.folder, entry).pull(progress, stopped)
        return self.path(name)

    def add(self, place: str | Path) -> Addition:
        """Take in a GGUF, or every model in a folder or on a server. Only what is not a GGUF is copied."""
        from assistant.inference.model_store.model_files import find_models

        if not str(place).strip():
            raise ModelError("Give a GGUF file, a folder of models, or the address of a server on this computer.")
        if isinstance(place, str) and is_address(place):
            return self._add_server(place)
        names = []
        for found in find_models(Path(os.path.expanduser(place)).absolute()):  # noqa: PTH111 - Path raises on "~typo".
            with self._writing():
                if isinstance(found.model, str):
                    names.append(self._inventory.record_file(found.model, found.path))
                    continue
                if not self.installed(found.model.name):
                    StagingFolder(self.folder, found.model).copy(found.model, found.path, lambda *_: None)
            names.append(found.model.name)
        return Addition([self.entry(name) for name in dict.fromkeys(names)])

    def remove(self, name: str) -> list[str]:
        """Delete a pulled model, or forget an added one or a whole server. Returns the names that are gone."""
        with self._writing():
            if is_address(name) and not self._inventory.resolve(name):
                return self._forget_server(name)
            self._remove(entry := self.entry(name))
        return [entry.name]

    def _remove(self, entry: ModelEntry) -> None:
        """Nothing that belongs to the user or to another app is deleted."""
        record, staging = self._inventory.added, StagingFolder(self.folder, entry)
        files, served = record.files(), record.served()
        owned = [path for path in (staging.destination, staging.folder) if entry.repository and path.exists()]
        if entry.origin == "app":
            raise ModelError(f"{entry.name} belongs to another app. Remove it there: Fireside never deletes it.")
        if entry.origin == "server":
            del served[entry.name]
            record.save_served(served)
        elif files.pop(entry.name.casefold(), None):
            record.save_files(files)
        elif not owned:
            bundled = self.installed(entry.name) and self.path(entry.name).parent == BUNDLED
            reason = "is part of the app" if bundled else "is not installed"
            raise ModelError(f"{entry.name} {reason}, so there is nothing to remove.")
        for path in owned:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def _suitable(self) -> list[ModelEntry]:
        """Best first, and ending with the starter whatever the computer."""
        memory, encoders = total_memory() * _SHARE_OF_MEMORY, sum(entry.size for entry in self.missing(None))

        def suits(entry: ModelEntry) -> bool:
            return entry.memory <= memory and (
                self.installed(entry.name) or StagingFolder(self.folder, entry).fits(encoders)
            )

        offered = (entry for entry in catalogue().values() if entry.kind == "chat" and entry.recommend)
        return [entry for entry in offered if entry.name == STARTER or suits(entry)]

    def _add_server(self, address: str) -> Addition:
        listing = list_served(address)
        urls = {model.url for model in listing.models} or set(map(str, local_addresses(address)))
        with self._writing():
            names = self._inventory.record_served(urls, listing.models)
        if not names:
            reasons = "".join(f"\nLeft out {name}: {reason}" for name, reason in listing.refused)
            raise ModelError(f"That server has no chat model to use. Give it one, and add it again.{reasons}")
        return Addition([self.entry(name) for name in names], listing.refused)

    def _forget_server(self, address: str) -> list[str]:
        urls = set(map(str, local_addresses(address)))
        names = [name for name, model in self._inventory.added.served().items() if model.url in urls]
        if not names:
            raise ModelError("No server was added at that address. Run `fireside models list` to see those that were.")
        self._inventory.record_served(urls, [])
        return names

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ModelError(
                f"Can't change the models in {self.folder}: {error.strerror or error}. "
                "Check the disk's space and permissions, or set FIRESIDE_MODELS to another folder."
            ) from None


def is_address(typed: str) -> bool:
    """Whether it is meant as a server's address, and not as a path or a name."""
    return bool(_ADDRESS.match(typed.strip())) and not os.path.exists(typed)  # noqa: PTH110 - it never raises.
