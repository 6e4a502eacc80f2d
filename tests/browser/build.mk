# `make test-browser`: the web pages in headless Chromium and Firefox, against a real server.

BROWSERS ?= chromium firefox

.PHONY: test-browser
test-browser:
	@deploy/install-deps.sh test browser cluster
	@$(MAKE) $(JOBS) programs
	@set -e; for browser in $(BROWSERS); do echo "  in $$browser"; \
	    TEST_BROWSER=$$browser TEST_BUILD=$(BUILD) PYTHONPATH=.:tests/e2e:tests/cluster \
	    $(PYTEST) -n 3 tests/browser; done
