# `make bench` and `make soak`. docs/load-testing.md explains both.

BASELINE_LOADS := $(addprefix $(BUILD)/bench/,bare_members plain_members websocket_members)
BASELINES := $(BASELINE_LOADS) \
             $(addprefix $(BUILD)/bench/,bare_relay bare_tcp_relay plain_relay kernel_floor)
# Every other C file here is a program too, linked with the whole project.
BENCH_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%, \
                             $(filter-out %/schedule.c,$(wildcard tests/bench/*.c)))
BUN_VERSION := 1.5.0
BUN := $(BUILD)/bench/bun-$(BUN_VERSION)/node_modules/@oven/bun-linux-x64/bin/bun
ifdef AGAINST
AGAINST_COMMIT := $(or $(shell git rev-parse -q --verify '$(AGAINST)^{commit}'), \
                       $(error AGAINST: there is no commit $(AGAINST)))
AGAINST_SERVER := $(BUILD)/bench/$(AGAINST_COMMIT)/build/bin/dingerd
ROWS ?= busy-against crowd-against
endif
BENCH = PYTHONDONTWRITEBYTECODE=1 BUILD=$(BUILD) BUN=$(BUN) AGAINST_SERVER=$(AGAINST_SERVER) \
        $(PYTHON)

$(BUN):
	@command -v npm >/dev/null || deploy/install-deps.sh npm
	@npm install --silent --no-save --ignore-scripts --prefix $(BUILD)/bench/bun-$(BUN_VERSION) \
	    @oven/bun-linux-x64@$(BUN_VERSION)

$(BUILD)/bench/%/build/bin/dingerd:
	@mkdir -p $(BUILD)/bench/$*
	@git archive $* | tar -x -C $(BUILD)/bench/$*
	@$(MAKE) -C $(BUILD)/bench/$* BUILD=build build/bin/dingerd

$(BASELINE_LOADS): $(call objects,tests/bench/schedule.c)
$(BASELINES): $(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o \
                                $(call objects,server/base/timers.c server/base/histogram.c)
	@mkdir -p $(@D)
	@$(LINK) $^ -lenet -lwslay -lssl -lcrypto -lm -o $@

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(BUILD)/obj/everything.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(SERVER_LIBS) $(CLI_LIBS) -o $@

$(BUILD)/bench/Spectator.exe: client-stub/examples/studio/Spectator.cs \
                              $(BUILD)/csharp/Dinger.Client.dll
	@mkdir -p $(@D)
	@$(MCS) -reference:$(filter %.dll,$^) -out:$@ $<

.PHONY: bench soak
bench:
	@deploy/install-deps.sh bench
	@$(MAKE) $(JOBS) all $(BENCH_PROGRAMS) $(AGAINST_SERVER)
	@$(if $(filter coop busy stadium,$(or $(ROWS),coop)),$(MAKE) $(BUN))
	@$(if $(filter bindings,$(or $(ROWS),bindings)),$(MAKE) timed-bindings)
	@$(if $(filter features,$(or $(ROWS),features)),deploy/install-deps.sh test csharp wasm && \
	    $(MAKE) $(BUILD)/bench/Spectator.exe)
	@$(BENCH) tests/bench/bench.py $(ROWS) $(if $(RUNS),--runs $(RUNS)) \
	    $(if $(SHORT),--short) $(if $(PROFILE),--profile)

soak:
	@deploy/install-deps.sh bench
	@$(MAKE) $(JOBS) programs
	@$(BENCH) tests/bench/soak.py $(if $(MINUTES),--minutes $(MINUTES)) \
	    $(if $(ROOMS),--rooms $(ROOMS))
