/* The admin port: metrics and health for anyone who can reach it, and the rest for the token. */
#include "server/http/ports.h"

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/http/across.h"
#include "server/http/metrics.h"

#include <sodium.h>
#include <string.h>

static void send_metrics(const struct api *api, struct exchange *exchange) {
    char *text;
    size_t length;
    FILE *out = must_have(open_memstream(&text, &length));
    figures_write_prometheus(api, out);
    fclose(out);
    exchange_answer(exchange, 200, "text/plain; version=0.0.4; charset=utf-8", text, length);
    free(text);
}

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
    bool is_open = strcmp(request->path, "/healthz") == 0 || strcmp(request->path, "/readyz") == 0;
    request->is_admin = has_token(exchange, ports->config->admin_token);

    if (strcmp(request->path, "/metrics") == 0)
        send_metrics(ports->api, exchange);
    else if (is_open || request->is_admin)
        across_answer(ports->api, request, exchange_reply(exchange));
    else
        refuse(exchange);
}
