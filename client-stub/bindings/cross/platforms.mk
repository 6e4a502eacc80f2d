# Builds for other platforms. Each is this same Makefile, run again with BUILD=build/cross/NAME, so
# it compiles the simulation with the flags that every other build uses.

CROSS := build/cross
WINDOWS := x86_64-w64-mingw32
ARM64 := aarch64-linux-gnu
S390X := s390x-linux-gnu
LINUX := x86_64-linux-gnu

# Links ENet, libsodium and cJSON in, so that the result needs only the system's own libraries.
bundled = CC=$(1)-gcc AR=$(1)-ar CFLAGS=-O2 LDFLAGS=-L$(CROSS)/deps/$(1)/lib \
          CPPFLAGS='-isystem $(CROSS)/deps/$(1)/include $(2)'
WINDOWS_DEFINES := -DDG_BUILDING_DLL -DSODIUM_STATIC -DCJSON_HIDE_SYMBOLS
# Before glibc 2.34, threads are in a library of their own.
PLATFORM_linux := $(call bundled,$(LINUX),-DDG_FOR_OLD_GLIBC) \
                  OLD_GLIBC_LIBS=-Wl,--no-as-needed,-l:libpthread.so.0
PLATFORM_arm64 := $(call bundled,$(ARM64))
PLATFORM_windows := $(call bundled,$(WINDOWS),$(WINDOWS_DEFINES)) CHECKS=-fstack-protector-strong
PLATFORM_s390x := CC=$(S390X)-gcc AR=$(S390X)-ar CFLAGS=-O2
PLATFORM_wasm := CC='clang --target=wasm32-wasi' CFLAGS='-O2 -mbulk-memory -mnontrapping-fptoint' \
                 CHECKS=

RUN_arm64 := qemu-aarch64 -L /usr/$(ARM64)
RUN_s390x := qemu-s390x -L /usr/$(S390X)
# Wine keeps its files in the build folder, and does not offer to download Mono or Gecko.
RUN_windows := env WINEPREFIX=$(abspath $(CROSS)/wine) WINEDEBUG=-all \
               WINEDLLOVERRIDES=mscoree,mshtml= wine

# Usage: +@$(call make_for,PLATFORM,FILES), where FILES are relative to the platform's folder.
make_for = $(MAKE) -s BUILD=$(CROSS)/$(1) $(PLATFORM_$(1)) $(addprefix $(CROSS)/$(1)/,$(2))
# For other projects' builds: their output is shown only if they fail.
logged = mkdir -p $(@D) && { $(1) >$@.log 2>&1 || { tail -n 40 $@.log; exit 1; }; } && touch $@

$(CROSS)/sources/done:
	@echo "  fetch ENet, libsodium and cJSON"
	@$(call logged,$(BINDINGS)/cross/fetch-sources.sh $(@D))

$(CROSS)/deps/%/done: $(CROSS)/sources/done
	@echo "  build ENet, libsodium and cJSON for $*"
	@$(call logged,$(BINDINGS)/cross/build-dependencies.sh $(<D) $* $(@D))

$(BUILD)/lib/dinger-sim.dll: $(SIM_OBJECTS)
$(BUILD)/lib/dinger.dll: $(LIBDINGER_OBJECTS)
$(BUILD)/lib/dinger.dll: LIBRARY_LIBS := $(CLIENT_LIBS) -lws2_32 -lwinmm
$(BUILD)/lib/%.dll: $(BUILD)/obj/unfused.ok
	@mkdir -p $(@D)
	@$(CC) $(CHECKS) $(LDFLAGS) -shared -static -s -Wl,--out-implib,$(@D)/lib$*.dll.a \
	    $(filter %.o,$^) $(LIBRARY_LIBS) -o $@
