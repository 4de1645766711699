PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
NPM := npm --prefix frontend
BUILT := webapp/shapelens_web/static/built/pages.js
export PATH := $(BIN):$(PATH)

.PHONY: run test lint verify lock setup

run: setup
	$(BIN)/shapelens serve $(if $(PORT),--port $(PORT))

test: lint
	$(NPM) test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	SHAPELENS_DATA=.mypy_cache/data $(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(NPM) run lint
	$(NPM) run typecheck

# Runs every script, also after one has failed. ONLY='verify/s3.py' chooses some.
ONLY ?= $(shell grep -l '^if __name__ == "__main__"' verify/*.py benchmarks/*.py)
verify: setup
	@failed=; for script in $(ONLY); do \
		echo "== $$script"; PYTHONPATH=. $(BIN)/python $$script || failed="$$failed $$script"; \
	done; test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

lock: .venv/installed
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock
	$(NPM) install --package-lock-only --omit-lockfile-registry-resolved

setup: .venv/installed $(BUILT)
	@$(BIN)/python -m compileall -q engine webapp cli

.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "shapelens needs Python 3.11 or later; try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps -e .
	touch $@

frontend/node_modules/.package-lock.json: frontend/package-lock.json
	$(NPM) ci --no-audit --no-fund

$(BUILT): frontend/node_modules/.package-lock.json frontend/build.mjs $(shell find frontend/src -type f)
	$(NPM) run build
