"""`make` says which Python it needs, and replaces an environment that no longer works."""

import shutil
import subprocess
import sys

import pytest
from editions import ROOT, require


def make(home, python=sys.executable):
    command = [require("make"), "-f", ROOT / "Makefile", ".venv/pyvenv.cfg", f"PYTHON={python}"]
    return subprocess.run(command, cwd=home, capture_output=True, encoding="utf-8")


def pretend_to_be_old(path):
    """Write a program that runs `-c CODE` as if it were Python 3.9."""
    code = "import sys; sys.version_info = (3, 9); exec(sys.argv[-1])"
    path.unlink(missing_ok=True)
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{code}" "$@"\n', encoding="utf-8")
    path.chmod(0o755)


@pytest.mark.parametrize("python", ["old", "missing"])
def test_an_unsuitable_python_is_refused_and_leaves_nothing(tmp_path, python):
    pretend_to_be_old(tmp_path / "old")
    done = make(tmp_path, tmp_path / python)
    assert done.returncode and "needs Python 3.15 or later" in done.stderr
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize("fault", ["old", "moved", "half made"])
def test_an_environment_is_kept_until_it_breaks(tmp_path, fault):
    home = tmp_path / "a clone"
    home.mkdir()
    assert make(home).returncode == 0
    (home / ".venv/.installed").touch()
    assert make(home).returncode == 0
    assert (home / ".venv/.installed").exists()
    if fault == "old":
        pretend_to_be_old(home / ".venv/bin/python")
    elif fault == "moved":
        home = home.rename(tmp_path / "elsewhere")
    else:
        shutil.rmtree(home / ".venv/lib")
    assert make(home).returncode == 0
    assert not (home / ".venv/.installed").exists()
    subprocess.run([home / ".venv/bin/pip", "--version"], check=True)
