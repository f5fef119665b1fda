PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
QCACMM := $(BIN)/qcacmm

.PHONY: run test test-long lint layouts figures bench clean

run: $(VENV)/installed
	$(QCACMM) generate --neurons 4
	$(QCACMM) simulate layout.qca
	$(QCACMM) verify

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -m "not long"

test-long: $(VENV)/installed-dev
	$(BIN)/python -m pytest -m long

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

layouts: $(VENV)/installed
	$(QCACMM) generate --neurons 1 -o layouts/one-neuron.qca
	$(QCACMM) generate --neurons 2 -o layouts/two-horizontal.qca
	$(QCACMM) generate --neurons 2 --vertical -o layouts/two-vertical.qca
	$(QCACMM) generate --neurons 4 -o layouts/four-horizontal.qca
	$(BIN)/python examples/make_parts.py

figures: $(VENV)/installed
	$(BIN)/python docs/figures/build.py $(FIGURES)

bench: $(VENV)/installed
	$(BIN)/python benchmarks/speed.py $(if $(PEER),--peer "$(PEER)") $(BENCH)

clean:
	rm -rf build dist qcacmm.egg-info qcacmm/engines/kernels/__pycache__

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
