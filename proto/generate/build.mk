# `make generate` writes everything that is derived from the C headers and descriptions, and
# `make lint` fails if any of it is stale. The files are committed, so `make` needs none of this.

GENERATOR_INPUTS := $(BUILD)/tests/describe $(BUILD)/tests/write_vectors
GENERATOR = $(PYTHON) -B proto/generate/generate.py $(GENERATOR_INPUTS)

.PHONY: generate lint-generated
generate:
	@deploy/install-deps.sh generate
	@$(MAKE) -s $(JOBS) $(GENERATOR_INPUTS)
	@$(GENERATOR)

lint-all: lint-generated
lint-generated: $(GENERATOR_INPUTS)
	@$(GENERATOR) --check

$(BUILD)/tests/describe: $(call objects,proto/generate/describe.c) $(PROTO_OBJECTS) $(SIM_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(CLIENT_LIBS) -o $@
