PYTHON ?= python3
VENV ?= .venv
# Some of the tools that the benchmarks compare with have no build for a newer Python.
PEERS_PYTHON ?= python3.14
PEERS ?= .venv-peers
DATA ?= $(or $(ASOM_DATA_DIR),data)
BIN = $(VENV)/bin
STUDIES = bow power piano ecg
CONFIGS = $(STUDIES) power-no-date digits $(STUDIES:%=%-readings) conditions
BENCHMARKS ?= maps neighbours scaling commands studies methods auto robustness ablation interpretations verdict diagnostics

.PHONY: demo test lint tables peers bench

# results/digits holds the committed tables, so the demo writes to a separate directory.
demo: $(VENV)/installed
	$(BIN)/asom run digits --out results/demo

test: $(VENV)/installed
	$(BIN)/pytest -q -n auto --dist loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -n auto
	$(BIN)/lint-imports --no-cache

tables: $(VENV)/installed
	$(BIN)/asom run $(CONFIGS) --data-dir "$(DATA)"
	$(BIN)/python -m benchmarks.asymmetry --data "$(DATA)"
	$(BIN)/asom tables results

peers: $(PEERS)/installed

# Unset the two variables, which would pin OpenBLAS to an older, slower kernel.
bench: $(VENV)/installed peers
	for name in $(BENCHMARKS); do \
	  env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE ASOM_PEERS_PYTHON="$(abspath $(PEERS))/bin/python" \
	    $(BIN)/python -m benchmarks.$$name --data "$(DATA)" --out results/benchmarks || exit 1; \
	done

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt -e ".[test,lint]"
	touch $@

$(PEERS)/installed: benchmarks/peers/requirements.txt
	$(PEERS_PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install -q -r $<
	touch $@
