# Tests of the bindings that need tools of their own, and so are no part of `make test`.

.PHONY: test-csharp test-wasm test-love test-windows test-arm64 test-bindings timed-bindings \
        windows-programs arm64-programs lint-lua
binding_tests = TEST_BUILD=$(BUILD) PYTHONPATH=tests:tests/e2e $(PYTEST) tests/bindings/test_$(1).py

test-bindings:
	@$(MAKE) -j1 test-csharp test-wasm test-love test-windows test-arm64

test-csharp:
	@deploy/install-deps.sh test csharp
	@$(MAKE) $(JOBS) all $(BUILD)/csharp/Checks.exe
	@$(call binding_tests,csharp)

test-wasm: wasm
	@deploy/install-deps.sh test browser
	@$(MAKE) $(JOBS) all $(JS_TOOLS)/installed
	@$(call binding_tests,wasm)

test-love:
	@deploy/install-deps.sh test love
	@$(MAKE) $(JOBS) all
	@$(call binding_tests,love)

test-windows: unity
	@deploy/install-deps.sh test csharp wine
	@$(MAKE) $(JOBS) all windows-programs $(BUILD)/csharp/Checks.exe
	@RUN_WINDOWS='$(RUN_windows)' $(call binding_tests,unity_package)

test-arm64:
	@deploy/install-deps.sh test arm64 bundling
	@$(MAKE) $(JOBS) all arm64-programs
	@RUN_ARM64='$(RUN_arm64)' $(call binding_tests,arm64)

timed-bindings:
	@deploy/install-deps.sh csharp wasm
	@$(MAKE) -s $(JOBS) libraries wasm-folder $(BUILD)/csharp/Checks.exe $(BUILD)/tests/time_swings

windows-programs: windows-library
	@$(WINDOWS)-gcc $(INCLUDES) $(WARNINGS) tests/bindings/play_match.c \
	    $(CROSS)/windows/cmake/dinger.dll -o $(CROSS)/windows/cmake/play_match.exe

arm64-programs: arm64-library
	@$(ARM64)-gcc $(INCLUDES) $(WARNINGS) client-stub/examples/c/spectator.c \
	    $(CROSS)/arm64/cmake/libdinger.so -Wl,-rpath,'$$ORIGIN' -o $(CROSS)/arm64/cmake/spectator

$(BUILD)/csharp/Checks.exe: $(wildcard tests/bindings/csharp/*.cs $(UNITY)/Samples~/*/*.cs) \
                            $(BUILD)/csharp/Dinger.Client.dll
	@$(MCS) -reference:$(filter %.dll,$^) -out:$@ $(filter %.cs,$^)

$(BUILD)/tests/time_swings: $(call objects,tests/bindings/time_swings.c) $(BUILD)/lib/libdinger-sim.a
	@mkdir -p $(@D)
	@$(LINK) $^ -lm -o $@

lint-all: lint-lua
lint-lua:
	@luacheck --quiet --std luajit+love --max-line-length 100 client-stub/examples/love
