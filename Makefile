# `make demo` and `make test` set up all that they need, in .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
KERNELS := $(wildcard $(addprefix subword/_kernels/*/*.,py pxd h))
export CORPUS
# Without cached bytecode, each test that starts Python would compile PyTorch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo build tools test lint test-gpu test-install bench sanitize race fuzz

demo: build
	@$(BIN)/subword demo $${CORPUS:+"$$CORPUS"}

build: .venv/built

tools: .venv/built .venv/test-tools

test: lint
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check --quiet
	$(BIN)/mypy subword cli data
	$(BIN)/lint-imports --no-logo

test-gpu: tools
	$(BIN)/pytest tests/skipgram tests/torch

test-install: .venv/made
	$(BIN)/python scripts/try_install.py $(FROM)

bench: tools
	$(BIN)/python -m benchmarks $(SUITE)

sanitize: tools
	$(BIN)/python scripts/instrumented.py sanitize

race: tools
	$(BIN)/python scripts/instrumented.py race

fuzz: tools
	$(BIN)/python scripts/instrumented.py fuzz

.venv/made:
	$(PYTHON) -m venv .venv
	$(PIP) "pip>=25.1" "setuptools>=77" "Cython>=3.1" build
	@touch $@

.venv/dependencies: .venv/made pyproject.toml
	$(BIN)/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > $@.txt
	$(PIP) --requirement $@.txt
	@touch $@

# This and the next install nothing in common, so `make -j2 tools` may run them side by side.
.venv/built: .venv/dependencies setup.py $(KERNELS)
	@echo "Compiling the kernels, which takes a minute or two the first time."
	$(PIP) --no-build-isolation --no-deps --editable .
	@touch $@

# One oracle, fastText, compiles from source, and debugging symbols would only slow that.
.venv/test-tools: .venv/dependencies
	CFLAGS=-g0 CXXFLAGS=-g0 $(PIP) --no-compile --group test
	@touch $@
