@echo off
rem Runs environment.py with any Python that can read it. That then looks for one that suits Fireside.
setlocal
set "found="
set "trial=import sys; sys.exit(sys.version_info < (3, 8))"
if defined PYTHON "%PYTHON%" -S -c "%trial%" >nul 2>&1 && set found="%PYTHON%"
if not defined found py -3 -S -c "%trial%" >nul 2>&1 && set "found=py -3"
if not defined found python -S -c "%trial%" >nul 2>&1 && set "found=python"
if not defined found (
    echo Fireside needs Python 3.11 to 3.14. Run this again after: winget install Python.Python.3.13 1>&2
    exit /b 1
)
%found% "%~dp0environment.py" %*
