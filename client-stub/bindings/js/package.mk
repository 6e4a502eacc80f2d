# `make npm`: the JavaScript client as an npm package, in build/dinger-client-VERSION.tgz.

JS_CLIENT := $(BINDINGS)/js

# The declarations are written from the sources' own annotations, so the two cannot disagree.
.PHONY: npm
npm: build/js-tools/installed
	@$(RM) -r build/npm
	@install -D -m 644 -t build/npm $(wildcard $(JS_CLIENT)/src/*) $(JS_CLIENT)/README.md
	@$(call stamp_version,$(JS_CLIENT)/package.json,build/npm)
	@$(JS_BIN)/tsc --allowJs --declaration --emitDeclarationOnly --strict --target es2022 \
	    --module nodenext build/npm/index.js
	@cd build && echo "build/$$(npm pack --silent ./npm)"
