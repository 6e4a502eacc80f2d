# `make test-cluster`: nodes on real NATS brokers. `make chaos-test`: more failures, at random.

.PHONY: test-cluster chaos-test cluster-programs
cluster-programs:
	@deploy/install-deps.sh test cluster
	@$(MAKE) $(JOBS) programs
	@$(MAKE) $(JOBS) $(SANITIZED) programs

test-cluster: cluster-programs
	@PYTHONPATH=.:tests/e2e $(PYTEST) -n 4 tests/cluster

chaos-test: cluster-programs
	@PYTHONPATH=.:tests/e2e CHAOS_ROUNDS=$(or $(ROUNDS),40) CHAOS_SEED=$(or $(SEED),$$$$) \
	    $(PYTEST) --timeout 0 tests/cluster/test_chaos.py
