# The libraries that `make` builds and installs. The fragments below add the other platforms.

BINDINGS := client-stub/bindings
ABI_VERSION := $(shell sed -n 's/.*DG_ABI_VERSION = \([0-9]*\).*/\1/p' shared/include/dinger/abi.h)
PUBLIC_HEADERS := $(wildcard shared/include/dinger/*.h client-stub/lib/include/dinger/*.h)
LIBRARY_NAMES := dinger-sim dinger
# libdinger holds the simulation too, so a game ships one file.
LIBDINGER_OBJECTS := $(CLIENT_OBJECTS) $(PROTO_OBJECTS) $(SIM_OBJECTS)
# A name look-up's thread may outlive its client, so the library is never unloaded.
THREAD_LIBS := -pthread -Wl,-z,nodelete

.PHONY: libraries install-libraries
all: libraries
libraries: $(foreach name,$(LIBRARY_NAMES),$(BUILD)/lib/lib$(name).so $(BUILD)/lib/lib$(name).a)

# Some compilers fuse a multiply and an add in spite of their flags, which changes the results.
$(BUILD)/obj/unfused.ok: $(SIM_OBJECTS)
	@$(BINDINGS)/refuse-fused.sh "$$($(CC) -print-prog-name=objdump)" $^
	@touch $@

$(BUILD)/lib/libdinger-sim.a $(BUILD)/lib/libdinger-sim.so.$(ABI_VERSION): $(SIM_OBJECTS)
$(BUILD)/lib/libdinger.a $(BUILD)/lib/libdinger.so.$(ABI_VERSION): $(LIBDINGER_OBJECTS)
$(BUILD)/lib/libdinger-sim.so.$(ABI_VERSION): LIBRARY_LIBS := -lm
$(BUILD)/lib/libdinger.so.$(ABI_VERSION): LIBRARY_LIBS := $(CLIENT_LIBS) $(THREAD_LIBS)

$(BUILD)/lib/%.a: $(BUILD)/obj/unfused.ok
	@mkdir -p $(@D)
	@$(RM) $@
	@$(AR) rcs $@ $(filter %.o,$^)

# gcc links a start-up routine into a -ffast-math library that changes its host's float mode.
$(BUILD)/lib/%.so.$(ABI_VERSION): $(BUILD)/obj/unfused.ok
	@mkdir -p $(@D)
	@echo "  ld $@"
	@$(filter-out -Ofast -ffast-math -funsafe-math-optimizations,$(LINK)) -shared \
	    -Wl,-soname,$(@F),--no-undefined,--exclude-libs,ALL,-Bsymbolic-functions \
	    $(filter %.o,$^) $(LIBRARY_LIBS) -o $@

$(BUILD)/lib/%.so: $(BUILD)/lib/%.so.$(ABI_VERSION)
	@ln -sf $(<F) $@

install-libraries: libraries
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/dinger" $(PUBLIC_HEADERS)
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig"
	@set -e; umask 022; for name in $(LIBRARY_NAMES); do \
	    install -m 644 $(BUILD)/lib/lib$$name.a $(BUILD)/lib/lib$$name.so.$(ABI_VERSION) \
	        "$(DESTDIR)$(LIBDIR)"; \
	    ln -sf lib$$name.so.$(ABI_VERSION) "$(DESTDIR)$(LIBDIR)/lib$$name.so"; \
	    sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
	        $(BINDINGS)/$$name.pc.in >"$(DESTDIR)$(LIBDIR)/pkgconfig/$$name.pc"; \
	done

# Usage: $(call stamp_version,PACKAGE_JSON,FOLDER)
stamp_version = sed 's/"version": "[^"]*"/"version": "$(VERSION)"/' $(1) >$(2)/package.json

include $(BINDINGS)/cross/platforms.mk $(wildcard $(BINDINGS)/*/package.mk)
