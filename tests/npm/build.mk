# `make test-npm`: the packed dinger-client, installed in an empty folder, under Node and in Chromium.

# Debian 12's Node has no WebSocket. To use a Node 22 or later of your own, set NODE_22 to its path.
NODE_22 ?= build/node22/bin/node

.PHONY: test-npm
test-npm: npm wasm $(NODE_22)
	@deploy/install-deps.sh test browser cluster csharp deploy
	@$(MAKE) $(JOBS) all $(BUILD)/csharp/Dinger.Client.dll
	@NODE_22=$(abspath $(NODE_22)) TEST_BUILD=$(BUILD) \
	    PYTHONPATH=.:tests/e2e:tests/browser:tests/cluster $(PYTEST) tests/npm

build/node22/bin/node:
	micromamba create --quiet --yes --prefix $(CURDIR)/build/node22 --channel conda-forge nodejs=22
