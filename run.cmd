@"%~dp0packaging\python.cmd" run %*
