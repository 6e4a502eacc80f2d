# `make test-browser`: the web pages in headless browsers, against a real server. Chromium runs every
# test, and Firefox those marked main_path. A browser that BROWSERS names runs every test.

BROWSER_RUNS := $(or $(BROWSERS),chromium firefox:main_path)

.PHONY: test-browser
test-browser:
	@deploy/install-deps.sh test browser cluster
	@$(MAKE) $(JOBS) programs
	@set -e; for run in $(BROWSER_RUNS:=:); do marker=$${run#*:}; echo "  in $${run%%:*}"; \
	    TEST_BROWSER=$${run%%:*} TEST_BUILD=$(BUILD) PYTHONPATH=.:tests/e2e:tests/cluster \
	    $(PYTEST) -n 3 -m "$${marker%:}" tests/browser; done
