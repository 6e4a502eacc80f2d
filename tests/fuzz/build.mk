# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; `make fuzz-NAME` runs one.
# A finding is saved in build/fuzz/, and `build/fuzz/fuzz_NAME FILE` repeats it.
# `make flood` floods a server of its own while matches are played on it.

FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SHARED := $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c))
FUZZING := BUILD=build/fuzz CC="$(FUZZ_CC)" \
           SANITIZE=fuzzer-no-link,address,undefined,float-cast-overflow

.PHONY: fuzz $(FUZZ_NAMES:%=fuzz-%)
fuzz:
	@deploy/install-deps.sh fuzz
	@$(MAKE) $(JOBS) $(FUZZING) $(FUZZ_NAMES:%=build/fuzz/fuzz_%.run)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%:
	@deploy/install-deps.sh fuzz
	@$(MAKE) $(JOBS) $(FUZZING) build/fuzz/fuzz_$*.run

$(FUZZ_NAMES:%=$(BUILD)/fuzz_%): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o \
                                 $(call objects,$(FUZZ_SHARED)) $(BUILD)/obj/everything.a
	@$(LINK) -fsanitize=fuzzer -Wl,--wrap=terminal_exit $^ $(SERVER_LIBS) $(CLI_LIBS) -lcmocka -o $@

# Every name that the JSON readers know, in its quotes.
$(BUILD)/names.dict: $(wildcard proto/*.c proto/*/*.c server/config/settings.c)
	@grep -oh '"[a-z_]\+"' $^ | sort -u | sed 's/"\(.*\)"/"\\"\1\\""/' >$@

$(BUILD)/fuzz_%.run: $(BUILD)/fuzz_% $(BUILD)/names.dict
	@mkdir -p $<.corpus
	@FUZZ_SEEDS_TO=$<.corpus $< -max_total_time=$(FUZZ_SECONDS) -timeout=30 -len_control=0 \
	    -dict=$(BUILD)/names.dict -artifact_prefix=$<. $<.corpus >$<.log 2>&1 \
	    || { tail -n 80 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

.PHONY: flood
flood:
	@deploy/install-deps.sh test
	@$(MAKE) $(JOBS) programs
	@$(PYTEST) -s tests/e2e/flood.py
