# Builds the spectator page's files into the server. The folder's own date shows a deletion.

WEB_FOLDER := client-stub/web/static
WEB_FILES := $(sort $(wildcard $(WEB_FOLDER)/*))

$(BUILD)/obj/server/http/page_handlers.o: $(BUILD)/generated/web_files.inc
$(BUILD)/generated/web_files.inc: server/http/embed.sh $(wildcard $(WEB_FOLDER)) $(WEB_FILES)
	@mkdir -p $(@D)
	@server/http/embed.sh $(WEB_FILES) >$@
