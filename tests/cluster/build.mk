# `make test-cluster`: three nodes and a real NATS broker.

.PHONY: test-cluster
test-cluster:
	@deploy/install-deps.sh test cluster
	@$(MAKE) $(JOBS) programs
	@$(MAKE) $(JOBS) $(SANITIZED) programs
	@PYTHONPATH=.:tests/e2e $(PYTEST) -n 4 tests/cluster
