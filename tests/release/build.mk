# `make test-release`: released commits, built from git's history, against this tree.

# Add each release here.
RELEASES := 7928530

.PHONY: test-release
test-release:
	@deploy/install-deps.sh test release
	@$(MAKE) $(JOBS) all $(RELEASES:%=build/release/%/built)
	@$(MAKE) $(JOBS) $(SANITIZED) programs
	@RELEASES='$(RELEASES)' PYTHONPATH=tests:tests/e2e $(PYTEST) -n 3 tests/release

# A newer compiler may warn about old code, so warnings are not errors here.
build/release/%/built:
	@$(RM) -r $(@D)
	@mkdir -p $(@D)
	@git archive --output $(@D).tar $*
	@tar -xf $(@D).tar -C $(@D)
	@echo "  build release $*"
	@$(MAKE) -C $(@D) all BUILD=build CI= SANITIZE= >$@.log
	@touch $@
