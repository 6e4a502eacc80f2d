# `make install`, `make deb`, `make cluster`, and the tests of what is in this folder.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),/etc,$(PREFIX)/etc)
SHAREDIR = $(PREFIX)/share
DOCDIR = $(SHAREDIR)/doc/dinger
SETTINGS = $(DESTDIR)$(SYSCONFDIR)/dinger
DEB_TREE = $(abspath $(BUILD)/deb)

FILL_IN = sed -e 's|@VERSION@|$(VERSION)|g' -e 's|@BINDIR@|$(BINDIR)|g' \
              -e 's|@SYSCONFDIR@|$(SYSCONFDIR)|g' -e 's|@DOCDIR@|$(DOCDIR)|g'
install_text = install -D -m 644 /dev/stdin "$(DESTDIR)$(1)"
install_man_page = deploy/man/describe.sh $(BUILD)/bin/$(1) \
    | $(FILL_IN) -e '/@HELP@/{r /dev/stdin' -e 'd;}' deploy/man/$(1).$(2).in \
    | $(call install_text,$(SHAREDIR)/man/man$(2)/$(1).$(2))

.PHONY: install install-files deb cluster test-deploy
install:
	@deploy/install-deps.sh
	@$(MAKE) $(JOBS) install-files

install-files: programs install-libraries
	@install -D -t "$(DESTDIR)$(BINDIR)" $(BUILD)/bin/dingerd $(BUILD)/bin/dinger
	@$(FILL_IN) -e 's|@SUFFIX@||; s|@LISTEN@||' deploy/dingerd.service.in \
	    | $(call install_text,$(UNITDIR)/dingerd.service)
	@$(FILL_IN) -e 's|@SUFFIX@|-%i|; s|@LISTEN@| --listen 0.0.0.0:%i|' deploy/dingerd.service.in \
	    | $(call install_text,$(UNITDIR)/dingerd@.service)
	@install -d "$(SETTINGS)/parks" "$(SETTINGS)/rules"
	@test -e "$(SETTINGS)/dingerd.json" || install -m 644 deploy/dingerd.json "$(SETTINGS)"
	@$(call install_man_page,dinger,1)
	@$(call install_man_page,dingerd,8)
	@$(call install_text,$(SHAREDIR)/bash-completion/completions/dinger) <deploy/completion.bash
	@ln -sf dinger "$(DESTDIR)$(SHAREDIR)/bash-completion/completions/dingerd"
	@install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" $(wildcard *.md) deploy/dingerd.json \
	    deploy/alerts.yml deploy/prometheus.yml deploy/nginx.conf deploy/sysctl.conf
	@find docs -type f -exec install -D -m 644 {} "$(DESTDIR)$(DOCDIR)/{}" \;
	@echo "Installed under $(DESTDIR)$(PREFIX)."

deb:
	@deploy/install-deps.sh deb
	@$(RM) -r "$(DEB_TREE)"
	@$(MAKE) $(JOBS) install-files PREFIX=/usr DESTDIR="$(DEB_TREE)" \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) UNITDIR=/lib/systemd/system
	@deploy/debian/pack.sh "$(DEB_TREE)" $(VERSION) $(BUILD)

cluster:
	@deploy/install-deps.sh cluster
	@$(MAKE) $(JOBS) programs
	@deploy/local-cluster.sh $(BUILD)/bin $(BUILD)/cluster $(or $(NODES),3) $(or $(PORT),7420)

# Apart from `make test`, because it is slow and installs nginx and Prometheus.
test-deploy:
	@deploy/install-deps.sh test deb deploy
	@$(MAKE) $(JOBS) all
	@PYTHONPATH=tests/e2e TEST_BUILD=$(BUILD) $(PYTEST) -n 2 --dist loadfile tests/deploy

# It needs root, and keeps its chroot for the next run.
.PHONY: test-debian13
test-debian13:
	@deploy/install-deps.sh chroot
	@tests/deploy/debian13.sh build/debian13/root run test lint unity

.PHONY: lint-completion
lint-all: lint-completion
lint-completion:
	@shellcheck deploy/completion.bash
