# `make test-fold`: dinger-client's fold against the C fold. `make test-browser` includes it.

.PHONY: test-fold
test-browser: test-fold
test-fold:
	@deploy/install-deps.sh
	@command -v npm >/dev/null || deploy/install-deps.sh npm
	@$(MAKE) $(JOBS) $(BUILD)/tests/write_room
	@WRITE_ROOM=$(BUILD)/tests/write_room node --test tests/fold/fold.test.mjs

$(BUILD)/tests/write_room: $(call objects,tests/fold/write_room.c) $(PROTO_OBJECTS) $(SIM_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(CLIENT_LIBS) -o $@
