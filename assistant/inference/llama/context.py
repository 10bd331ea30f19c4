"""A llama.cpp context, and the tokens that its cache holds."""

import ctypes
from collections.abc import Sequence
from typing import Any

import llama_cpp

from assistant.errors import ModelError, PromptTooLong
from assistant.inference.llama.abort_callback import abort_when
from assistant.inference.llama.vocabulary import after_last_marker
from assistant.inference.llama.weights import Weights, free_with
from assistant.inference.protocol import Stopped
from assistant.inference.threads import Threads

_BATCH = 64  # Longer ones are no quicker on a CPU, and their attention takes more memory.
_BATCH_ON_A_GPU = 256
_LONGEST_FOR_FLASH_ATTENTION = 512  # On a CPU. In a long chat it halves the speed of a reply.
_ABORTED = 2
# Work done ahead is interrupted at every few keys, and loses the batch that it was in. So its batches are short.
_WORK_A_BATCH_AHEAD = 24_000_000_000  # Tokens times parameters.
_LEAST_BATCH_AHEAD = 16
_GRACE_AHEAD_SECONDS = 0.08
_UNSETTLED_TOKENS = 8  # The end of a prompt that the next may spell otherwise: a last word, an empty thought.
_CHECKPOINTS_OF_A_KIND = 2
_STATE_ONLY = llama_cpp.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY


class Context:
    def __init__(self, weights: Weights, size: int, threads: Threads) -> None:
        self.size = size
        self.tokens: list[int] = []
        self._logits_after: int | None = None  # How many tokens the logits at hand follow.
        self._weights = weights
        self._threads = threads
        self._batch = _BATCH_ON_A_GPU if weights.on_gpu else _BATCH
        self._checkpoints: dict[int, ctypes.Array[ctypes.c_uint8]] = {}
        options = llama_cpp.llama_context_default_params()
        options.n_ctx = size
        options.n_batch = options.n_ubatch = self._batch
        options.n_outputs_max = 1
        options.n_threads = options.n_threads_batch = threads.count()
        options.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_AUTO
        if size > _LONGEST_FOR_FLASH_ATTENTION and not weights.on_gpu:
            options.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        options.offload_kqv = options.op_offload = weights.on_gpu
        options.no_perf = True
        self.layout = options.flash_attn_type  # A state fits only a cache that is laid out alike.
        self.handle: Any = llama_cpp.llama_init_from_model(weights.handle, options)
        if not self.handle:
            raise ModelError(
                f"There is no memory for a context of {size:,} tokens. Close other programs, "
                "lower `context_tokens` in the settings, or choose a smaller model."
            )
        self._free = free_with(self, _free, self.handle, weights)
        self._memory: Any = llama_cpp.llama_get_memory(self.handle)

    def fill(self, tokens: Sequence[int], stopped: Stopped, *, ahead: bool = False) -> bool:
        """Make the cache hold these tokens and, unless `ahead`, the logits that follow. False if stopped."""
        if len(tokens) > self.size:
            raise PromptTooLong(f"The prompt has {len(tokens):,} tokens, and the context holds {self.size:,}.")
        shared = shared_length(self.tokens, tokens)
        if shared == len(tokens) and (ahead or shared == self._logits_after):
            return True
        self._rewind(min(shared, len(tokens) - 1))
        batch = self._batch
        if ahead and not self._weights.on_gpu:
            batch = min(batch, max(_LEAST_BATCH_AHEAD, _WORK_A_BATCH_AHEAD // self._weights.parameters // 16 * 16))
        marks = self._marks(tokens)
        with abort_when(self.handle, stopped, _GRACE_AHEAD_SECONDS if ahead else 0):
            while (done := len(self.tokens)) < len(tokens):
                end = min(done + batch, len(tokens), *(mark for mark in marks if mark > done))
                if stopped() or not self.append(tokens[done:end]):
                    return False
                if end in marks:
                    self._save_checkpoint()
        return True

    def append(self, tokens: Sequence[int]) -> bool:
        threads = self._threads.count()
        if threads != llama_cpp.llama_n_threads(self.handle):
            llama_cpp.llama_set_n_threads(self.handle, threads, threads)
        array = (llama_cpp.llama_token * len(tokens))(*tokens)
        status: int | None = None
        try:
            status = llama_cpp.llama_decode(self.handle, llama_cpp.llama_batch_get_one(array, len(tokens)))
        finally:
            # Also after Ctrl+C, which may land when the cache has moved on and our list has not.
            if status != 0:
                self._cut(len(self.tokens))
        if status not in (0, _ABORTED):
            raise ModelError(f"The model failed (llama.cpp error {status}). Try again, or choose a smaller model.")
        if status == 0:
            self.tokens += tokens
            self._logits_after = len(self.tokens)
        return not status

    def state(self) -> bytes:
        size = llama_cpp.llama_state_seq_get_size(self.handle, 0)
        buffer = (ctypes.c_uint8 * size)()
        llama_cpp.llama_state_seq_get_data(self.handle, buffer, size, 0)
        return bytes(buffer)

    def restore(self, tokens: Sequence[int], state: bytes) -> bool:
        """Replace the cache with the state that followed these tokens. False, and empty, if it does not fit."""
        self._cut(0)
        buffer = (ctypes.c_uint8 * len(state)).from_buffer_copy(state)
        if not llama_cpp.llama_state_seq_set_data(self.handle, buffer, len(state), 0):
            self._cut(0)
            return False
        self.tokens += tokens
        if not self._weights.can_rewind:
            self._save_checkpoint()
        return True

    def close(self) -> None:
        """Wipe everything that came from a prompt, and give the memory back."""
        llama_cpp.llama_memory_clear(self._memory, True)
        self._drop_checkpoints_after(0)
        self.tokens.clear()
        self._free()

    def _rewind(self, length: int) -> None:
        if length < len(self.tokens):
            self._cut(length)

    def _cut(self, length: int) -> None:
        """To this length or, where the cache is a running state, to the last checkpoint before it."""
        self._logits_after = None
        if not self._weights.can_rewind:
            self._drop_checkpoints_after(length)
            length = max(self._checkpoints, default=0)
            state = self._checkpoints.get(length)
            if state and not llama_cpp.llama_state_seq_set_data_ext(self.handle, state, len(state), 0, _STATE_ONLY):
                length = 0
        if not length or not llama_cpp.llama_memory_seq_rm(self._memory, 0, length, -1):
            llama_cpp.llama_memory_clear(self._memory, False)
            self._drop_checkpoints_after(length := 0)
        del self.tokens[length:]

    def _marks(self, tokens: Sequence[int]) -> tuple[int, ...]:
        """Where the next prompt is likely to part from this one, if the model needs checkpoints there."""
        if self._weights.can_rewind:
            return ()
        settled = max(len(tokens) - _UNSETTLED_TOKENS, 0)
        return after_last_marker(tokens[:settled], self._weights.vocabulary), settled

    def _save_checkpoint(self) -> None:
        size = llama_cpp.llama_state_seq_get_size_ext(self.handle, 0, _STATE_ONLY)
        self._checkpoints[len(self.tokens)] = state = (ctypes.c_uint8 * size)()
        llama_cpp.llama_state_seq_get_data_ext(self.handle, state, size, 0, _STATE_ONLY)
        # Those inside a draft come thick and fast, and must not push out those at the start of a turn.
        markers = self._weights.vocabulary.marker_tokens
        alike = [at for at in self._checkpoints if (self.tokens[at - 1] in markers) == (self.tokens[-1] in markers)]
        for at in sorted(alike)[:-_CHECKPOINTS_OF_A_KIND]:
            _wipe(self._checkpoints.pop(at))

    def _drop_checkpoints_after(self, length: int) -> None:
        for at in [at for at in self._checkpoints if at > length]:
            _wipe(self._checkpoints.pop(at))


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    parted = (n for n, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(parted, min(len(first), len(second)))


def _wipe(state: ctypes.Array[ctypes.c_uint8]) -> None:
    ctypes.memset(state, 0, len(state))


def _free(handle: Any, _outliving: Weights) -> None:
    llama_cpp.llama_free(handle)
