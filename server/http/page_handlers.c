/* What a browser asks for: the spectator page's files, and a room's event stream. */
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/http/exchange.h"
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

static const struct web_file *find_file(const char *name) {
    const struct web_file *file = web_files;
    while (file->name && strcmp(file->name, name) != 0) file++;
    return file->name ? file : NULL;
}

/* Every address in a page is relative to its <base>, which gets the public URL's path. */
static void send_page(struct exchange *exchange, unsigned status, const struct web_file *file) {
    static const char tag[] = "<base href=\"";
    const char *html = (const char *)file->bytes, *base = strstr(html, tag);
    assert(base && "every page has a <base>");
    base += strlen(tag);
    char *page;
    int length = asprintf(&page, "%.*s%s%s", (int)(base - html), html,
                          config_url_path(exchange_config(exchange)->public_url), base);
    exchange_add_header(exchange, "Cache-Control", "no-cache");
    exchange_answer(exchange, status, type_of(file->name), must_have(length < 0 ? NULL : page),
                    (size_t)length);
    free(page);
}

void page_file(const struct call *call) {
    const char *name = call->file ? call->file : call->request->path + strlen("/static/");
    struct exchange *exchange = call->exchange;
    const struct web_file *file = find_file(name);
    if (!file) {
        api_fail(call->reply, 404, "not_found", "Nothing is served at this path.");
        return;
    }
    if (strcmp(name, "play.html") == 0 && !exchange_config(exchange)->play_page) {
        static const char words[] = "Playing in a browser is turned off on this server.\n";
        exchange_answer(exchange, 404, "text/plain; charset=utf-8", words, strlen(words));
        return;
    }
    if (strstr(name, ".html")) {
        send_page(exchange, 200, file);
        return;
    }
    exchange_add_header(exchange, "Cache-Control", "no-cache");
    exchange_add_header(exchange, "ETag", file->tag);
    const char *held = exchange_header(exchange, "If-None-Match");
    /* libmicrohttpd sends no body with a 304, but needs it for the length. */
    exchange_answer(exchange, held && strstr(held, file->tag) ? 304 : 200, type_of(file->name),
                    file->bytes, file->length);
}

/* The front page looks for a code in its address, and otherwise says that nothing is there. */
void page_not_found(const struct call *call) {
    send_page(call->exchange, 404, find_file("index.html"));
}

void page_events(const struct call *call) {
    /* Proxies log paths, and a code that someone has typed may be a player code. */
    const char *code = exchange_header(call->exchange, "Dinger-Code");
    streams_open(call->api->streams, call->exchange, call->request,
                 code && strcmp(call->name, "-") == 0 ? code : call->name);
}
