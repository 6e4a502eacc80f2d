# Checks the project's JavaScript. Only this needs Node.js: the pages have no build step.

JS_TOOLS := build/js-tools
JS_BIN := $(JS_TOOLS)/node_modules/.bin
JS_FILES = $(call sources,*.js) $(call sources,*.mjs)
# `make test-npm` checks the example's types, against the installed packages.
JS_SOURCES = $(filter-out tests/% client-stub/web/lint/% client-stub/examples/%,$(JS_FILES))
PRETTIER = $(JS_BIN)/prettier --print-width 100 --tab-width 4 --log-level warn \
           $(wildcard $(addprefix client-stub/web/static/*.,js css html) $(JS_CLIENT)/src/*.js \
                      client-stub/examples/*/*.js tests/npm/*.mjs)

.PHONY: lint-js format-web
lint-all: lint-js
format: format-web

$(JS_TOOLS)/installed: $(wildcard client-stub/web/lint/*)
	@command -v npm >/dev/null || deploy/install-deps.sh npm
	@mkdir -p $(@D)
	@cp $^ $(@D)
	@cd $(@D) && npm ci --silent --ignore-scripts
	@touch $@

lint-js: $(JS_TOOLS)/installed
	@$(PRETTIER) --check
	@$(JS_BIN)/eslint --config $(JS_TOOLS)/eslint.config.js --max-warnings 0 $(JS_FILES)
	@$(JS_BIN)/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --target es2023 \
	    --module preserve --typeRoots $(JS_TOOLS)/node_modules/@types --types node $(JS_SOURCES)

format-web: $(JS_TOOLS)/installed
	@$(PRETTIER) --write
