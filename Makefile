PYTHON ?= python3
# For each target of the fuzzer.
FUZZ_SECONDS ?= 600
BIN := .venv/bin
ENV := .venv/.installed
MODEL := .venv/cache/.installed
CWT := .venv-cwt/.installed
FRAMEWORKS := langgraph openai-agents pydantic-ai
EXAMPLES := $(FRAMEWORKS:%=.venv-%/.installed)
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header

TS := conformance/ts-node
# The second node is built and tested only where Node is installed.
TS_BUILD := $(if $(shell command -v npm),$(TS)/dist/.built)
# The same goes for the real coding agents, which the tests run against a scripted model.
AGENTS := $(if $(TS_BUILD),tests/agents/node_modules/.installed)

BENCHMARKS := speed scale long_work rivals links replicas groups hook mcp console task_matcher recall recall_speed unasked year

# Without compiled modules, every command that a test starts would take several times as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test lint lint-python lint-platforms long fuzz bench spec docs pins lock

demo: $(ENV)
	$(BIN)/sayso demo

quick: lint-python
	$(BIN)/pytest -q -n 3 --dist worksteal --quick

test: $(MODEL) $(CWT) .venv-openai-agents/.installed $(TS_BUILD) $(AGENTS)
	$(BIN)/pytest -q -n 3 --dist worksteal
	$(if $(TS_BUILD),cd $(TS) && npm test --silent,@echo "Node is not installed, so the TypeScript node was not tested.")

# The same tests at their full counts of seeds, histories and kill rounds, and then the fuzzer, briefly.
long: $(MODEL) $(CWT) $(EXAMPLES) $(TS_BUILD) $(AGENTS)
	SAYSO_TEST_LONG=1 $(BIN)/pytest -q -n 3 --dist worksteal
	$(MAKE) fuzz FUZZ_SECONDS=30

fuzz: .venv/.fuzz
	$(BIN)/python -m fuzz --seconds $(FUZZ_SECONDS)

# These want an otherwise idle machine, and take long.
bench: .venv/.bench $(MODEL)
	for each in $(BENCHMARKS); do $(BIN)/python -m bench.$$each || exit; done

lint: lint-python lint-platforms $(TS_BUILD)
	$(if $(TS_BUILD),cd $(TS) && npm run --silent check)

lint-python: $(ENV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Nothing is tested on these systems, so this at least finds a call that one of them lacks.
lint-platforms: $(ENV)
	for each in win32 darwin; do $(BIN)/mypy --platform $$each --cache-dir .mypy_$${each}_cache || exit; done

# Rewrites what is derived from the spec's chapters, the fixed keys and the router.
spec: $(ENV)
	$(BIN)/python -m tools.requirements
	$(BIN)/python -m tools.vectors
	$(BIN)/python -m tools.tour

docs: $(ENV)
	$(BIN)/python -m tools.reference

# Adds what is new in the public surface to the list of what can never go.
pins: $(ENV)
	$(BIN)/python -m tools.surface

# Needs uv.
lock:
	$(LOCK) --group dev --extra embeddings --extra postgres pyproject.toml -o requirements.lock
	$(LOCK) tests/spec/cwt-requirements.in -o tests/spec/cwt-requirements.lock
	$(LOCK) bench/requirements.in -o bench/requirements.lock
	$(LOCK) fuzz/requirements.in -o fuzz/requirements.lock
	for each in $(FRAMEWORKS:%=examples/%/requirements); do $(LOCK) $$each.in -o $$each.lock || exit; done

$(ENV): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

.venv/.bench .venv/.fuzz: .venv/.%: %/requirements.lock $(ENV)
	$(BIN)/pip install --quiet --require-hashes -r $<
	touch $@

# The tests' own copy of the embedding model. If it cannot be fetched, those that need it are skipped.
$(MODEL): $(ENV) node/sayso/embeddings/files.py
	-SAYSO_CACHE=$(@D) $(BIN)/sayso --home $(@D)/no-node model install && touch $@

# cwt checks our envelopes from outside, and pins an older cbor2 than the router needs.
$(CWT): tests/spec/cwt-requirements.lock
	$(PYTHON) -m venv .venv-cwt
	.venv-cwt/bin/pip install --quiet --require-hashes -r $<
	touch $@

# Each example has an environment of its own, as the frameworks need different versions of the MCP SDK.
# To save time they share one pip, and only the modules that a test imports get compiled.
$(EXAMPLES): .venv-%/.installed: examples/%/requirements.lock | $(ENV)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(BIN)/pip --python $(@D) install --quiet --no-compile --no-deps --require-hashes -r $<
	touch $@

$(TS)/node_modules/.installed $(AGENTS): %/node_modules/.installed: %/package-lock.json
	cd $* && npm ci --silent --no-audit --no-fund
	touch $@

$(TS)/dist/.built: $(TS)/node_modules/.installed $(shell find $(TS)/src -name '*.ts')
	cd $(TS) && npm run --silent build
	touch $@
