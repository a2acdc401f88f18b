PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
NPM_INSTALL := npm install --no-audit --no-fund --loglevel error --prefix
# The agent CLIs that `make agents` installs for the tests.
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 \
	@google/gemini-cli@0.72.0 opencode-ai@1.19.5
TEST_PATH := $(CURDIR)/.tools/agents/node_modules/.bin:$(PATH)

# The others, for `make test-agents`. Some need a newer Node than the rest.
MORE := $(CURDIR)/.tools/more-agents
MORE_NPM := node@24.24.0 @moonshot-ai/kimi-code@2.11.1 @mimo-ai/cli@0.1.15 \
	@xai-official/grok@1.0.41 @qwen-code/qwen-code@0.24.4 @github/copilot@1.0.102
MORE_PYPI := deepseek-harness-runtime-bin==0.2.1rc2

.PHONY: docs run demo agents test test-agents lint bench soak release-state snapshots

run: $(VENV)/.app
	$(BIN)/qd

demo: $(VENV)/.app
	$(BIN)/qd demo

# Debian's Node is too old for Gemini.
agents:
	$(NPM_INSTALL) .tools/agents $(AGENTS) \
		$$(node -e 'if (parseInt(process.versions.node) < 20) console.log("node@24.24.0")')

# Grok's install script would write to your own ~/.grok.
test-agents: agents $(VENV)/.dev
	GROK_HOME=$(MORE)/grok $(NPM_INSTALL) $(MORE) $(MORE_NPM)
	$(PYTHON) -m venv $(MORE)/venv
	$(MORE)/venv/bin/pip install -q $(MORE_PYPI)
	ln -sf $(MORE)/venv/bin/dsh $(MORE)/node_modules/.bin/dsh
	QD_TEST_ALL_AGENTS=1 QD_TEST_NO_SKIPS=1 PATH="$(MORE)/node_modules/.bin:$(TEST_PATH)" \
		$(BIN)/pytest -q -n 2 tests/agents/test_contract*.py tests/board/test_real_team.py \
		tests/mcp/test_install.py $(ARGS)

test: $(VENV)/.dev
	PATH="$(TEST_PATH)" $(BIN)/pytest -q -n 4 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	for platform in linux darwin win32; do \
		$(BIN)/mypy --platform $$platform --cache-dir .mypy_cache/$$platform || exit; done
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m tests.bench $(ARGS)

soak: $(VENV)/.dev
	$(BIN)/python -m tests.faults
	$(BIN)/python -m tests.faults.endurance

release-state: $(VENV)/.dev
	$(BIN)/python -m tests.faults.release

snapshots: $(VENV)/.dev
	$(BIN)/pytest -q --snapshot-update $$(grep -rl --include="*.py" snap_compare tests)

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ $(VENV)/.app

docs: $(VENV)/.dev
	$(BIN)/python -m tests.looks.reference
	$(BIN)/python -m quarterdeck.config.reference docs/settings.md
	$(BIN)/python -m tests.tui.draw_picture
