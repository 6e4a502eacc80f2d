# `make wasm`: the simulation as an npm package, in build/dinger-sim-VERSION.tgz.

WASM := $(BINDINGS)/wasm
WASM_EXPORTS := dg_sim_version dg_setup_default dg_setup_blank dg_setup_builtin_at dg_setup_check \
                dg_simulate dg_simulate_average dg_simulate_preview dg_flight_position \
                dg_bat_track dg_bat_speed dg_bat_deflect __heap_base

.PHONY: wasm wasm-folder
wasm:
	@deploy/install-deps.sh wasm
	@command -v npm >/dev/null || deploy/install-deps.sh npm
	@$(MAKE) $(JOBS) wasm-folder
	@cd build && echo "build/$$(npm pack --silent ./wasm)"

wasm-folder:
	+@$(call make_for,wasm,dinger-sim.wasm)
	@$(RM) -r build/wasm
	@install -D -m 644 -t build/wasm $(CROSS)/wasm/dinger-sim.wasm $(wildcard $(WASM)/*.js) \
	    $(wildcard $(WASM)/*.d.ts)
	@$(call stamp_version,$(WASM)/package.json,build/wasm)

# The stack goes first, so that overflowing it traps and spoils no data.
$(BUILD)/dinger-sim.wasm: $(SIM_OBJECTS) $(WASM)/layout.s $(WASM)/layout.json
	@$(CC) -I$(WASM) -c $(WASM)/layout.s -o $(BUILD)/layout.o
	@$(CC) -nostartfiles -Wl,--no-entry,--strip-debug,--stack-first,-z,stack-size=131072 \
	    $(WASM_EXPORTS:%=-Wl,--export=%) $(SIM_OBJECTS) $(BUILD)/layout.o -o $@
