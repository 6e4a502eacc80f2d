# `make crash-test`: the crash test of `make test`, at length. SEED picks other moments to kill at.

KILLS ?= 100
SEED ?= 1

.PHONY: crash-test
crash-test:
	@deploy/install-deps.sh test
	@$(MAKE) $(JOBS) programs
	@KILLS=$(KILLS) SEED=$(SEED) TEST_BUILD=$(BUILD) $(PYTEST) --timeout 3600 -s tests/e2e/test_storage.py -k kill_9
