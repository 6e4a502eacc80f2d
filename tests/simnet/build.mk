# The simulated network. `make test` runs 200 seeds under the sanitizers, and `make simnet` 10,000
# without them. `make simnet SIMNET_FIRST=N SIMNET_SEEDS=1` repeats one.

SIMNET_MAINS := $(wildcard tests/simnet/test_*.c)
SIMNET_TESTS := $(patsubst tests/%.c,$(BUILD)/tests/%,$(SIMNET_MAINS))
SIMNET_OBJECTS := $(call objects,$(filter-out $(SIMNET_MAINS),$(wildcard tests/simnet/*.c)))

unit-tests: $(SIMNET_TESTS:%=%.run)
$(SIMNET_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(SIMNET_OBJECTS) $(BUILD)/obj/everything.a
	@mkdir -p $(@D)
	@$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(SERVER_LIBS) $(CLI_LIBS) -lcmocka -o $@

# A copy of libdinger whose allocations the test can fail, while those of the server go on working.
$(BUILD)/tests/simnet/test_client_memory: \
    $(patsubst %.o,%.scarce.o,$(filter-out %/tcp.o,$(CLIENT_OBJECTS)))
# objcopy cannot rename a symbol in an object made for link-time optimisation.
$(BUILD)/obj/%.scarce.o: %.c $(BUILD)/obj/%.o
	@$(COMPILE) -fno-lto -c $< -o $@
	@objcopy $(foreach name,malloc calloc realloc,--redefine-sym $(name)=scarce_$(name)) $@

.PHONY: simnet
simnet:
	@deploy/install-deps.sh test
	@$(MAKE) $(JOBS) $(BUILD)/tests/simnet/test_storms
	@SIMNET_SEEDS=$(or $(SIMNET_SEEDS),10000) $(BUILD)/tests/simnet/test_storms
