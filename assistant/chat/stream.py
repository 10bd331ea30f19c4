"""A reply as it is written."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from threading import Event
from time import perf_counter

from assistant.inference.model_queue import ModelQueue
from assistant.inference.protocol import CutShort, Stopped
from assistant.views.replies import Piece

Write = Callable[[Stopped], Generator[Piece | CutShort, None, None]]


def saying(*pieces: Piece) -> Write:
    """For the app's own words."""

    def write(_: Stopped) -> Generator[Piece, None, None]:
        yield from pieces

    return write


@dataclass(frozen=True)
class Written:
    text: str
    thinking: str
    tokens: int
    stopped: bool
    cut_short: bool
    first_token_at: float
    ended_at: float


class Stream:
    """Generates only as it is read, so that a stopped reply is kept exactly as far as it was seen.

    Make it inside a claim on the models, which it then holds until it ends.
    """

    def __init__(
        self, queue: ModelQueue, write: Write, keep: Callable[[Written], None], draws_on: Callable[[set[str]], bool]
    ) -> None:
        self.cut_short = False
        self.draws_on = draws_on
        self._queue = queue
        self._keep = keep
        self._stopping = Event()
        self._source: Generator[Piece | CutShort, None, None] | None = write(self._stopping.is_set)
        self._pieces: list[Piece] = []
        self._read = 0
        self._unread_since: float | None = perf_counter()
        self._first_token_at = 0.0
        self._failure: Exception | None = None
        queue.hand_to(self)

    @property
    def seconds_unread(self) -> float:
        return 0 if (since := self._unread_since) is None else perf_counter() - since

    def read(self) -> Piece | None:
        """The next piece, or None at the end."""
        if self._read == len(self._pieces):
            self._unread_since = None
            try:
                self.write_ahead()
            finally:
                self._unread_since = perf_counter()
        if self._read < len(self._pieces):
            self._read += 1
            return self._pieces[self._read - 1]
        if failure := self._failure:
            self._failure = None
            raise failure
        return None

    def write_ahead(self) -> None:
        """Write one piece, for the reader to find."""
        if self._source is None:
            return
        with self._queue.step:
            if self._source is None:
                return
            try:
                piece = None if self._stopping.is_set() else next(self._source, None)
            except Exception as error:
                self._failure = error
                self._end(stopped=True)
                return
            if isinstance(piece, Piece):
                self._first_token_at = self._first_token_at or perf_counter()
                self._pieces.append(piece)
            else:
                self.cut_short = piece is not None
                self._end(stopped=self._stopping.is_set())

    def stop(self) -> None:
        """Returns once what was written is kept."""
        if self._source is not None:
            self._stopping.set()
            with self._queue.step:
                if self._source is not None:
                    self._end(stopped=True)

    def _end(self, *, stopped: bool) -> None:
        assert self._source is not None
        try:
            self._source.close()
            text = "".join(piece.text for piece in self._pieces if not (piece.thinking or piece.aside))
            thinking = "".join(piece.text for piece in self._pieces if piece.thinking)
            times = self._first_token_at or perf_counter(), perf_counter()
            self._keep(Written(text, thinking, len(self._pieces), stopped, self.cut_short, *times))
        except Exception as error:
            # The reader hears of it, whichever thread ended the reply.
            self._failure = self._failure or error
        finally:
            self._source = None
            self._queue.release()
