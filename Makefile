# Debian's own interpreter where there is one: root can always run it.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
BIN := .venv/bin
# Root then leaves no files of its own in the checkout.
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=CI,VCPE_TEST_RELEASE env PYTHONPYCACHEPREFIX=/var/cache/vcpe/python)
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile --no-deps
# Faster than pip's. Where Python may not write bytecode later, each of Ansible's workers would compile it again.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x '/(tests?|ansible_test)/' .venv/lib src/vcpe || true

.PHONY: run test test-all test-checks test-core test-lab test-slow test-node test-openstack test-rack bench lint unit docs venv lock clean

run: venv ## Run a campaign; ARGS are passed to `vcpe run`
	@$(BIN)/vcpe run $(ARGS)

# $(call suite,TESTS[,OPTIONS]) installs what those tests need, and runs them.
suite = $(SUDO) tests/prepare $1 && $(SUDO) tests/run $1 $2

test: .venv/dev.stamp ## The linters and the quick tests, real runs included, or the tests that ARGS names; needs root
ifdef ARGS
	$(call suite,$(ARGS))
else
	$(SUDO) tests/prepare
	@$(MAKE) --no-print-directory --jobs=3 test-checks test-lab
endif

# The lab tests that time frames wait for this lock, and so have the machine to themselves.
test-checks:
	@flock --close .venv/checks.lock $(MAKE) --no-print-directory --output-sync lint test-core

test-core:
	$(SUDO) tests/run tests/unit tests/native tests/browser

test-lab:
	$(SUDO) tests/run tests/lab -m "not slow"

test-slow: .venv/dev.stamp ## The local lab's long tests: searches, nights and WAN studies; needs root
	$(call suite,tests/lab,-m slow)

test-node: .venv/dev.stamp ## The roles on a Debian server in QEMU, and routers as guests; needs root
	$(call suite,$(or $(ARGS),tests/node))

test-openstack: .venv/dev.stamp ## The roles on a real OpenStack in containers, as ours and as another's; needs root
	$(call suite,$(or $(ARGS),tests/cloud))

test-rack: .venv/dev.stamp ## The path of docs/real-lab.md, on an emulated server with KVM; needs root
	$(call suite,$(or $(ARGS),tests/rack))

test-all: test ## Every suite but the rack's; needs root
	$(call suite,tests/lab,-m slow)
	$(call suite,tests/node tests/cloud)

bench: venv ## The tester and the router against their peers, or those that ARGS names; needs root and a quiet machine
	$(SUDO) $(BIN)/ansible-playbook benchmarks/perf/packages.yml </dev/null | tail -n 3
	$(SUDO) env PYTHONPATH=benchmarks $(BIN)/python -m perf $(ARGS)

unit: .venv/dev.stamp ## The tests that need neither root nor Debian's packages
	$(BIN)/pytest tests/unit $(ARGS)

docs: venv ## Rewrite the manual's reference tables from the code
	$(BIN)/python scripts/reference.py

lint: .venv/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	scripts/lint-workflows
	PATH="$$PWD/$(BIN):$$PATH" ansible-lint --offline </dev/null

venv: .venv/run.stamp

$(BIN)/pip:
	scripts/create-venv "$(PYTHON)" .venv

.venv/run.stamp: requirements/run.lock pyproject.toml | $(BIN)/pip
	@echo "Installing vcpe, Ansible and their Python packages into .venv. This takes about a minute."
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
