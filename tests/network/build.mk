# `make test-network`: bots in network namespaces that block UDP, or have only IPv6.

.PHONY: test-network
test-network:
	@deploy/install-deps.sh test network
	@$(MAKE) $(JOBS) $(SANITIZED) programs
	@PYTHONPATH=tests/e2e $(PYTEST) -n 4 tests/network
