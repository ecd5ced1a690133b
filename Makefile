# Every target installs what it needs into .venv first. ARGS="key=value …" passes overrides on.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH := torch==2.13.0
TORCH_INDEX := https://download.pytorch.org/whl

.PHONY: benchmark run install test test-browser test-cuda lint docs
.DEFAULT_GOAL := run

install: $(VENV)/installed

# Every machine gets the one version of torch that has been tried. PyPI's build for Linux is for CUDA 13, which needs
# driver 580 and a T4 or newer, and is gigabytes too large for a CPU. So those machines first get a build of their own:
# from the indexes that pip already knows, else from PyTorch's. The pip that comes with Python 3.11 takes twice as long.
BUILD = $(shell if ! nvidia-smi >/dev/null 2>&1; then [ "$$(uname)" = Linux ] && echo cpu; \
	else nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader \
	| awk -F, '$$1 + 0 < 580 || $$2 + 0 < 7.5 { print "cu126"; exit }'; fi)

$(VENV)/installed: pyproject.toml
	test -x $(BIN)/python || { $(PYTHON) -m venv $(VENV) && $(BIN)/pip install -q --upgrade pip; }
	@if ! $(BIN)/pip show -q torch 2>/dev/null; then \
		build=$(BUILD); \
		echo "Installing $(TORCH), $${build:-default} build."; \
		if [ -n "$$build" ]; then \
			$(BIN)/pip install -q "$(TORCH)+$$build" >/dev/null 2>&1 \
			|| $(BIN)/pip install -q --retries 1 --index-url $(TORCH_INDEX)/$$build "$(TORCH)" \
			|| echo "The $$build build cannot be reached; taking PyPI's."; \
		fi; \
		$(BIN)/pip install -q "$(TORCH)"; \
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
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder --ignore tests/browser $(ARGS)

# The pages in a real browser: the `chromium` on the PATH, or else Debian's, which this installs.
test-browser: install
	@command -v chromium >/dev/null || { as_root=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$as_root apt-get update -qq \
		&& $$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null; }
	$(BIN)/pytest -n auto --maxprocesses 2 tests/browser $(ARGS)

test-cuda: install
	@$(BIN)/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "PyTorch sees no GPU, so nothing can be tested.")'
	$(BIN)/pytest -m cuda $(ARGS)

docs: install
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
