# Debian's own interpreter where there is one: root can always run it.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
BIN := .venv/bin
# Root then leaves no files of its own in the checkout.
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=CI,VCPE_TEST_RELEASE env PYTHONPYCACHEPREFIX=/var/cache/vcpe/python)
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile --no-deps
# Faster than pip's. Where Python may not write bytecode later, each of Ansible's workers would compile it again.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x '/(tests?|ansible_test|site-packages/ansible_collections)/' .venv/lib src/vcpe || true

.PHONY: run test test-all test-core test-checks test-hosts test-node test-openstack bench lint unit venv lock clean

run: venv ## Run a campaign; ARGS are passed to `vcpe run`
	@$(BIN)/vcpe run $(ARGS)

# The lab tests time frames, so they have the machine to themselves.
test: .venv/dev.stamp ## The linters, and every test but the node's and the cloud's, or those that ARGS names; needs root
	$(if $(ARGS),,@$(MAKE) --no-print-directory --jobs=2 --output-sync lint test-core)
	$(SUDO) tests/run $(or $(ARGS),tests/lab)

test-core: .venv/dev.stamp
	$(SUDO) tests/run tests/unit tests/native tests/browser

test-node: .venv/dev.stamp ## The roles on a Debian server in QEMU, and routers as guests; needs root
	$(SUDO) tests/run $(or $(ARGS),tests/node)

test-openstack: .venv/dev.stamp ## The roles on a real OpenStack in containers, as ours and as another's; needs root
	$(SUDO) tests/run $(or $(ARGS),tests/cloud)

# The checks take the core that the first node tests leave idle.
test-all: .venv/dev.stamp ## Those three, as CI runs them; needs root
	$(SUDO) tests/prepare tests/node tests/cloud
	@$(MAKE) --no-print-directory --jobs=2 test-checks test-hosts
	$(SUDO) tests/run tests/lab

test-checks:
	@$(MAKE) --no-print-directory -j1 lint test-core >.venv/checks.log 2>&1; code=$$?; cat .venv/checks.log; exit $$code

test-hosts:
	$(SUDO) tests/run tests/node tests/cloud

bench: venv ## The tester and the router against their peers, or those that ARGS names; needs root and a quiet machine
	$(SUDO) $(BIN)/ansible-playbook benchmarks/perf/packages.yml </dev/null | tail -n 3
	$(SUDO) env PYTHONPATH=benchmarks $(BIN)/python -m perf $(ARGS)

unit: .venv/dev.stamp ## The tests that need neither root nor Debian's packages
	$(BIN)/pytest tests/unit $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	scripts/lint-workflows
	PATH="$$PWD/$(BIN):$$PATH" ansible-lint --offline </dev/null

venv: .venv/run.stamp

$(BIN)/pip:
	scripts/create-venv "$(PYTHON)" .venv

.venv/run.stamp: requirements/run.lock pyproject.toml | $(BIN)/pip
	$(INSTALL) --require-hashes -r $<
	$(INSTALL) --no-build-isolation --editable .
	@$(COMPILE)
	@touch $@

.venv/dev.stamp: requirements/dev.lock .venv/run.stamp
	$(INSTALL) --require-hashes -r $<
	@$(COMPILE)
	@touch $@

UV ?= uv
LOCK := $(UV) pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

lock: ## Rewrite the lock files from pyproject.toml; needs uv
	$(LOCK) pyproject.toml requirements/extra.in -o requirements/run.lock
	$(LOCK) pyproject.toml --extra dev -c requirements/run.lock -o requirements/dev.lock

clean:
	rm -rf .venv .ansible .hypothesis .mypy_cache .pytest_cache .ruff_cache
