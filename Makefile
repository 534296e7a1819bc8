PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
LAB_READY := .venv/.installed-lab
# Python compiles what it imports; compiling the rest would only take time and space.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile
LOCK := $(BIN)/uv pip compile pyproject.toml --universal --python-version 3.15 --no-annotate \
	--custom-compile-command "make lock" --quiet
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 15))'
TOO_OLD := The book needs Python 3.15 or later, and $(PYTHON) is older or missing. \
	Install one and name it, as in: make $(MAKECMDGOALS) PYTHON=python3.15
NOTEBOOKS ?= $(wildcard book/*.ipynb)
STRICT := --all -W --keep-going -n

.PHONY: book pdf test lint notebooks lab refresh chapter audit bench lock clean FORCE

book: $(READY)
	$(BIN)/jupyter-book build . $(STRICT)

# LaTeX only warns of a formula that runs off the page; the tests fail on it.
pdf: $(READY)
	LATEXMKOPTS="-xelatex -interaction=nonstopmode -halt-on-error -silent" \
		$(BIN)/jupyter-book build . --builder pdflatex $(STRICT)
	BUILT_LATEX=_build/latex $(BIN)/pytest tests/book/test_pdf.py
	@echo "The book is _build/latex/kernels-by-duality.pdf"

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: $(LAB_READY)
	$(BIN)/python tools/make_notebooks.py

lab: notebooks
	$(BIN)/jupyter lab --config=tools/lab/config.json

# Output arrives in pieces that depend on timing, and nbconvert can join them only before it runs.
refresh: $(READY)
	KERNELS_BOOK_STRICT=1 $(BIN)/jupyter nbconvert --to notebook --execute --inplace \
		--ExecutePreprocessor.record_timing=False $(NOTEBOOKS)
	$(BIN)/jupyter nbconvert --coalesce-streams --inplace $(NOTEBOOKS)

# Everything that can be asked of NOTEBOOKS without building the book. Refresh them first.
chapter: $(READY)
	$(BIN)/ruff check $(NOTEBOOKS)
	$(BIN)/ruff format --check $(NOTEBOOKS)
	$(BIN)/pytest -q --tb=short tests/book/test_structure.py tests/book/test_working.py \
		-k "$(foreach name,$(basename $(notdir $(NOTEBOOKS))),$(name) or) contents"

audit: $(READY)
	$(BIN)/python audit/mutants.py
	$(BIN)/python audit/seeds.py
	ONE_AT_A_TIME=1 $(BIN)/pytest tests/book/test_working.py
	OPENBLAS_NUM_THREADS=1 OPENBLAS_CORETYPE=Nehalem $(BIN)/pytest book

bench: .venv-bench/.installed
	.venv-bench/bin/python benchmarks/speed.py
	.venv-bench/bin/python benchmarks/accuracy.py
	.venv-bench/bin/python benchmarks/scaling.py

lock: $(READY)
	$(LOCK) --extra book --extra test -o requirements.txt
	$(LOCK) --extra lab --constraint requirements.txt -o requirements-lab.txt

clean:
	rm -rf _build

# An environment that is too old, half made or moved is made again, and so installed again.
.venv/pyvenv.cfg .venv-bench/pyvenv.cfg: FORCE
	@{ $(@D)/bin/python $(IS_RECENT) && $(@D)/bin/pip --version; } >/dev/null 2>&1 || { \
		$(PYTHON) $(IS_RECENT) || { echo "$(TOO_OLD)" >&2; exit 1; }; \
		echo "Making a new $(@D)"; $(PYTHON) -m venv --clear $(@D); }

$(READY): requirements.txt .venv/pyvenv.cfg
	$(INSTALL) -r requirements.txt -e .
	touch $@ $(LAB_READY)

$(LAB_READY): requirements-lab.txt .venv/pyvenv.cfg
	$(INSTALL) -r requirements-lab.txt -e .
	touch $@

# celerite2 has no wheel for this Python, and its isolated build asks for a JAX that has none either.
.venv-bench/.installed: pyproject.toml .venv-bench/pyvenv.cfg
	.venv-bench/bin/python -m pip install --quiet numpy pybind11 scikit-build-core setuptools-scm
	.venv-bench/bin/python -m pip install --quiet --no-build-isolation celerite2
	.venv-bench/bin/python -m pip install --quiet -e ".[bench]"
	touch $@
