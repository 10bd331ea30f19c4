"""Carries a folder between computers as badly as it can, short of losing a file for good."""

from pathlib import Path


class Carrier:
    def __init__(self, folders):
        self.folders = list(folders)
        self.under_way = []  # Each is a folder, a name, and the content, or None for a deletion.
        self.delivered = []
        self._seen = {folder: set() for folder in self.folders}
        self._contents = {}

    def notice(self):
        """Picks up what the computers have written and deleted."""
        for folder in self.folders:
            names = {file.name for file in folder.iterdir()}
            for name in sorted(names ^ self._seen[folder]):
                content = (folder / name).read_bytes() if name in names else None
                if content is not None:
                    assert name not in self._contents, "Two computers wrote one file"
                    self._contents[name] = content
                self.under_way += [(other, name, content) for other in self.folders if other != folder]
            for name in names & self._seen[folder]:
                assert self._contents[name].startswith((folder / name).read_bytes()), "A file was changed in place"
            self._seen[folder] = names

    def deliver(self, pick, *, share=1.0):
        """With a share below 1, only the start of the file arrives, and the rest is still to come."""
        self.notice()
        if self.under_way:
            place = pick % len(self.under_way)
            folder, name, content = self.under_way[place]
            if content is None or share == 1:
                self.delivered.append(self.under_way.pop(place))
            self._put(folder, name, content and content[: int(len(content) * share)])

    def repeat(self, pick, *, as_a_copy):
        """Even one that has been deleted since."""
        self.notice()
        if old := [delivery for delivery in self.delivered if delivery[2]]:
            folder, name, content = old[pick % len(old)]
            if as_a_copy:
                name = f"{Path(name).stem} (conflicted copy {len(self._contents)}){Path(name).suffix}"
                self._contents[name] = content
            self._put(folder, name, content)

    def deliver_all(self):
        """Returns whether there was anything."""
        self.notice()
        had_work = bool(self.under_way)
        while self.under_way:
            self.deliver(0)
        return had_work

    def _put(self, folder, name, content):
        if content is None:
            (folder / name).unlink(missing_ok=True)
            self._seen[folder].discard(name)
        else:
            (folder / name).write_bytes(content)
            self._seen[folder].add(name)
