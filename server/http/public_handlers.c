/* What anyone may ask: health, public rooms, parks and finished matches. */
#include "server/http/handler.h"

#include "proto/games.h"
#include "proto/json.h"
#include "proto/text.h"
#include "server/http/bans.h"
#include "server/session/server.h"
#include "server/store/history.h"

void public_health(const struct call *call) {
    response_send_ok(call->reply);
}

void public_readiness(const struct call *call) {
    enum store_health health = store_health(call->api->store);
    if (health == STORE_FAILING)
        response_refuse(call->reply, DG_STORAGE_FAILED, NULL);
    else if (server_runtime(call->api->server)->draining)
        response_refuse(call->reply, DG_DRAINING, NULL);
    else if (!bans_are_known(call->api->bans))
        api_fail(call->reply, 503, "catching_up", "This node has not had the bans from NATS yet.");
    else if (health == STORE_LOW_ON_SPACE)
        api_fail(call->reply, 503, "low_on_space",
                 "The disk is nearly full; new rooms and matches are refused.");
    else if (server_runtime(call->api->server)->overloaded)
        api_fail(call->reply, 503, "overloaded", "The core is used up; newcomers are refused.");
    else
        public_health(call);
}

void public_rooms(const struct call *call) {
    struct dg_room_filter filter = {0};
    if (!call_read_query(call, &dg_room_filter_schema, &filter)) return;
    struct dg_rooms rooms;
    directory_list_public(server_directory(call->api->server), &filter, &rooms);
    struct dg_buffer out = response_begin();
    dg_json_write_fields(&dg_rooms_schema, &rooms, 0, &out);
    response_send(call->reply, &out);
}

void public_parks(const struct call *call) {
    struct dg_buffer out = response_begin();
    response_open_list(&out, "parks");
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        const struct dg_setup *setup;
        for (int32_t i = 0; (setup = catalog_at(call->api->catalog, game, i)); i++) {
            response_open_item(&out);
            dg_json_add_text(&out, "game", dg_game_name(game));
            dg_json_add_text(&out, "name", setup->place.name);
            dg_put_byte(&out, '}');
        }
    }
    dg_put_byte(&out, ']');
    response_send(call->reply, &out);
}

static const struct dg_field recent_fields[] = {
    {DG_INT(struct history_query, limit, "limit", 1, HISTORY_ROWS_MAX)},
};
static const struct dg_field page_fields[] = {
    {DG_INT(struct history_query, cursor, "before", 0, DG_INT_MAX)},
};
const struct dg_schema recent_matches_query = {DG_SCHEMA("query", recent_fields)};
const struct dg_schema match_query = {DG_SCHEMA("query", page_fields)};

void public_recent_matches(const struct call *call) {
    struct history_query query = {HISTORY_RECENT};
    if (call_read_query(call, &recent_matches_query, &query)) call_ask_history(call, &query);
}

void public_match(const struct call *call) {
    struct history_query query = {HISTORY_MATCH_PAGE, .cursor = -1};
    if (!call_read_query(call, &match_query, &query)) return;
    if (query.cursor < 0) query = (struct history_query){HISTORY_MATCH};
    DG_TEXT_COPY(query.match, call->name);
    if (dg_text_equal_caseless(query.match, call->name))
        call_ask_history(call, &query);
    else
        api_fail(call->reply, 404, "not_found", "No match has so long an id.");
}
