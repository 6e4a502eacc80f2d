#include "client-stub/lib/route.h"

#include "proto/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOPS_MAX = 4 };

/* Where a node is, as read from its address and URL. */
struct location {
    char host[DG_HOST_BYTES], websocket_host[DG_HOST_BYTES], websocket_path[DG_URL_PATH_BYTES];
    uint16_t port, websocket_port;
};

/* Unless a URL says otherwise, the WebSocket is on the same host and port number. */
static bool parse_address(const char *text, struct location *at, struct dg_problem *problem) {
    *at = (struct location){.websocket_path = "/api/play", .port = DG_DEFAULT_PORT};
    if (!dg_authority_parse(text, at->host, &at->port, problem)) return false;
    at->websocket_port = at->port;
    return true;
}

static bool parse_websocket(const char *url, struct location *at, struct dg_problem *problem) {
    if (!url || !*url) return true;
    if (!dg_websocket_url_parse(url, at->websocket_host, &at->websocket_port, at->websocket_path,
                                problem)) {
        return false;
    }
    if (dg_text_equal_caseless(at->websocket_host, at->host)) *at->websocket_host = '\0';
    return true;
}

static struct dg_host host_named(const char *name) {
    struct dg_host host = {name};
    host.is_literal = dg_ip_parse(name, &host.ips.items[0]);
    host.ips.count = host.is_literal;
    host.needs_lookup = *name && !host.is_literal;
    return host;
}

/* Copies a text to `*end`, and moves that past it. */
static const char *append(char **end, const char *text) {
    size_t bytes = strlen(text) + 1;
    *end += bytes;
    return memcpy(*end - bytes, text, bytes);
}

/* The caller frees it. NULL if there is no memory. */
static struct dg_node *new_node(const struct location *at) {
    size_t length = strlen(at->host) + strlen(at->websocket_host) + strlen(at->websocket_path);
    struct dg_node *node = calloc(1, sizeof *node + length + 3);
    if (!node) return NULL;
    char *end = node->texts;
    node->host = host_named(append(&end, at->host));
    node->websocket_host = host_named(append(&end, at->websocket_host));
    node->websocket_path = append(&end, at->websocket_path);
    node->port = at->port;
    node->websocket_port = at->websocket_port;
    return node;
}

static bool are_loopback(const struct dg_ips *ips) {
    for (int32_t i = 0; i < ips->count; i++) {
        if (!dg_ip_is_loopback(&ips->items[i])) return false;
    }
    return true;
}

static struct dg_host *host_of(struct dg_node *node, enum dg_route_path path) {
    return path != DG_PATH_UDP && *node->websocket_host.name ? &node->websocket_host : &node->host;
}

static bool is_chosen(const struct dg_route *route, enum dg_route_path path) {
    return route->transport != (path == DG_PATH_UDP ? DG_TRANSPORT_WEBSOCKET : DG_TRANSPORT_UDP);
}

/* NULL if the path cannot be taken. */
static const struct dg_ip *address_of(const struct dg_route *route, enum dg_route_path path) {
    const struct dg_ips *ips = &host_of(route->current, path)->ips;
    for (int32_t i = 0; i < ips->count && is_chosen(route, path); i++) {
        enum dg_family family = ips->items[i].family, source = route->source.family;
        bool fits =
            path == DG_PATH_UDP ? family == DG_FAMILY_IPV4 : i == (path == DG_PATH_OTHER_FAMILY);
        if (fits && (source == DG_FAMILY_NONE || source == family)) return &ips->items[i];
    }
    return NULL;
}

static bool find_home(struct dg_route *route, const struct dg_client_options *options,
                      struct dg_problem *problem) {
    struct location at;
    if (!parse_address(options->server ? options->server : "", &at, problem))
        return dg_problem_in_field(problem, "server");
    if (!parse_websocket(options->websocket_url, &at, problem))
        return dg_problem_in_field(problem, "websocket_url");
    route->home = new_node(&at);
    if (!route->home) return dg_problem_set(problem, "out of memory");
    struct dg_host *host = &route->home->host;
    if (host->needs_lookup) host->ips = dg_lookup_now(host->name);
    host->needs_lookup = false;
    return host->ips.count > 0 ||
           dg_problem_set(problem, "server: no address was found for \"%s\"", host->name);
}

/* Refuses options that leave no path to try. */
static bool check_paths(const struct dg_route *route, struct dg_problem *problem) {
    if (route->home->websocket_host.needs_lookup && route->transport != DG_TRANSPORT_UDP)
        return true;
    for (enum dg_route_path path = 0; path < DG_PATH_COUNT; path++) {
        if (address_of(route, path)) return true;
    }
    if (route->source.family != DG_FAMILY_NONE) {
        return dg_problem_set(problem, "source_address: the server has no address of its family "
                                       "that this transport can use");
    }
    return dg_problem_set(problem, "transport: UDP needs IPv4, and \"%s\" has only IPv6",
                          route->home->host.name);
}

static bool read_pins(struct dg_route *route, const char *text, struct dg_problem *problem) {
    static const char separators[] = ", \t\r\n";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        if (route->pin_count == DG_CLIENT_PINS_MAX) {
            return dg_problem_set(problem, "there are more than %d", DG_CLIENT_PINS_MAX);
        }
        void *pins = realloc(route->pins, (size_t)(route->pin_count + 1) * sizeof *route->pins);
        if (!pins) return dg_problem_set(problem, "out of memory");
        route->pins = pins;
        char digits[DG_KEY_TEXT_BYTES];
        size_t length = strcspn(text, separators);
        DG_TEXT_COPY(digits, text);
        if (length != sizeof digits - 1 || !dg_key_parse(digits, route->pins[route->pin_count])) {
            return dg_problem_set(problem, "key %d is not 64 hexadecimal digits",
                                  route->pin_count + 1);
        }
        route->pin_count++;
        text += length;
    }
    return true;
}

bool dg_route_init(struct dg_route *route, const struct dg_client_options *options,
                   struct dg_problem *problem) {
    const char *source = options->source_address;
    route->transport = options->transport;
    if (route->transport < DG_TRANSPORT_AUTO || route->transport > DG_TRANSPORT_WEBSOCKET) {
        return dg_problem_set(problem, "transport: there is no transport %d", route->transport);
    }
    dg_sockets_start();
    if (source && *source && !dg_ip_parse(source, &route->source)) {
        return dg_problem_set(problem, "source_address: \"%s\" is not an IP address", source);
    }
    if (!find_home(route, options, problem)) return false;
    if (options->pins && !read_pins(route, options->pins, problem)) {
        return dg_problem_in_field(problem, "pins");
    }
    if (options->json && route->pin_count > 0) {
        return dg_problem_set(problem, "pins: the JSON dialect is cleartext, and has no keys");
    }
    route->needs_loopback = route->pin_count == 0 && !options->allow_unpinned;
    bool is_near = are_loopback(&route->home->host.ips);
    if (route->needs_loopback && !(is_near && are_loopback(&route->home->websocket_host.ips))) {
        const char *advice = "pin its key, or set allow_unpinned to trust whoever answers";
        return dg_problem_set(problem, "pins: %s is beyond this machine, so %s",
                              is_near ? options->websocket_url : options->server, advice);
    }
    dg_route_go_home(route);
    dg_route_begin_round(route, true);
    return check_paths(route, problem);
}

void dg_route_destroy(struct dg_route *route) {
    dg_lookup_release(route->lookup);
    free(route->home);
    free(route->other);
    free(route->pins);
    free(route->alternates);
}

static void end_lookup(struct dg_route *route) {
    dg_lookup_release(route->lookup);
    route->lookup = NULL;
    route->looked_up = NULL;
}

static void select_node(struct dg_route *route, struct dg_node *node) {
    end_lookup(route);
    route->current = node;
    route->paths_failed = 0;
}

struct dg_host *dg_route_host(struct dg_route *route) {
    return host_of(route->current, route->path);
}

bool dg_route_look_up(struct dg_route *route) {
    struct dg_host *host = dg_route_host(route);
    if (host->needs_lookup && route->looked_up != host) {
        end_lookup(route);
        route->lookup = dg_lookup_start(host->name);
        if (route->lookup) route->looked_up = host;
    }
    if (route->looked_up != host) return true;
    struct dg_ips ips;
    if (!dg_lookup_result(route->lookup, &ips)) return false;
    bool is_allowed = route->current != route->home || !route->needs_loopback || are_loopback(&ips);
    if (ips.count > 0 && is_allowed) host->ips = ips;
    host->needs_lookup = false;
    end_lookup(route);
    return true;
}

void dg_route_doubt_addresses(struct dg_route *route) {
    struct dg_node *node = route->current;
    node->host.needs_lookup = !node->host.is_literal;
    node->websocket_host.needs_lookup =
        *node->websocket_host.name && !node->websocket_host.is_literal;
}

bool dg_route_endpoint(struct dg_route *route, struct dg_endpoint *endpoint) {
    const struct dg_node *node = route->current;
    const struct dg_ip *ip = address_of(route, route->path);
    if (!ip) return false;
    if (route->path == DG_PATH_UDP) {
        *endpoint = (struct dg_endpoint){*ip, node->port,
                                         .has_fallback = is_chosen(route, DG_PATH_WEBSOCKET)};
    } else {
        *endpoint = (struct dg_endpoint){
            *ip, node->websocket_port, dg_route_host(route)->name, node->websocket_path,
            route->path == DG_PATH_WEBSOCKET && address_of(route, DG_PATH_OTHER_FAMILY)};
    }
    return true;
}

bool dg_route_next_path(struct dg_route *route) {
    do {
        route->path = (route->path + 1) % DG_PATH_COUNT;
        route->paths_failed++;
    } while (!is_chosen(route, route->path));
    return route->paths_failed < DG_PATH_COUNT;
}

void dg_route_begin_round(struct dg_route *route, bool from_first) {
    if (from_first) route->path = is_chosen(route, DG_PATH_UDP) ? DG_PATH_UDP : DG_PATH_WEBSOCKET;
    route->paths_failed = 0;
}

void dg_route_go_home(struct dg_route *route) {
    if (route->current != route->home) select_node(route, route->home);
    free(route->other);
    route->other = NULL;
    route->hops = route->alternate_count = route->alternate_next = 0;
}

bool dg_route_trusts(struct dg_route *route, const uint8_t key[DG_KEY_BYTES]) {
    struct dg_node *node = route->current;
    bool is_trusted = node->has_key ? !memcmp(node->key, key, DG_KEY_BYTES) : !route->pin_count;
    for (int32_t i = 0; i < route->pin_count; i++)
        is_trusted |= !memcmp(route->pins[i], key, DG_KEY_BYTES);
    if (is_trusted && !node->has_key) {
        assert(node == route->home); /* Every other node is named with its key. */
        node->has_key = true;
        memcpy(node->key, key, DG_KEY_BYTES);
    }
    return is_trusted;
}

/* A wss:// URL is for browsers. The proxy that serves it has the same path on HTTP's own port. A
 * URL that cannot be read leaves the node as it is, since UDP may still reach it. */
static void take_websocket(const char *url, struct location *at) {
    static const char secure[] = "wss:";
    bool is_secure = !strncmp(url, secure, strlen(secure));
    char plain[DG_URL_BYTES];
    if (is_secure) snprintf(plain, sizeof plain, "ws:%s", url + strlen(secure));
    struct location changed = *at;
    if (!parse_websocket(is_secure ? plain : url, &changed, &(struct dg_problem){0})) return;
    if (is_secure) changed.websocket_port = DG_HTTP_PORT;
    *at = changed;
}

static bool move_to(struct dg_route *route, const struct dg_node_address *to,
                    struct dg_problem *problem) {
    struct location at;
    if (!parse_address(to->address, &at, problem)) return false;
    take_websocket(to->websocket_url, &at);
    struct dg_node *node = new_node(&at);
    if (!node) return dg_problem_set(problem, "out of memory");
    node->has_key = true;
    memcpy(node->key, to->key, DG_KEY_BYTES);
    select_node(route, node);
    free(route->other);
    route->other = node;
    return true;
}

bool dg_route_redirect(struct dg_route *route, const struct dg_node_address *to,
                       struct dg_problem *problem) {
    if (++route->hops > HOPS_MAX) return dg_problem_set(problem, "more than %d in a row", HOPS_MAX);
    return move_to(route, to, problem);
}

void dg_route_keep_alternates(struct dg_route *route, const struct dg_joined *joined) {
    int32_t count = joined->role == DG_ROLE_SPECTATOR ? joined->node_count : 0;
    free(route->alternates);
    route->alternates = count ? malloc((size_t)count * sizeof *route->alternates) : NULL;
    route->alternate_count = route->alternates ? count : 0;
    route->alternate_next = 0;
    for (int32_t i = 0; i < route->alternate_count; i++) route->alternates[i] = joined->nodes[i];
}

void dg_route_try_another(struct dg_route *route) {
    struct dg_problem unused;
    int32_t index = route->alternate_next, count = route->alternate_count;
    route->alternate_next = (index + 1) % (count + 1);
    if (index < count && move_to(route, &route->alternates[index], &unused)) return;
    if (route->current != route->home) {
        select_node(route, route->home);
    } else if (count == 0 && route->other) {
        select_node(route, route->other);
    }
}
