/* GET /api/play: who may open a WebSocket, and whether it may carry cleartext. */
#include "proto/text.h"
#include "server/base/timers.h"
#include "server/cluster/cluster.h"
#include "server/http/exchange.h"
#include "server/http/handler.h"
#include "server/transport/websocket/handshake.h"
#include "server/transport/websocket/sockets.h"

#include <string.h>

/* A browser lets any page open a WebSocket, and only says whose page it is. Other programs send no
 * Origin. */
static bool origin_is_allowed(const struct call *call) {
    const struct config *config = exchange_config(call->exchange);
    const char *origin = exchange_header(call->exchange, "Origin");
    if (!origin || config_origins_find(&config->origins, origin)) return true;
    const char *site = strstr(origin, "://"), *host = exchange_header(call->exchange, "Host");
    if (!site) return false;
    size_t ours = strlen(config->public_url) - strlen(config_url_path(config->public_url));
    return (host && dg_text_equal_caseless(site + 3, host)) ||
           (strlen(origin) == ours && strncmp(origin, config->public_url, ours) == 0) ||
           (call->api->cluster && cluster_has_site(call->api->cluster, origin));
}

static bool refuse_handshake(const struct call *call, const struct handshake *handshake) {
    enum handshake_fault fault = handshake_check(handshake);
    if (fault == HANDSHAKE_BAD_KEY) {
        response_refuse(call->reply, DG_BAD_MESSAGE,
                        "Sec-WebSocket-Key must be 16 bytes in base64.");
    } else if (fault != HANDSHAKE_OK || strcmp(call->request->method, "GET") != 0) {
        exchange_add_header(call->exchange, "Upgrade", "websocket");
        exchange_add_header(call->exchange, "Sec-WebSocket-Version", "13");
        api_fail(call->reply, 426, "upgrade_required",
                 "This path takes a WebSocket of version 13. A proxy must pass on the Upgrade and "
                 "Connection headers.");
    } else if (!origin_is_allowed(call)) {
        api_fail(call->reply, 403, "bad_origin",
                 "Another site's page may connect only if --origin names that site.");
    } else {
        return false;
    }
    return true;
}

void upgrade_to_websocket(const struct call *call) {
    struct exchange *exchange = call->exchange;
    struct handshake handshake = {
        exchange_header(exchange, "Upgrade"),
        exchange_header(exchange, "Connection"),
        exchange_header(exchange, "Sec-WebSocket-Version"),
        exchange_header(exchange, "Sec-WebSocket-Key"),
    };
    if (refuse_handshake(call, &handshake)) return;
    struct websocket_client client = {exchange_take_socket(exchange),
                                      handshake.key,
                                      {exchange_client(exchange), exchange_peer_port(exchange)},
                                      exchange_is_private(exchange)};
    const struct api *api = call->api;
    int64_t open_max = earliest(api->connections_max, api->kept_sockets_max - api->viewers);
    if (client.socket >= 0) sockets_adopt(api->sockets, &client, (int32_t)open_max);
}
