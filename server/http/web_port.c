/* The web port: the page's files, event streams and the public API, under a strict policy. */
#include "server/http/ports.h"

#include "server/base/memory.h"
#include "server/http/single_flight.h"
#include "server/session/server.h"

#include <string.h>

struct web_file {
    const char *name, *tag;
    const unsigned char *bytes;
    size_t length;
};

/* Made by embed.sh. Defines web_files[], which ends with {0}. */
#include "web_files.inc"

char *ports_content_policy(const struct config *config) {
    char *policy;
    size_t length;
    FILE *out = must_have(open_memstream(&policy, &length));
    fputs("default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
          "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'",
          out);
    for (int32_t i = 0; i < config->origins.count; i++)
        fprintf(out, " %s", config->origins.items[i]);
    fclose(out);
    return must_have(policy);
}

static void add_policy_headers(const struct ports *ports, struct exchange *exchange) {
    exchange_add_header(exchange, "Content-Security-Policy", ports->content_policy);
    /* A page's address holds its watch code. */
    exchange_add_header(exchange, "Referrer-Policy", "no-referrer");
    const struct config_origins *origins = &ports->config->origins;
    if (origins->count) exchange_add_header(exchange, "Vary", "Origin");
    const char *origin = exchange_header(exchange, "Origin");
    for (int32_t i = 0; origin && i < origins->count; i++) {
        if (strcmp(origins->items[i], "*") != 0 && strcmp(origins->items[i], origin) != 0) continue;
        exchange_add_header(exchange, "Access-Control-Allow-Origin", origins->items[i]);
        exchange_add_header(exchange, "Access-Control-Allow-Headers", "Last-Event-ID");
        return;
    }
}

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

/* What follows the prefix, or NULL. */
static const char *after(const char *path, const char *prefix) {
    return strncmp(path, prefix, strlen(prefix)) == 0 ? path + strlen(prefix) : NULL;
}

static const struct web_file *find_file(const char *path) {
    const char *name = after(path, "/static/");
    if (strcmp(path, "/") == 0) name = "index.html";
    if (after(path, "/watch/") || after(path, "/replay/")) name = "watch.html";
    for (const struct web_file *file = web_files; name && file->name; file++)
        if (strcmp(file->name, name) == 0) return file;
    return NULL;
}

static void send_file(struct exchange *exchange, const struct web_file *file) {
    exchange_add_header(exchange, "Cache-Control", "no-cache");
    exchange_add_header(exchange, "ETag", file->tag);
    const char *held = exchange_header(exchange, "If-None-Match");
    /* libmicrohttpd sends no body with a 304, but needs it for the length. */
    exchange_answer(exchange, held && strstr(held, file->tag) ? 304 : 200, type_of(file->name),
                    file->bytes, file->length);
}

static bool find_stream_code(const char *path, char code[DG_TYPED_CODE_BYTES]) {
    const char *rest = after(path, "/api/watch/"), *slash = rest ? strchr(rest, '/') : NULL;
    if (!slash || strcmp(slash, "/events") != 0) return false;
    snprintf(code, DG_TYPED_CODE_BYTES, "%.*s", (int)(slash - rest), rest);
    return true;
}

void ports_serve_web(void *context, struct exchange *exchange, struct api_request *request) {
    struct ports *ports = context;
    add_policy_headers(ports, exchange);
    bool is_get = strcmp(request->method, "GET") == 0;
    const struct web_file *file = find_file(request->path);
    struct ip client = exchange_client(exchange);
    char code[DG_TYPED_CODE_BYTES];

    if (is_get && find_stream_code(request->path, code)) {
        streams_open(ports->streams, exchange, request, code);
    } else if (sessions_is_banned(server_sessions(ports->api->server), &client)) {
        api_fail(exchange_reply(exchange), 403, dg_error_name(DG_BANNED), dg_error_text(DG_BANNED));
    } else if (!is_get && strcmp(request->method, "HEAD") != 0) {
        exchange_add_header(exchange, "Allow", "GET, HEAD, OPTIONS");
        if (strcmp(request->method, "OPTIONS") == 0)
            exchange_answer(exchange, 204, NULL, NULL, 0);
        else
            api_fail(exchange_reply(exchange), 405, "wrong_method", "The web port is read-only.");
    } else if (file) {
        send_file(exchange, file);
    } else {
        crowds_ask(exchange_crowds(exchange), ports->api, exchange, request);
    }
}
