# `make unity`: the Unity package, with its libraries for Windows and Linux, in build/unity/.

UNITY := $(BINDINGS)/unity
UNITY_PACKAGE := build/unity/org.dinger.client
MCS := mcs -nologo -optimize -warn:4 -warnaserror

.PHONY: unity unity-folder lint-gendarme
unity:
	@deploy/install-deps.sh windows bundling
	@$(MAKE) $(JOBS) unity-folder
	@echo "$(UNITY_PACKAGE)"

unity-folder: windows-library linux-library
	@$(BINDINGS)/refuse-newer-glibc.sh 2.33 $(CROSS)/linux/cmake/libdinger.so
	@$(RM) -r $(UNITY_PACKAGE)
	@mkdir -p $(UNITY_PACKAGE)/Plugins/x86_64 $(UNITY_PACKAGE)/Licences~
	@cp -r $(UNITY)/Runtime $(UNITY)/Samples~ $(UNITY_PACKAGE)
	@$(call stamp_version,$(UNITY)/package.json,$(UNITY_PACKAGE))
	@cp -L $(CROSS)/windows/cmake/dinger.dll $(CROSS)/linux/cmake/libdinger.so \
	    $(UNITY_PACKAGE)/Plugins/x86_64
	@set -e; for name in enet libsodium cjson; do \
	    cp $(CROSS)/sources/$$name/LICENSE $(UNITY_PACKAGE)/Licences~/$$name.txt; \
	done
	@cp $(CROSS)/sources/wslay/COPYING $(UNITY_PACKAGE)/Licences~/wslay.txt
	@cp /usr/share/doc/mingw-w64-common/copyright $(UNITY_PACKAGE)/Licences~/mingw-w64.txt

# The wrapper for plain Mono; Unity compiles the sources itself.
$(BUILD)/csharp/Dinger.Client.dll: $(wildcard $(UNITY)/Runtime/*.cs)
	@mkdir -p $(@D)
	@$(MCS) -unsafe -target:library -out:$@ $^

# The compiler checks the wrapper, the sample and their tests, with every warning an error.
lint-all: $(BUILD)/csharp/Checks.exe

# Apart from `make lint`, because Debian 13 has no Gendarme.
lint-gendarme:
	@deploy/install-deps.sh csharp gendarme
	@$(MAKE) $(BUILD)/csharp/gendarme.ok

$(BUILD)/csharp/gendarme.ok: $(BUILD)/csharp/Dinger.Client.dll $(UNITY)/gendarme-ignore.txt
	@$(call logged,gendarme --quiet --severity high+ --ignore $(lastword $^) $<)
