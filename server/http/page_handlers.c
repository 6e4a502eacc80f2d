/* What a browser asks for: the spectator page's files, and a room's event stream. */
#include "server/http/handler.h"
#include "server/http/stream.h"

#include <string.h>

struct web_file {
    const char *name, *tag;
    const unsigned char *bytes;
    size_t length;
};

/* Made by embed.sh. Defines web_files[], which ends with {0}. */
#include "web_files.inc"

static const char *type_of(const char *name) {
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < DG_COUNT_OF(types); i++)
        if (strcmp(extension, types[i][0]) == 0) return types[i][1];
    return "application/octet-stream";
}

static void send_file(const struct call *call, const char *name) {
    struct exchange *exchange = call->exchange;
    const struct web_file *file = web_files;
    while (file->name && strcmp(file->name, name) != 0) file++;
    if (!file->name) {
        api_fail(call->reply, 404, "not_found", "Nothing is served at this path.");
        return;
    }
    exchange_add_header(exchange, "Cache-Control", "no-cache");
    exchange_add_header(exchange, "ETag", file->tag);
    const char *held = exchange_header(exchange, "If-None-Match");
    /* libmicrohttpd sends no body with a 304, but needs it for the length. */
    exchange_answer(exchange, held && strstr(held, file->tag) ? 304 : 200, type_of(file->name),
                    file->bytes, file->length);
}

void page_index(const struct call *call) {
    send_file(call, "index.html");
}

void page_watch(const struct call *call) {
    send_file(call, "watch.html");
}

void page_static(const struct call *call) {
    send_file(call, call->request->path + strlen("/static/"));
}

void page_events(const struct call *call) {
    streams_open(call->api->streams, call->exchange, call->request, call->name);
}
