# `make docs` writes the message reference, and `make test` fails if it is stale.

$(BUILD)/tests/write_messages: $(call objects,tests/reference/write_messages.c) $(PROTO_OBJECTS) \
                               $(SIM_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(CLIENT_LIBS) -o $@

.PHONY: docs check-messages-page
docs: $(BUILD)/tests/write_messages
	$< > docs/messages.md

unit-tests: check-messages-page
check-messages-page: $(BUILD)/tests/write_messages
	@$< | diff -u docs/messages.md - || { echo "docs/messages.md is stale: run make docs"; exit 1; }
