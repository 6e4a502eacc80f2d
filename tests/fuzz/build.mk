# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; `make fuzz-NAME` runs one.
# A finding is saved in build/fuzz/, and `build/fuzz/fuzz_NAME FILE` repeats it.

FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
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
                                 $(BUILD)/obj/tests/fuzz/harness.o $(BUILD)/obj/everything.a
	@$(LINK) -fsanitize=fuzzer $^ $(SERVER_LIBS) $(CLI_LIBS) -lcmocka -o $@

$(BUILD)/fuzz_%.run: $(BUILD)/fuzz_%
	@mkdir -p $<.corpus
	@FUZZ_SEEDS_TO=$<.corpus $< -max_total_time=$(FUZZ_SECONDS) -timeout=30 \
	    -artifact_prefix=$<. $<.corpus >$<.log 2>&1 || { tail -n 80 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"
