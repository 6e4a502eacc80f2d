#include "client-stub/lib/route.h"

#include "proto/text.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PORT = 7420, HOPS_MAX = 4 };

static bool parse_node(const char *text, struct dg_node *node, struct dg_problem *problem) {
    char *host = node->host;
    DG_TEXT_COPY(node->host, text);
    char *colon = strchr(host, ':');
    if (colon != strrchr(host, ':')) {
        return dg_problem_set(problem, "\"%s\" is not HOST:PORT with an IPv4 host", text);
    }
    long port = DEFAULT_PORT;
    if (colon) {
        char *end;
        port = strtol(colon + 1, &end, 10);
        *colon = '\0';
        if (*end != '\0' || port < 1 || port > UINT16_MAX) {
            return dg_problem_set(problem, "the port in \"%s\" is not from 1 to 65535", text);
        }
    }
    node->endpoint.port = (uint16_t)port;
    node->needs_lookup = !dg_ipv4_parse(host, &node->endpoint.ipv4);
    return true;
}

static bool is_loopback(uint32_t ipv4) {
    return *(const uint8_t *)&ipv4 == 127;
}

static bool find_home(struct dg_node *home, const char *text, struct dg_problem *problem) {
    if (!parse_node(text, home, problem)) return false;
    if (!home->needs_lookup) return true;
    home->needs_lookup = false;
    home->endpoint.ipv4 = dg_lookup_now(home->host);
    return home->endpoint.ipv4 != 0 ||
           dg_problem_set(problem, "no IPv4 address was found for \"%s\"", home->host);
}

static bool read_pins(struct dg_route *route, const char *text, struct dg_problem *problem) {
    static const char separators[] = ", \t\r\n";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        if (route->pin_count == DG_CLIENT_PINS_MAX) {
            return dg_problem_set(problem, "there are more than %d", DG_CLIENT_PINS_MAX);
        }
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
    if (!find_home(&route->home, options->server ? options->server : "", problem)) {
        return dg_problem_in_field(problem, "server");
    }
    if (options->pins && !read_pins(route, options->pins, problem)) {
        return dg_problem_in_field(problem, "pins");
    }
    if (options->json && route->pin_count > 0) {
        return dg_problem_set(problem, "pins: the JSON dialect is cleartext, and has no keys");
    }
    route->needs_loopback = route->pin_count == 0 && !options->allow_unpinned;
    if (route->needs_loopback && !is_loopback(route->home.endpoint.ipv4)) {
        const char *advice = "pin its key, or set allow_unpinned to trust whoever answers";
        return dg_problem_set(problem, "pins: %s is beyond this machine, so %s", options->server,
                              advice);
    }
    dg_route_go_home(route);
    return true;
}

static void select_node(struct dg_route *route, struct dg_node *node) {
    dg_lookup_release(route->lookup);
    route->lookup = NULL;
    route->current = node;
}

bool dg_route_look_up(struct dg_route *route) {
    struct dg_node *node = route->current;
    uint32_t ipv4;
    if (node->needs_lookup && !route->lookup && !dg_ipv4_parse(node->host, &ipv4)) {
        route->lookup = dg_lookup_start(node->host);
    }
    if (!route->lookup) return true;
    if (!dg_lookup_result(route->lookup, &ipv4)) return false;
    bool is_allowed = node != &route->home || !route->needs_loopback || is_loopback(ipv4);
    if (ipv4 != 0 && is_allowed) node->endpoint.ipv4 = ipv4;
    select_node(route, node);
    return true;
}

void dg_route_go_home(struct dg_route *route) {
    if (route->current != &route->home) select_node(route, &route->home);
    route->other = (struct dg_node){0};
    route->hops = route->alternate_count = route->alternate_next = 0;
}

bool dg_route_trusts(struct dg_route *route, const uint8_t key[DG_KEY_BYTES]) {
    struct dg_node *node = route->current;
    bool is_trusted = node->has_key ? !memcmp(node->key, key, DG_KEY_BYTES) : !route->pin_count;
    for (int32_t i = 0; i < route->pin_count; i++)
        is_trusted |= !memcmp(route->pins[i], key, DG_KEY_BYTES);
    if (is_trusted && !node->has_key) {
        assert(node == &route->home); /* Every other node is named with its key. */
        node->has_key = true;
        memcpy(node->key, key, DG_KEY_BYTES);
    }
    return is_trusted;
}

static bool move_to(struct dg_route *route, const struct dg_node_address *to,
                    struct dg_problem *problem) {
    struct dg_node node = {.has_key = true};
    if (!parse_node(to->address, &node, problem)) return false;
    memcpy(node.key, to->key, DG_KEY_BYTES);
    route->other = node;
    select_node(route, &route->other);
    return true;
}

bool dg_route_redirect(struct dg_route *route, const struct dg_node_address *to,
                       struct dg_problem *problem) {
    if (++route->hops > HOPS_MAX) return dg_problem_set(problem, "more than %d in a row", HOPS_MAX);
    return move_to(route, to, problem);
}

void dg_route_keep_alternates(struct dg_route *route, const struct dg_joined *joined) {
    route->alternate_count = joined->role == DG_ROLE_SPECTATOR ? joined->node_count : 0;
    route->alternate_next = 0;
    for (int32_t i = 0; i < route->alternate_count; i++) route->alternates[i] = joined->nodes[i];
}

void dg_route_try_another(struct dg_route *route) {
    struct dg_problem unused;
    int32_t index = route->alternate_next, count = route->alternate_count;
    route->alternate_next = (index + 1) % (count + 1);
    if (index < count && move_to(route, &route->alternates[index], &unused)) return;
    if (route->current != &route->home) {
        select_node(route, &route->home);
    } else if (count == 0 && route->other.has_key) {
        select_node(route, &route->other);
    }
}
