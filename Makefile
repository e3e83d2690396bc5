# Every target sets up what it needs. Use another interpreter with: make PYTHON=python3.12 ...
PYTHON ?= python3
VENV := .venv
PROGRAMS := .programs
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: install programs demo serve test test-slow faults deployment chromium lint bench quality comparison replay data dictionary constraints

install: $(VENV)/installed

programs: $(PROGRAMS)/installed

demo: install
	$(BIN)/python examples/demo.py demo

serve: install
	$(BIN)/sentopic serve

test: install
	$(BIN)/pytest -m 'not slow'

test-slow: install programs chromium
	$(BIN)/pytest -m slow

faults: install
	$(BIN)/pytest tests/faults

deployment: install programs chromium
	$(BIN)/pytest tests/deployment

chromium:
	@command -v chromium >/dev/null || { echo "Tests need chromium on PATH. On Debian: apt-get install chromium" >&2; exit 1; }

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install data
	$(BIN)/python benchmarks/boundaries.py "$(DATA)"
	$(BIN)/python benchmarks/formats.py "$(DATA)"
	$(BIN)/python benchmarks/encoder.py "$(DATA)"
	$(BIN)/python benchmarks/training.py "$(DATA)"
	$(BIN)/python benchmarks/baselines.py "$(DATA)"
	$(BIN)/python benchmarks/pipeline.py "$(DATA)"
	$(BIN)/python benchmarks/loading.py "$(DATA)"
	$(BIN)/python benchmarks/questions.py "$(DATA)"

quality: install data
	$(BIN)/python benchmarks/quality.py "$(DATA)"
	$(BIN)/python benchmarks/languages.py "$(DATA)"
	$(BIN)/python benchmarks/guides.py "$(DATA)"

comparison: install data
	$(BIN)/python benchmarks/comparison.py "$(DATA)"

replay: install data
	$(BIN)/python benchmarks/replay.py "$(DATA)"
	$(BIN)/python benchmarks/ageing.py "$(DATA)"

data:
	@test -n "$(DATA)" || { echo "Name the folder of corpora: make $(MAKECMDGOALS) DATA=FOLDER" >&2; exit 1; }

dictionary: install
	$(BIN)/python docs/dictionary.py > docs/tables.md
	$(BIN)/python docs/ddl.py

# Records the versions now installed as the tested ones. CUDA's libraries follow from torch.
constraints:
	{ echo "# The tested versions. Written by: make constraints"; \
	  $(BIN)/python -m pip freeze --exclude sentopic | grep -viE '^(nvidia|cuda|triton)' | sed 's/+cpu$$//'; } > constraints.txt

# PyPI's torch for Linux brings gigabytes of CUDA libraries, so without a GPU the CPU build goes in first.
$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sentopic needs Python 3.11 or later: make PYTHON=...")'
	@echo "Installing into $(VENV). This takes a few minutes, once."
	$(PYTHON) -m venv $(VENV)
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
	  $(INSTALL) --no-deps --retries 1 --extra-index-url https://download.pytorch.org/whl/cpu torch; \
	fi
	$(INSTALL) --editable '.[dev]'
	touch $@

# Of Dask's operator, only the schemas are needed.
$(PROGRAMS)/installed: tests/deployment/programs.yaml | $(VENV)/installed
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches the servers and validators:" \
	  "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2; exit 1; }
	@echo "Installing about 1 GB of servers and validators into $(PROGRAMS), once."
	rm -rf $(PROGRAMS)
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(PROGRAMS)" --override-channels --channel conda-forge --file $<
	$(INSTALL) --no-deps --target $(PROGRAMS)/dask-operator dask-kubernetes==2026.3.0
	touch $@
