@py -3 "%~dp0packaging\environment.py" run %*
