@"%~dp0packaging\python.cmd" test %*
