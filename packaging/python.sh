#!/bin/sh
# Runs environment.py with the first Python that is new enough.
here=$(dirname "$0")
for python in "$here/../.venv/bin/python" ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python3.14 python; do
    if "$python" -S -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        exec "$python" "$here/environment.py" "$@"
    fi
done
echo "Fireside needs Python 3.11 or later. Install it, or set PYTHON to its path." >&2
exit 1
