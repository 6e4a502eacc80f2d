#include "server/http/ports.h"

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/http/forward.h"
#include "server/http/idempotency.h"
#include "server/http/routes.h"

#include <sodium.h>
#include <string.h>

/* ---- The web port ---- */

char *ports_content_policy(const struct config *config) {
    char *policy;
    size_t length;
    FILE *out = must_have(open_memstream(&policy, &length));
    /* In a cluster, a player's page may be redirected to any node. */
    fprintf(out,
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
            "connect-src 'self'%s; form-action 'self'; base-uri 'self'; frame-ancestors 'self'",
            config->cluster.url[0] ? " ws: wss:" : "");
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
    const char *allowed = origin ? config_origins_find(origins, origin) : NULL;
    if (!allowed) return;
    exchange_add_header(exchange, "Access-Control-Allow-Origin", allowed);
    exchange_add_header(exchange, "Access-Control-Allow-Headers", "Last-Event-ID, Dinger-Code");
}

/* A proxy may pass on the public URL's path, or take it off. */
static const char *without_public_path(const struct config *config, const char *path) {
    const char *prefix = config_url_path(config->public_url);
    size_t length = strlen(prefix);
    if (strncmp(path, prefix, length) != 0) return path;
    return path[length] == '/' ? path + length : path[length] ? path : "/";
}

static bool is_browsing(const struct call *call) {
    const char *accepted = exchange_header(call->exchange, "Accept");
    return accepted && strstr(accepted, "text/html") &&
           strncmp(call->request->path, "/api/", strlen("/api/")) != 0;
}

void ports_serve_web(void *context, struct exchange *exchange, struct api_request *request) {
    const struct ports *ports = context;
    add_policy_headers(ports, exchange);
    request->path = without_public_path(ports->config, request->path);
    struct call call = {ports->api, request, exchange_reply(exchange), exchange};
    const struct route *route = routes_find(PORT_WEB, "GET", request->path, call.name);
    bool is_get = strcmp(request->method, "GET") == 0;
    bool is_stream = is_get && route && route->kind == ROUTE_STREAM;
    struct ip client = exchange_client(exchange);

    if (!is_stream && sessions_is_banned(server_sessions(ports->api->server), &client)) {
        response_refuse(call.reply, DG_BANNED, NULL);
    } else if (!is_get && strcmp(request->method, "HEAD") != 0) {
        exchange_add_header(exchange, "Allow", "GET, HEAD, OPTIONS");
        if (strcmp(request->method, "OPTIONS") == 0)
            exchange_answer(exchange, 204, NULL, NULL, 0);
        else
            api_fail(call.reply, 405, "wrong_method", "The web port is read-only.");
    } else if (is_stream || (route && route->kind == ROUTE_RAW)) {
        call.file = route->file;
        route->handler(&call);
    } else if (route && route->shared_query) {
        single_flight_request(ports->single_flight, exchange, request, route->shared_query);
    } else if (!route && is_browsing(&call)) {
        page_not_found(&call);
    } else {
        routes_answer(ports->api, &(struct api_request){.method = "GET", .path = request->path},
                      call.reply);
    }
}

uint64_t ports_advance_web(void *context) {
    const struct ports *ports = context;
    return single_flight_advance(ports->single_flight);
}

/* ---- The admin port ---- */

static bool has_token(const struct exchange *exchange, const char *token) {
    static const char scheme[] = "Bearer ";
    const char *given = exchange_header(exchange, "Authorization");
    if (!given || strncasecmp(given, scheme, strlen(scheme)) != 0) return false;
    given += strlen(scheme);
    return strlen(given) == strlen(token) && sodium_memcmp(given, token, strlen(token)) == 0;
}

static void refuse(struct exchange *exchange) {
    char text[ADDRESS_TEXT_BYTES];
    struct ip client = exchange_client(exchange);
    ip_format(&client, text);
    log_line(LOG_LEVEL_WARNING, "admin_refused", 0, 0, "%s asked without the admin token", text);
    exchange_add_header(exchange, "WWW-Authenticate", "Bearer");
    api_fail(exchange_reply(exchange), 401, "unauthorized",
             "This needs the header Authorization: Bearer TOKEN, with the server's admin token.");
}

void ports_serve_admin(void *context, struct exchange *exchange, struct api_request *request) {
    const struct ports *ports = context;
    if (strcmp(request->method, "HEAD") == 0) request->method = "GET";
    request->is_admin = has_token(exchange, ports->config->admin_token);
    if (request->is_admin && strcmp(request->method, "POST") == 0)
        request->key = exchange_header(exchange, "Idempotency-Key");
    struct call call = {ports->api, request, exchange_reply(exchange), exchange};
    const struct route *route = routes_find(request->is_admin ? PORT_ADMIN : PORT_ADMIN_OPEN, NULL,
                                            request->path, call.name);

    if (route && route->kind != ROUTE_JSON)
        route->handler(&call);
    else if (route || request->is_admin)
        idempotency_run(ports->api, request, "", forward_request, call.reply);
    else
        refuse(exchange);
}
