PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CHECK_TOOLS := build/deploy-check
CDK_CLI := aws-cdk@2.1149.0
MINISTACK := ministack==1.5.33
# drafthorse needs these only to read XML and to write PDFs, which the functions never do.
NOT_BUNDLED := --no-emit-package lxml --no-emit-package pypdf
QUICK_TESTS := tests/domain tests/formats tests/budgets tests/product/test_task_contracts.py \
	tests/product/test_charging.py tests/product/test_case_lifecycles.py

.PHONY: help setup demo quick test pytest test-exhaustive lint deploy-check install-check bench contract lock

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-16s %s\n", $$1, $$2}' Makefile

setup: $(READY) ## Create .venv from the pinned requirements

demo: $(READY) ## Play a sale, a chargeback and the runner-up's reclaim
	@$(BIN)/spotlight demo

quick: $(READY) ## Run ruff and the quickest tests, in under 30 seconds
	$(BIN)/ruff check .
	$(BIN)/pytest -q -n 2 $(QUICK_TESTS)

test: $(READY) ## Lint, check types and run the tests, side by side
	@$(MAKE) --no-print-directory -j 2 lint pytest

pytest: $(READY)
	$(BIN)/pytest -q -n 2 --dist worksteal

test-exhaustive: $(READY) ## Run the tests with every case of the large matrices
	$(BIN)/pytest -q -n 2 --dist worksteal --exhaustive

lint: $(READY) ## Check style, types, imports and both state machines
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/statelint statemachines/*.asl.json

deploy-check: $(CHECK_TOOLS)/.ready ## Bundle, `cdk deploy` into ministack and use the result (needs Python 3.13)
	$(BIN)/pytest -q -m deploy tests/deploy/test_bundle.py tests/deploy/test_real_deploy.py

install-check: $(READY) ## Install from a wheel and from a git URL, and run the demo from each
	$(BIN)/pytest -q -m deploy tests/deploy/test_install.py

bench: $(READY) ## Measure cold starts, calls and growth (needs Python 3.13)
	$(BIN)/python -m benchmarks

contract: $(READY) ## Write docs/openapi.json and docs/events.json anew from the code's types
	$(BIN)/python -m spotlight_cli.contract docs

lock: ## Pin anew after a change to pyproject.toml; UPGRADE=--upgrade takes newer versions
	$(BIN)/uv pip compile -q --universal --no-header --no-annotate --python-version 3.11 $(UPGRADE) \
		pyproject.toml --group dev -o requirements.txt
	$(BIN)/uv pip compile -q --no-header --no-annotate --python-version 3.13 --python-platform linux \
		--group lambda -c requirements.txt $(NOT_BUNDLED) -o requirements-lambda.txt

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.13")'
	@echo "Setting up .venv"
	@test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && \
		$(BIN)/python -m pip install -q --disable-pip-version-check -c requirements.txt uv; }
	@$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -r requirements.txt -e .
	@touch $@

# ministack pins another botocore and runs the bundle on its own Python, so it gets its own venv.
$(CHECK_TOOLS)/.ready: Makefile | $(READY)
	python=$$($(BIN)/python -m stacks.python313) && \
		$(BIN)/uv venv -q --clear --python "$$python" $(CHECK_TOOLS)/ministack
	$(BIN)/uv pip install -q --python $(CHECK_TOOLS)/ministack/bin/python $(MINISTACK)
	npm install --silent --no-audit --no-fund --prefix $(CHECK_TOOLS) $(CDK_CLI)
	@touch $@
