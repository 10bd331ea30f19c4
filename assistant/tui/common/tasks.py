"""Keeping blocking calls off the UI thread."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from textual.dom import DOMNode

from assistant.errors import FiresideError

P = ParamSpec("P")
R = TypeVar("R")
Node = TypeVar("Node", bound=DOMNode)

# Several calls may be waiting for the model at once, and must not keep a quick read from starting.
_THREADS = ThreadPoolExecutor(max_workers=24, thread_name_prefix="fireside")


def off_thread(call: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[R]:
    return asyncio.get_running_loop().run_in_executor(_THREADS, partial(call, *args, **kwargs))


def task(method: Callable[Concatenate[Node, P], Coroutine[Any, Any, None]]) -> Callable[Concatenate[Node, P], None]:
    """Run a method beside its widget's messages until the widget goes. An error meant for the user becomes a toast."""

    @wraps(method)
    def start(node: Node, /, *args: P.args, **kwargs: P.kwargs) -> None:
        async def guarded() -> None:
            try:
                await method(node, *args, **kwargs)
            except FiresideError as error:
                node.app.notify(str(error), severity="error")

        node.run_worker(guarded, name=method.__name__, description=method.__name__)  # type: ignore[arg-type]

    return start
