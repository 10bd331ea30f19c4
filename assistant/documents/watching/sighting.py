"""A watched folder as it is at one moment, and whether a file that is not in it was deleted or is only out of reach."""

import os
from dataclasses import dataclass
from pathlib import Path

from assistant.documents.notes import Notes, is_blank
from assistant.errors import BadInput
from assistant.files.kinds import RECORDINGS
from assistant.files.paths import storable
from assistant.files.survey import Survey, is_inside, survey
from assistant.records import WatchedFolder
from assistant.vault.access import RecordWriter


@dataclass(frozen=True)
class File:
    key: str  # The id of its SeenFile.
    folder: WatchedFolder
    path: Path  # As it was reached.
    real: str
    status: os.stat_result

    @property
    def stamp(self) -> str:
        return f"{self.status.st_size} {self.status.st_mtime_ns} {self.status.st_ctime_ns}"


class Sighting:
    def __init__(self, store: RecordWriter, folder: WatchedFolder, notes: Notes, own_folder: str) -> None:
        """`own_folder` is the vault's, whose files change whenever one is read."""

        def is_wanted(path: str) -> bool:
            return not (path.lower().endswith(RECORDINGS) or is_inside(path, own_folder) or notes.is_attachment(path))

        self.folder = folder
        self._hash = store.keyed_hash
        try:
            self._survey = survey(folder.path, is_wanted)
        except BadInput as error:
            self._survey = Survey([folder.path], unreadable={folder.path: OSError(0, str(error))})
        self.tops, self.inner = self._survey.tops, [*self._survey.filled, *self._survey.empty]
        self.files = [
            File(self._key(f"{folder.project} {real}"), folder, Path(found.path), storable(real), found.status)
            for real, found in self._survey.files.items()
            if not is_blank(found.path, found.status.st_size)
        ]

    @property
    def inodes(self) -> dict[str, str]:
        return self.folder.inodes | {self._key(real): str(inode) for real, inode in self._survey.filled.items()}

    def out_of_reach(self, missing: list[str]) -> dict[str, str]:
        """Given the paths of the documents whose files were not found: the places that hide some, and why."""
        places = {storable(real): _why(error) for real, error in self._survey.unreadable.items()}
        for real, inode in self._survey.empty.items():
            # A drive that is not mounted leaves another folder, an empty one, under the same name.
            is_another = self.folder.inodes.get(self._key(real), str(inode)) != str(inode)
            if is_another or real in self.tops:
                hidden = sum(is_inside(path, storable(real)) for path in missing)
                if hidden > (not is_another):
                    places[storable(real)] = "It is empty, as if its drive were unplugged."
        return places

    def may_hide(self, path: str, places: dict[str, str]) -> bool:
        """What lies under none of the tops was reached by a link, which may be in any of those places."""
        if any(is_inside(path, storable(top)) for top in self.tops):
            return any(is_inside(path, place) for place in places)
        return bool(places)

    def _key(self, words: str) -> str:
        return self._hash(b"watched " + os.fsencode(words))[:32]


def _why(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "It is not there. Its drive may be unplugged."
    return f"It can't be read: {error.strerror}." if error.errno else str(error.strerror)
