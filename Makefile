PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint soak benchmark installs

demo: $(READY)
	$(BIN)/autograder demo

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: $(READY)
	$(BIN)/autograder verify --seeds 50
	KILLS=20 $(BIN)/pytest tests/test_week.py -k killed

benchmark: $(READY)
	$(BIN)/python benchmarks/throughput.py

# Installs the committed project from a wheel and from a git URL, and tries each.
installs: $(READY)
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m build --outdir "$$scratch"; \
	for package in "$$scratch"/*.whl "git+file://$(CURDIR)"; do \
		folder=$$(mktemp -d "$$scratch/XXXX"); \
		$(PYTHON) -m venv "$$folder/env"; \
		"$$folder/env/bin/pip" install --quiet "$$package"; \
		(cd "$$folder" && env/bin/python "$(CURDIR)/tests/installed.py"); \
	done

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,cluster]'
	touch $@
