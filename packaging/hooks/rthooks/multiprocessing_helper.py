"""In place of PyInstaller's own hook, which slows every start and is needed only when a library starts a helper."""

import sys

if "-c" in sys.argv or "--multiprocessing-fork" in sys.argv:
    import multiprocessing

    import pyi_rth_multiprocessing  # noqa: F401

    multiprocessing.freeze_support()
