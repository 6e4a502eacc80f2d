# Builds the pages' files into the server, with dinger-client's. A folder's own date shows a deletion.

WEB_FOLDER := client-stub/web/static
WEB_FOLDERS := $(wildcard $(WEB_FOLDER) $(WEB_FOLDER)/dinger-client)
WEB_FILES := $(sort $(wildcard $(WEB_FOLDER)/*.* $(WEB_FOLDER)/dinger-client/*.js))

$(BUILD)/obj/server/http/page_handlers.o: $(BUILD)/generated/web_files.inc
$(BUILD)/generated/web_files.inc: server/http/embed.sh $(WEB_FOLDERS) $(WEB_FILES)
	@mkdir -p $(@D)
	@server/http/embed.sh $(WEB_FOLDER) $(WEB_FILES) >$@
