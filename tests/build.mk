# `make test` and `make lint`.

SANITIZED := BUILD=build/san SANITIZE=address,undefined,float-cast-overflow
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
SUPPORT_OBJECTS := $(call objects,$(wildcard tests/support/*.c) tests/determinism/cases.c)
PYTEST = PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m pytest -q -p no:cacheprovider --timeout 240

.PHONY: test unit-tests lint format lint-format lint-scripts lint-layers
test:
	@deploy/install-deps.sh test
	@$(MAKE) $(JOBS) all
	@$(MAKE) $(JOBS) -O $(SANITIZED) programs unit-tests
	@$(PYTEST) -n 6 tests/e2e

unit-tests: $(UNIT_TESTS:%=%.run)
$(BUILD)/tests/%.run: $(BUILD)/tests/%
	@$<

# These compare received bytes with text, and cmocka 1.1.7 does not cast them.
$(call objects,$(wildcard tests/unit/test_net*.c)): WARNINGS += -Wno-pointer-sign

# An archive, so that each test links only the parts that it uses. The fakes replace kernel.o and
# libdinger's tcp.o.
$(BUILD)/obj/everything.a: $(SUPPORT_OBJECTS) $(PROTO_OBJECTS) $(SIM_OBJECTS) \
                           $(filter-out %/tcp.o,$(CLIENT_OBJECTS)) \
                           $(filter-out %/main.o %/enet/kernel.o,$(SERVER_OBJECTS) $(CLI_OBJECTS))
$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $(BUILD)/obj/everything.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(SERVER_LIBS) $(CLI_LIBS) -lcmocka -o $@

sources = $(shell find .ci shared proto server client-stub tests deploy -name '$(1)' \
                  -not -path '*/node_modules/*')
# Versions disagree on a few layouts, and this one is in both Debian 12 and 13.
CLANG_FORMAT ?= clang-format-19
C_FILES := $(call sources,*.[ch])
PYTHON_FILES := $(call sources,*.py)
PYTHON_SOURCES := $(filter-out tests/%,$(PYTHON_FILES)) tests/layers/check_layers.py
# Other folders add their own linters here.
.PHONY: lint-all
lint-all: lint-format lint-scripts lint-layers \
          $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

lint:
	@deploy/install-deps.sh lint csharp
	@$(MAKE) $(JOBS) -O lint-all
	@echo "lint: clean"

format:
	$(CLANG_FORMAT) -i $(C_FILES)

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint-layers: $(call objects,server/daemon/main.c) $(SERVER_OBJECTS) $(CLIENT_OBJECTS) $(CLI_OBJECTS)
	@$(PYTHON) tests/layers/check_layers.py $^

lint-scripts:
	@shellcheck .ci/run $(call sources,*.sh)
	@$(PYTHON) -m flake8 $(PYTHON_FILES)
	@$(if $(PYTHON_SOURCES),$(PYTHON) -m mypy --strict --cache-dir=$(BUILD)/mypy $(PYTHON_SOURCES))

# The static analyser cannot see that a failed cmocka assertion ends a test, so it skips tests.
$(BUILD)/tidy/tests/%.ok: TIDY_FLAGS := --checks=-clang-analyzer-*
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $(TIDY_FLAGS) $< -- -std=c11 $(INCLUDES) $(DEFINES) >$@.log 2>&1 \
	    || { cat $@.log; exit 1; }
	@touch $@
