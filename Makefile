PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-fast lint soak benchmark parity installs
.PHONY: soak-tests soak-seeds soak-kernels soak-faults soak-lms

demo: $(READY)
	$(BIN)/autograder demo

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal --durations 10 -m 'not soak'

# The tests of pure logic, which take under a minute. `make test` runs them too.
test-fast: $(READY)
	$(BIN)/pytest -q -m fast

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: soak-tests soak-seeds soak-kernels soak-faults soak-lms

soak-tests: $(READY)
	$(BIN)/pytest -n auto --dist worksteal -m soak
	PICTURES=1 $(BIN)/pytest tests/lessons/test_capstone.py -k feedback_page

soak-seeds: $(READY)
	$(BIN)/autograder verify --seeds 50

soak-kernels: $(READY)
	NOTEBOOKS=300 $(BIN)/pytest -n auto tests/grading/test_check_agrees_with_grader.py -k real_kernel
	HABITS=all $(BIN)/pytest tests/grading/test_habits.py

soak-faults: $(READY)
	KILLS=20 $(BIN)/pytest tests/workflows/test_grade.py -k killed_at_random
	KILLS=20 $(BIN)/pytest tests/hub/test_under_faults.py -k killed_at_random
	SEQUENCES=40 $(BIN)/pytest -n auto tests/gradebook/test_term_model.py

soak-lms: $(READY) .venv-lms/.ready
	OPEN_EDX=.venv-lms $(BIN)/pytest tests/hub/test_from_launch_to_score.py

benchmark: $(READY)
	$(BIN)/python -m benchmarks.throughput
	$(BIN)/python -m benchmarks.ordinary
	$(BIN)/python benchmarks/marking.py
	$(BIN)/python -m benchmarks.term
	$(BIN)/python -m benchmarks.hub
	$(BIN)/python -m benchmarks.diagnosis
	$(BIN)/python -m benchmarks.copying
	$(BIN)/python -m benchmarks.exam

# Grades ordinary nbgrader courses with both tools: make parity COURSES="one another"
parity: $(READY)
	$(BIN)/python -m benchmarks.parity $(COURSES)

# Installs the committed project from a wheel and from a git URL, and tries each. The wheel is
# then tried with the `hub` extra too.
installs: $(READY)
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m build --outdir "$$scratch"; \
	for package in "$$scratch"/*.whl "git+file://$(CURDIR)"; do \
		folder=$$(mktemp -d "$$scratch/XXXX"); \
		$(PYTHON) -m venv "$$folder/env"; \
		"$$folder/env/bin/pip" install --quiet "$$package"; \
		(cd "$$folder" && env/bin/python "$(CURDIR)/tests/installed.py"); \
		case "$$package" in *.whl) \
			"$$folder/env/bin/pip" install --quiet "$$package[hub]"; \
			(cd "$$folder" && env/bin/python "$(CURDIR)/tests/installed_hub.py");; \
		esac; \
	done

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev,cluster,hub]'
	@# pip would compile on one core, with the libraries' own tests. Some templates are not Python.
	$(BIN)/python -m compileall -qq -j 0 -x '/tests/' .venv/lib autograder || true
	touch $@

# With this, the tests also run the handouts on Colab's versions of the packages.
.venv-colab/.ready: colab-constraints.txt
	$(PYTHON) -m venv .venv-colab
	.venv-colab/bin/pip install --quiet --no-deps --no-compile --requirement colab-constraints.txt
	touch $@

# Open edX's side of LTI, for the test that goes from a launch to a score.
.venv-lms/.ready:
	$(PYTHON) -m venv .venv-lms
	.venv-lms/bin/pip install --quiet lti-consumer-xblock==11.4.4 'django<6' cryptography
	touch $@
