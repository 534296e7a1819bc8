import os

from kernels_lib.book.checks import STRICT

# The kernels that nbval starts inherit this, so a false fact fails its cell.
os.environ[STRICT] = "1"

# A reader's own notebooks are never run. The tests make a fresh copy of that edition.
collect_ignore = ["notebooks"]

# Doctests would import each conftest again, under one name.
collect_ignore_glob = ["*/conftest.py"]
