"""Stops pip, pipx and uv at once on a computer that Fireside can't run on, which metadata has no way to say."""

import runpy
import sys

from setuptools import setup

prerequisites = runpy.run_path("packaging/prerequisites.py")
if problem := prerequisites["problem"](prerequisites["this_computer"]()):
    sys.exit(problem)
setup()
