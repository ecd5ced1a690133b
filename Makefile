# Every target installs what it needs into .venv first. ARGS="key=value …" passes overrides on.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CPU_TORCH := torch==2.13.0
CPU_INDEX := https://download.pytorch.org/whl/cpu

.PHONY: benchmark run install test test-cuda lint
.DEFAULT_GOAL := run

install: $(VENV)/installed

# PyPI's torch for Linux brings gigabytes of CUDA, so a machine without a GPU first gets the CPU build:
# from the indexes that pip already knows, else from PyTorch's own. If neither has it, PyPI's will do.
$(VENV)/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! $(BIN)/pip show -q torch 2>/dev/null; then \
		echo "No GPU: installing the CPU build of PyTorch."; \
		$(BIN)/pip install -q "$(CPU_TORCH)+cpu" >/dev/null 2>&1 \
		|| $(BIN)/pip install -q --retries 1 --index-url $(CPU_INDEX) "$(CPU_TORCH)" \
		|| echo "The CPU build cannot be reached; taking PyPI's."; \
	fi
	$(BIN)/pip install -q -e ".[dev]"
	@touch $@

run: install
	$(BIN)/python run.py $(ARGS)

# One for each file in experiments/: reproduce-table3, reproduce-figure5, …
reproduce-%: install
	$(BIN)/imsl reproduce experiment=$* $(ARGS)

benchmark: install
	$(BIN)/python -m benchmarks $(ARGS)

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

test-cuda: install
	$(BIN)/pytest -m cuda $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
