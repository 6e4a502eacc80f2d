# `make test-browser`: the web pages in headless Chromium, against a real server.

.PHONY: test-browser
test-browser:
	@deploy/install-deps.sh test browser
	@$(MAKE) $(JOBS) programs
	@TEST_BUILD=$(BUILD) PYTHONPATH=tests/e2e $(PYTEST) tests/browser
