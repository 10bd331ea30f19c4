"""Folders whose documents follow their files."""
