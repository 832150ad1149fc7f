# Every target sets up what it needs in .venv. PYTHON must be 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: install serve lab test lint notebooks bench results constraints

install: $(VENV)/.has-core

serve: install
	$(BIN)/sedlab serve $(ARGS)

lab: $(VENV)/.has-lab $(VENV)/.has-crnn
	$(BIN)/jupyter lab notebooks $(ARGS)

test: $(VENV)/.has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: $(VENV)/.has-test
	$(BIN)/pytest --nbmake --nbmake-timeout 900 --numprocesses 2 notebooks

bench: $(VENV)/.has-bench
	set -e; for script in $(filter-out %/common.py %/results.py,$(wildcard benchmarks/*.py)); do \
		printf '\n## %s\n\n' $$script; $(BIN)/python $$script; done

results: $(VENV)/.has-bench
	$(BIN)/python benchmarks/results.py $(ARGS)

# The newest versions that fit, for every Python. Those of PyTorch's CUDA build are left to PyTorch.
constraints: install
	$(BIN)/pip install --quiet uv
	grep '^torch==' constraints.txt | $(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal \
		--python-version 3.11 --constraint - --no-header --no-annotate --upgrade -o $(VENV)/pins.txt
	{ head -n 1 constraints.txt; grep -vE '^(nvidia-|cuda-|triton)' $(VENV)/pins.txt; } > $(VENV)/constraints.txt
	mv $(VENV)/constraints.txt constraints.txt

extras-lab := [lab]
extras-crnn := [crnn]
extras-test := [crnn,cluster,lab,test]
extras-bench := [crnn,cluster,test,bench]

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.$(extras-$*)'
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sedlab needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
