# `make demo` and `make test` set up all that they need, in .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
KERNELS := $(wildcard $(addprefix subword/_kernels/*/*.,py pxd h))
export CORPUS
# Without cached bytecode, each test that starts Python would compile PyTorch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo build test lint test-gpu test-install bench sanitize race fuzz

demo: build
	@$(BIN)/subword demo $${CORPUS:+"$$CORPUS"}

build: .venv/built

test: lint
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: .venv/test-tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check --quiet
	$(BIN)/mypy subword cli data
	$(BIN)/lint-imports --no-logo

test-gpu: .venv/test-tools
	$(BIN)/pytest tests/skipgram tests/torch

test-install: .venv/made
	$(BIN)/python scripts/try_install.py $(FROM)

bench: .venv/test-tools
	$(BIN)/python -m benchmarks $(SUITE)

sanitize: .venv/test-tools
	$(BIN)/python scripts/instrumented.py sanitize

race: .venv/test-tools
	$(BIN)/python scripts/instrumented.py race

fuzz: .venv/test-tools
	$(BIN)/python scripts/instrumented.py fuzz

.venv/made:
	$(PYTHON) -m venv .venv
	$(PIP) "pip>=25.1" "setuptools>=77" "Cython>=3.1" build
	@touch $@

.venv/built: .venv/made pyproject.toml setup.py $(KERNELS)
	@echo "Compiling the kernels, which takes a minute or two the first time."
	$(PIP) --no-build-isolation --editable .
	@touch $@

# One oracle, fastText, compiles from source, and debugging symbols would only slow that.
.venv/test-tools: .venv/built
	CFLAGS=-g0 CXXFLAGS=-g0 $(PIP) --no-compile --group test
	@touch $@
