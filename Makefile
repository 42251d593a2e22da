# Each target makes the virtual environment that it needs, inside the checkout.
PYTHON ?= python3

.PHONY: demo test lint benchmark

demo: .venv-demo/installed
	@.venv-demo/bin/utterkin demo

test: .venv/installed
	.venv/bin/python -m pytest

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

# Needs UTTERKIN_CORPORA: see benchmarks/README.md.
benchmark: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed

# The demo has an environment of its own so that it does not wait for PyTorch.
.venv-demo/installed: PACKAGE = .
.venv/installed: PACKAGE = .[dev]
.venv-bench/installed: PACKAGE = .[bench]

%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --disable-pip-version-check --editable "$(PACKAGE)"
	@touch $@
