# `make bench` and `make soak`. docs/load-testing.md explains both.

BASELINES := $(addprefix $(BUILD)/bench/,plain_relay plain_members kernel_floor)
# Every other C file here is a program too, linked with the whole project.
BENCH_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
BENCH = PYTHONDONTWRITEBYTECODE=1 BUILD=$(BUILD) $(PYTHON)

$(BASELINES): $(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o \
                                $(call objects,server/base/timers.c server/base/histogram.c)
	@mkdir -p $(@D)
	@$(LINK) $^ -lenet -lm -o $@

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(BUILD)/obj/everything.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(SERVER_LIBS) $(CLI_LIBS) -o $@

.PHONY: bench soak
bench:
	@deploy/install-deps.sh bench
	@$(MAKE) $(JOBS) all $(BENCH_PROGRAMS)
	@$(if $(filter bindings,$(or $(ROWS),bindings)),$(MAKE) timed-bindings)
	@$(BENCH) tests/bench/bench.py $(ROWS) $(if $(RUNS),--runs $(RUNS)) \
	    $(if $(SHORT),--short) $(if $(PROFILE),--profile)

soak:
	@deploy/install-deps.sh bench
	@$(MAKE) $(JOBS) programs
	@$(BENCH) tests/bench/soak.py $(if $(MINUTES),--minutes $(MINUTES)) \
	    $(if $(ROOMS),--rooms $(ROOMS))
