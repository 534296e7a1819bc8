"""The library installs and runs outside the checkout, without any of the book's tools."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
README_EXAMPLE = re.findall(r"```python\n(.*?)```", README, re.DOTALL)[0]
AS_A_USER = """
import importlib.metadata, pathlib, sys
import kernels_lib
from kernels_lib import datasets

assert (pathlib.Path(kernels_lib.__file__).parent / "py.typed").is_relative_to(sys.prefix)
assert (pathlib.Path(kernels_lib.__file__).parent / "py.typed").exists()
installed = {package.name for package in importlib.metadata.distributions()}
assert installed == {"kernels-lib", "numpy", "scipy", "threadpoolctl"}, installed
loaders = "camera co2 engel longley nile penguins sunspots".split()
assert [len(getattr(datasets, name)()[0]) for name in loaders] == [256, 521, 235, 16, 100, 342, 309]
try:
    import kernels_lib.estimator
except ImportError as error:
    assert "scikit-learn>=1.10" in str(error) and "kernels-lib" not in str(error)
else:
    raise AssertionError("the estimator imported without scikit-learn")
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_environment_runs_the_readme_example(source, tmp_path):
    uv, python = (sys.executable, "-m", "uv"), tmp_path / "env/bin/python"
    run(*uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    if source == "wheel":
        run(*uv, "build", "--wheel", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run(*uv, "pip", "install", "--python", python, package, cwd=tmp_path)
    run(python, "-c", AS_A_USER, cwd=tmp_path)
    promised = re.findall(r"  # prints (.*)", README_EXAMPLE)
    assert run(python, "-c", README_EXAMPLE, cwd=tmp_path).splitlines() == promised


def test_importing_the_library_loads_no_heavy_package():
    loaded = run(sys.executable, "-c", "import sys, kernels_lib; print(*sys.modules)", cwd=ROOT)
    assert not {"matplotlib", "sklearn", "pandas", "IPython"} & set(loaded.split())


def test_the_readers_lock_is_part_of_the_full_one():
    def pins(name):
        return set(re.findall(r"^\S+==\S+", (ROOT / name).read_text(encoding="utf-8"), re.M))

    assert set() < pins("requirements-lab.txt") < pins("requirements.txt")
