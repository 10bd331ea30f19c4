#!/bin/sh
# Runs environment.py with any Python that can read it. That then looks for one that suits Fireside.
here=$(dirname "$0")
for python in "$here/../.venv/bin/python" ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python3.14 python; do
    if "$python" -S -c 'import sys; sys.exit(sys.version_info < (3, 8))' 2>/dev/null; then
        exec "$python" "$here/environment.py" "$@"
    fi
done
echo "Fireside needs Python 3.11 to 3.14. Install one, or set PYTHON to its path, and run this again." >&2
exit 1
