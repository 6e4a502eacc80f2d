# `make run`: a server, a team of bots and their match, live.

.PHONY: run
run:
	@deploy/install-deps.sh
	@$(MAKE) $(JOBS) programs
	@exec client-stub/cli/run.sh $(BUILD)/bin
