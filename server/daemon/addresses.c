/* Works out the addresses to dial, and prints how to join. */
#include "server/daemon/addresses.h"

#include "proto/text.h"
#include "server/base/log.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

static struct address from_inside(struct address bound) {
    if (ip_is_wildcard(&bound.ip)) ip_parse("127.0.0.1", &bound.ip);
    return bound;
}

static struct address from_outside(struct address bound) {
    uv_interface_address_t *interfaces;
    int count;
    if (!ip_is_wildcard(&bound.ip) || uv_interface_addresses(&interfaces, &count) != 0)
        return from_inside(bound);
    for (int i = count - 1; i >= 0; i--)
        if (!interfaces[i].is_internal && interfaces[i].address.address4.sin_family == AF_INET)
            bound.ip = address_from_socket((const struct sockaddr *)&interfaces[i].address).ip;
    uv_free_interface_addresses(interfaces, count);
    return from_inside(bound);
}

static void format_outward(const struct address *bound, char text[ADDRESS_TEXT_BYTES]) {
    struct address address = from_outside(*bound);
    address_format(&address, text);
}

void addresses_web_url(const struct config *config, char url[DG_URL_BYTES]) {
    char address[ADDRESS_TEXT_BYTES];
    format_outward(&config->http.address, address);
    snprintf(url, DG_URL_BYTES, "http://%s", address);
    if (config->public_url[0]) dg_text_copy(url, DG_URL_BYTES, config->public_url);
}

static void addresses_game(const struct config *config, char text[DG_ADDRESS_BYTES]) {
    const char *advertised = config->cluster.advertise, *colon = strrchr(advertised, ':');
    if (!colon)
        format_outward(&config->listen.address, text);
    else if (strtol(colon + 1, NULL, 10) == 0)
        snprintf(text, DG_ADDRESS_BYTES, "%.*s:%u", (int)(colon - advertised), advertised,
                 config->listen.address.port);
    else
        dg_text_copy(text, DG_ADDRESS_BYTES, advertised);
}

bool addresses_web_is_hidden(const struct config *config) {
    return !config->public_url[0] && ip_is_loopback(&config->http.address.ip) &&
           !ip_is_loopback(&config->listen.address.ip);
}

struct dg_node_address addresses_node(const struct config *config,
                                      const uint8_t public_key[DG_KEY_BYTES]) {
    struct dg_node_address node = {0};
    addresses_game(config, node.address);
    memcpy(node.key, public_key, sizeof node.key);
    if (addresses_web_is_hidden(config)) return node;
    char url[DG_URL_BYTES];
    const char *advertised = config->cluster.advertise, *colon = strrchr(advertised, ':');
    if (colon && !config->public_url[0] && ip_is_wildcard(&config->http.address.ip))
        snprintf(url, sizeof url, "http://%.*s:%u", (int)(colon - advertised), advertised,
                 config->http.address.port);
    else
        addresses_web_url(config, url);
    snprintf(node.websocket_url, sizeof node.websocket_url, "ws%.240s/api/play",
             url + strlen("http"));
    return node;
}

static void print_how_to_join(const struct config *config, const char *key) {
    char address[DG_URL_BYTES];
    addresses_game(config, address);
    const char *host = strstr(config->public_url, "://");
    if (host && host[3] != '[' && !config->cluster.advertise[0])
        snprintf(address, sizeof address, "%.*s:%u", (int)strcspn(host + 3, ":/"), host + 3,
                 config->listen.address.port);

    printf("\nOpen these in your firewall, or forward them on your router to this machine:\n"
           "  UDP %u (the game) and TCP %u (the web page, and players without UDP)\n"
           "A friend runs:\n"
           "  dinger play --server %s --pin %s\n",
           config->listen.address.port, config->http.address.port, address, key);
    if (ip_is_loopback(&config->listen.address.ip))
        puts("The `listen` setting keeps the game on loopback, so only this machine can join.");
    else if (!host && !config->cluster.advertise[0])
        puts("If they are beyond your router, give them its public address in place of that one.");
}

static void print_how_browsers_play(const struct config *config, const char *web_url) {
    bool has_tls = config->proxies.count && strncmp(web_url, "https:", strlen("https:")) == 0;
    if (has_tls || config->allow_json)
        printf("Or they play in a browser%s:\n  %s/play\n", has_tls ? "" : ", unencrypted",
               web_url);
    else
        puts("Browsers on other machines can watch, but not play. For that, put a TLS proxy in "
             "front\n(--proxy and an https --public-url), or add --allow-json on a network that "
             "you trust.");
}

static void format_inward(const struct config_endpoint *endpoint, char *text) {
    struct address address = from_inside(endpoint->address);
    address_format(&address, text);
}

bool addresses_publish(const struct config *config, const uint8_t public_key[DG_KEY_BYTES],
                       struct dg_problem *problem) {
    struct server_info info = {.pid = getpid()};
    format_inward(&config->listen, info.game);
    format_inward(&config->http, info.web);
    format_inward(&config->admin, info.admin);
    dg_key_format(public_key, info.key);

    char game[ADDRESS_TEXT_BYTES], web_url[DG_URL_BYTES];
    format_outward(&config->listen.address, game);
    addresses_web_url(config, web_url);
    printf("dingerd %s\n  game   %s (UDP)\n  web    %s/\n  admin  http://%s/\n  data   %s\n"
           "  key    %s\n",
           DG_VERSION, game, web_url, info.admin, config->data, info.key);
    if (config->is_public) print_how_to_join(config, info.key);
    if (config->is_public && config->play_page) print_how_browsers_play(config, web_url);
    fflush(stdout);
    if (!paths_write_server_info(config->data, &info, problem)) return false;
    log_line(LOG_LEVEL_INFO, "ready", 0, 0, "ready: game %s, web %s, admin %s, key %s", game,
             web_url, info.admin, info.key);
    return true;
}
