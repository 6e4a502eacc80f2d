#include "server/http/routes.h"

#include "server/http/answers.h"
#include "server/http/new_room.h"
#include "server/http/openapi.h"

#include <stdio.h>
#include <string.h>

enum { BOTH = PORT_WEB | PORT_ADMIN };

static void describe_routes(const struct call *call) {
    struct api *api = call->api;
    if (!api->openapi) api->openapi = openapi_write(routes);
    call->reply.done(call->reply.context, 200, api->openapi, strlen(api->openapi));
}

#define PAGE(name) .kind = ROUTE_RAW, .media_type = "text/html", .file = (name)

/* clang-format off */
const struct route routes[] = {
    {"GET", "/", PORT_WEB, page_file, "The front page.", PAGE("index.html")},
    {"GET", "/index.html", PORT_WEB, page_file, "The front page.", PAGE("index.html")},
    {"GET", "/watch/{code...}", PORT_WEB, page_file, "The page of a live room.", PAGE("watch.html")},
    {"GET", "/replay/{id...}", PORT_WEB, page_file, "The page of a finished match.", PAGE("watch.html")},
    {"GET", "/play", PORT_WEB, page_file, "The page on which one plays.", PAGE("play.html")},
    {"GET", "/play/{code...}", PORT_WEB, page_file, "The same page, as an invitation to a room.", PAGE("play.html")},
    {"GET", "/static/{name...}", PORT_WEB, page_file, "One of the pages' files.", .kind = ROUTE_RAW,
     .media_type = "*/*"},
    {"GET", "/api/watch/{code}/events", PORT_WEB, page_events, "A room's event stream.", .kind = ROUTE_STREAM,
     .media_type = "text/event-stream"},
    {"GET", "/api/play", PORT_WEB, upgrade_to_websocket, "The game's protocol, over a WebSocket.", .kind = ROUTE_STREAM},

    {"GET", "/healthz", BOTH | PORT_ADMIN_OPEN, public_health, "Whether the server runs.",
     .answer = &ok_answer},
    {"GET", "/readyz", BOTH | PORT_ADMIN_OPEN, public_readiness, "Whether it takes new players.",
     .answer = &ok_answer},
    {"GET", "/api/rooms", BOTH, public_rooms, "List the public rooms.", REACH_LIST, .shared_query = &dg_room_filter_schema,
     .answer = &dg_rooms_schema},
    {"GET", "/api/parks", BOTH, public_parks, "List the parks of every game.",
     .answer = &parks_answer},
    {"GET", "/api/leaderboard", BOTH, public_leaderboard, "The best scores and hits.", .shared_query = &leaderboard_query,
     .answer = &boards_answer},
    {"GET", "/api/matches", BOTH, public_recent_matches, "List the newest public matches.", .shared_query = &recent_matches_query,
     .answer = &matches_answer},
    {"GET", "/api/matches/{id}", BOTH, public_match, "One match with its events.", REACH_HOLDER, .shared_query = &match_query,
     .answer = &replay_answer},
    {"GET", "/api/openapi.json", BOTH, describe_routes, "Both APIs, as OpenAPI 3.1.",
     .answer = &document_answer},

    {"GET", "/metrics", PORT_ADMIN | PORT_ADMIN_OPEN, admin_metrics, "The metrics, for Prometheus.", .kind = ROUTE_RAW,
     .media_type = "text/plain"},
    {"GET", "/admin/status", PORT_ADMIN, admin_status, "This node's metrics.",
     .answer = &status_answer},
    {"GET", "/admin/nodes", PORT_ADMIN, admin_list_nodes, "Every node's metrics.", REACH_ALL, .merge = merge_nodes,
     .answer = &nodes_answer},
    {"GET", "/admin/rooms", PORT_ADMIN, admin_list_rooms, "List all rooms, oldest first.", REACH_ALL, .merge = merge_room_pages,
     .query = &room_page_query, .answer = &room_page_answer},
    {"POST", "/admin/rooms", PORT_ADMIN, admin_create_room, "Create a room.", REACH_LIGHT,
     .body = &new_room_schema, .answer = &room_answer},
    {"GET", "/admin/rooms/{room}", PORT_ADMIN, admin_inspect_room, "One room with its match and players.", REACH_OWNER,
     .answer = &room_detail_answer},
    {"POST", "/admin/rooms/{room}/start", PORT_ADMIN, admin_start_match, "Start a room's match.", REACH_OWNER,
     .answer = &ok_answer},
    {"POST", "/admin/rooms/{room}/kick", PORT_ADMIN, admin_kick, "Remove a player from a room.", REACH_OWNER,
     .body = &kick_body, .answer = &ok_answer},
    {"POST", "/admin/rooms/{room}/close", PORT_ADMIN, admin_close_room, "Close a room.", REACH_OWNER,
     .answer = &ok_answer},
    {"POST", "/admin/announce", PORT_ADMIN, admin_announce, "Send a notice to one room or all.", REACH_ALL, .merge = merge_changes,
     .body = &announcement_body, .answer = &ok_answer},
    {"GET", "/admin/bans", PORT_ADMIN, admin_list_bans, "List the bans.",
     .query = &ban_list_query, .answer = &bans_answer},
    {"POST", "/admin/bans", PORT_ADMIN, admin_add_ban, "Ban an address, a range or an account.",
     .body = &ban_body, .answer = &ok_answer},
    {"DELETE", "/admin/bans", PORT_ADMIN, admin_remove_ban, "Lift a ban.",
     .query = &unban_query, .answer = &ok_answer},
    {"POST", "/admin/drain", PORT_ADMIN, admin_drain, "Stop this node once its matches end.",
     .answer = &ok_answer},
    {"POST", "/admin/reload", PORT_ADMIN, admin_reload, "Read the parks and rules again.", REACH_ALL, .merge = merge_changes,
     .answer = &ok_answer},
    {"GET", "/admin/matches", PORT_ADMIN, admin_list_matches, "List matches in the order they ended.",
     .query = &history_page_query, .answer = &feed_answer},
    {"POST", "/admin/matches/{id}/unrank", PORT_ADMIN, admin_unrank_match, "Take a match off the boards and public lists.", REACH_HOLDER,
     .answer = &ok_answer},
    {"GET", "/admin/accounts/{account...}", PORT_ADMIN, admin_inspect_account, "An account's totals, bests and matches.",
     .query = &history_page_query, .answer = &account_answer},
    {"DELETE", "/admin/accounts/{account...}", PORT_ADMIN, admin_erase_account, "Erase an account.",
     .answer = &erasure_answer},
    {"GET", "/admin/perfects", PORT_ADMIN, admin_list_perfects, "List the accounts with the highest share of perfect swings.",
     .query = &history_page_query, .answer = &perfects_answer},
    {0},
};
/* clang-format on */

static bool matches(const struct route *route, const char *path, char name[ROUTE_NAME_BYTES]) {
    size_t before = strcspn(route->path, "{");
    if (!route->path[before]) return strcmp(route->path, path) == 0;
    if (strncmp(route->path, path, before) != 0) return false;
    size_t length = strcspn(path + before, strstr(route->path, "...}") ? "" : "/");
    /* Other kinds of route take any name, so that they can refuse it in their own format. */
    if (route->kind == ROUTE_JSON && (length == 0 || length >= ROUTE_NAME_BYTES)) return false;
    snprintf(name, ROUTE_NAME_BYTES, "%.*s", (int)length, path + before);
    return strcmp(route->path + strcspn(route->path, "}") + 1, path + before + length) == 0;
}

const struct route *routes_find(unsigned ports, const char *method, const char *path,
                                char name[ROUTE_NAME_BYTES]) {
    for (const struct route *route = routes; route->path; route++)
        if ((route->ports & ports) && (!method || strcmp(route->method, method) == 0) &&
            matches(route, path, name))
            return route;
    return NULL;
}

void routes_answer(struct api *api, const struct api_request *request, struct api_reply reply) {
    unsigned port = request->is_admin ? PORT_ADMIN : PORT_WEB;
    struct call call = {api, request, reply};
    const struct route *route = routes_find(port, request->method, request->path, call.name);
    const struct route *any = route ? route : routes_find(port, NULL, request->path, call.name);
    if (!any || any->kind != ROUTE_JSON)
        api_fail(reply, 404, "not_found", "Nothing is served at this path.");
    else if (!route)
        api_fail(reply, 405, "wrong_method", "That method does not apply to this path.");
    else
        route->handler(&call);
}
