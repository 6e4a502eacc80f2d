# `make determinism`: every compiler and processor must give one hash for the same cases.

DETERMINISM_CASES ?= 1000000
DETERMINISM_BUILDS ?= gcc-O0 gcc-O3-native clang-O0 clang-O3-native arm64 s390x wasm windows
DETERMINISM_GROUPS = $(filter arm64 s390x wasm windows,$(DETERMINISM_BUILDS))
HASHES := $(CROSS)/hashes/$(DETERMINISM_CASES)

PLATFORM_gcc-O0 := CC=gcc CFLAGS=-O0 CHECKS=
PLATFORM_gcc-O3-native := CC=gcc CFLAGS='-O3 -march=native'
PLATFORM_clang-O0 := CC=clang CFLAGS=-O0 CHECKS=
PLATFORM_clang-O3-native := CC=clang CFLAGS='-O3 -march=native'
# Shows that the comparison can fail.
PLATFORM_fused := CC=gcc CFLAGS='-O2 -march=native' EXACT_MATHS='-ffp-contract=fast -fno-math-errno'
RUN_wasm := node --no-warnings tests/determinism/run-wasi.mjs

.PHONY: determinism determinism-short compare-hashes always
determinism:
	@deploy/install-deps.sh determinism $(DETERMINISM_GROUPS) \
	    $(if $(filter windows,$(DETERMINISM_BUILDS)),wine)
	@$(MAKE) $(JOBS) compare-hashes

determinism-short:
	@$(MAKE) determinism DETERMINISM_CASES=20000 \
	    DETERMINISM_BUILDS='$(filter-out windows,$(DETERMINISM_BUILDS))'

compare-hashes: $(patsubst %,$(HASHES)/%.hash,$(DETERMINISM_BUILDS) fused)
	@echo "$(DETERMINISM_CASES) swings and throws:"
	@tests/determinism/compare.sh $(HASHES) $(DETERMINISM_BUILDS)

# Windows goes through the DLL, which has to lie beside the program.
HASH_PROGRAM = $(if $(filter windows,$*),sim/hash_cases.exe,tests/hash_cases)
OPCODE_CHECK = $(if $(filter fused wasm windows,$*),,obj/unfused.ok)
$(HASHES)/windows.hash: windows-sim-library
$(HASHES)/%.hash: always
	@mkdir -p $(@D)
	+@$(call make_for,$*,$(HASH_PROGRAM) $(OPCODE_CHECK))
	@$(RUN_$*) $(CROSS)/$*/$(HASH_PROGRAM) $(DETERMINISM_CASES) >$@
	@sed -i 's/\r//' $@

HASH_OBJECTS := $(call objects,tests/determinism/hash_cases.c tests/determinism/cases.c)
$(BUILD)/tests/hash_cases: $(HASH_OBJECTS) $(SIM_OBJECTS)
	@mkdir -p $(@D)
	@$(CC) $^ -lm -o $@

$(BUILD)/sim/hash_cases.exe: $(HASH_OBJECTS) $(BUILD)/sim/dinger-sim.dll
	@$(CC) $(CHECKS) -static $^ -o $@

# `make generate` runs this to write the conformance vectors.
$(BUILD)/tests/write_vectors: $(call objects,$(addprefix tests/determinism/,write_vectors.c cases.c)) \
                              $(PROTO_OBJECTS) $(SIM_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(CLIENT_LIBS) -o $@
