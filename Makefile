# Builds the server, the command and the libraries. Each folder's build.mk adds its own targets.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-builtin-rules --no-print-directory
JOBS = $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))
# Debian's own Python, because that is where its python3-* packages are installed.
PYTHON ?= /usr/bin/python3

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
            -Wno-missing-field-initializers $(if $(CI),-Werror)
INCLUDES := -I. -Ishared/include -Iclient-stub/lib/include -I$(BUILD)/generated
DEFINES := -D_GNU_SOURCE -DDG_VERSION='"$(VERSION)"'
ifdef SANITIZE
CHECKS := -O1 -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
else
CHECKS := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
endif
# These follow the user's CFLAGS, so that no setting of theirs can change the simulation's bits.
EXACT_MATHS := -fno-fast-math -ffp-contract=off -fno-math-errno -fno-tree-slp-vectorize -fno-lto
COMPILE = $(CC) $(INCLUDES) $(DEFINES) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(CHECKS) -std=c11 \
          -fPIC $(FOLDER_FLAGS)
LINK = $(CC) $(CFLAGS) $(CHECKS) $(LDFLAGS) -Wl,-z,relro,-z,now,--as-needed

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
SIM_OBJECTS := $(call objects,$(wildcard shared/*.c shared/*/*.c))
PROTO_OBJECTS := $(call objects,$(wildcard proto/*.c))
CLIENT_OBJECTS := $(call objects,$(wildcard client-stub/lib/*.c))
SERVER_OBJECTS := $(call objects,$(filter-out %/main.c,$(wildcard server/*/*.c server/*/*/*.c)))
# The command links the server's utilities and hook, and the store's reader but not its writer.
STORE_READER := reader boards board_bests board_cards board_keys board_rows rankings \
                event_rows player_rows sync_marker format database page_wipe
BORROWED_OBJECTS := $(call objects,$(wildcard server/base/*.c) $(STORE_READER:%=server/store/%.c) \
                                   $(addprefix server/transport/enet/,hook.c kernel.c))
CLI_OBJECTS := $(call objects,$(wildcard client-stub/cli/*.c client-stub/cli/*/*.c))

CLIENT_LIBS := -lenet -lwslay -lcjson -lsodium -lm
SERVER_LIBS := $(CLIENT_LIBS) -luv -lsqlite3 -lmicrohttpd -lmd -lnats -lunistring -lcurl -pthread
CLI_LIBS := $(CLIENT_LIBS) -luv -lsqlite3 -lcurl -pthread

.PHONY: all programs clean
.SECONDARY:
.DELETE_ON_ERROR:
all: programs
programs: $(BUILD)/bin/dingerd $(BUILD)/bin/dinger
	@:

$(BUILD)/obj/shared/%.o: FOLDER_FLAGS := -fvisibility=hidden $(EXACT_MATHS)
# With _GNU_SOURCE, a new glibc swaps strtol and sscanf for C23 versions that older ones lack.
$(BUILD)/obj/proto/%.o $(BUILD)/obj/client-stub/lib/%.o: \
    FOLDER_FLAGS := -fvisibility=hidden -U_GNU_SOURCE -D_DEFAULT_SOURCE
$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "  cc $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/obj/borrowed.a: $(BORROWED_OBJECTS)
$(BUILD)/obj/%.a:
	@$(RM) $@
	@$(AR) rcs $@ $^

$(BUILD)/bin/dingerd: $(call objects,server/daemon/main.c) $(SERVER_OBJECTS) $(PROTO_OBJECTS) $(SIM_OBJECTS)
	@mkdir -p $(@D)
	@echo "  ld $@"
	@$(LINK) $^ $(SERVER_LIBS) -o $@

$(BUILD)/bin/dinger: $(CLI_OBJECTS) $(CLIENT_OBJECTS) $(PROTO_OBJECTS) $(SIM_OBJECTS) \
                     $(BUILD)/obj/borrowed.a
	@mkdir -p $(@D)
	@echo "  ld $@"
	@$(LINK) $^ $(CLI_LIBS) -o $@

clean:
	$(RM) -r build

include $(wildcard server/*/build.mk client-stub/*/build.mk deploy/build.mk tests/build.mk tests/*/build.mk)
include proto/generate/build.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
