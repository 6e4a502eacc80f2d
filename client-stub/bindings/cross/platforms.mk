# Builds for other platforms, each in build/cross/NAME. client-stub/CMakeLists.txt builds their
# libraries. A program that needs only the simulation comes from this Makefile, run again there.

CROSS := build/cross
WINDOWS := x86_64-w64-mingw32
ARM64 := aarch64-linux-gnu
S390X := s390x-linux-gnu
LINUX := x86_64-linux-gnu

# Usage: $(call bundled,TRIPLET,C_FLAGS). Links the dependencies in, so that the result needs only
# the system's own libraries.
bundled = -DCMAKE_C_COMPILER=$(1)-gcc -DDINGER_STATIC_DEPENDENCIES=ON \
          -DCMAKE_PREFIX_PATH=$(abspath $(CROSS)/deps/$(1)) \
          -DCMAKE_C_FLAGS='-O2 -fstack-protector-strong $(WARNINGS) $(2)'
LINUX_CHECKS := -D_FORTIFY_SOURCE=2 -fstack-clash-protection
# Before glibc 2.34, threads are in a library of their own.
CMAKE_linux := $(call bundled,$(LINUX),$(LINUX_CHECKS) -DDG_FOR_OLD_GLIBC) \
               -DCMAKE_C_STANDARD_LIBRARIES=-Wl,--no-as-needed,-l:libpthread.so.0
CMAKE_arm64 := $(call bundled,$(ARM64),$(LINUX_CHECKS)) -DCMAKE_SYSTEM_NAME=Linux
CMAKE_windows := $(call bundled,$(WINDOWS)) -DCMAKE_SYSTEM_NAME=Windows \
                 -DCMAKE_SHARED_LINKER_FLAGS='-static -s'
TRIPLET_linux := $(LINUX)
TRIPLET_arm64 := $(ARM64)
TRIPLET_windows := $(WINDOWS)

PLATFORM_arm64 := CC=$(ARM64)-gcc AR=$(ARM64)-ar CFLAGS=-O2
PLATFORM_windows := CC=$(WINDOWS)-gcc AR=$(WINDOWS)-ar CFLAGS=-O2 CHECKS=-fstack-protector-strong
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

$(CROSS)/sources/done: $(BINDINGS)/cross/fetch-sources.sh
	@echo "  fetch ENet, wslay, libsodium and cJSON"
	@$(call logged,$(BINDINGS)/cross/fetch-sources.sh $(@D))

$(CROSS)/deps/%/done: $(CROSS)/sources/done
	@echo "  build ENet, wslay, libsodium and cJSON for $*"
	@$(call logged,$(BINDINGS)/cross/build-dependencies.sh $(<D) $* $(@D))

# Usage: +@$(call cmake_for,PLATFORM,FOLDER,OPTIONS). The libraries are left in FOLDER.
cmake_for = cmake -S client-stub -B $(2) --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
                -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF -DBUILD_SHARED_LIBS=ON \
                $(CMAKE_$(1)) $(3) >/dev/null && \
            $(MAKE) -s -C $(2) && \
            $(BINDINGS)/refuse-fused.sh $(TRIPLET_$(1))-objdump \
                $$(find $(2)/CMakeFiles/dinger-sim-objects.dir -name '*.o' -o -name '*.obj')

.PHONY: linux-library arm64-library windows-library windows-sim-library
linux-library: $(CROSS)/deps/$(LINUX)/done
arm64-library: $(CROSS)/deps/$(ARM64)/done
windows-library: $(CROSS)/deps/$(WINDOWS)/done
linux-library arm64-library windows-library: %-library:
	+@$(call cmake_for,$*,$(CROSS)/$*/cmake)

windows-sim-library:
	+@$(call cmake_for,windows,$(CROSS)/windows/sim,-DDINGER_CLIENT=OFF)
