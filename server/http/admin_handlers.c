/* What an operator or a studio's backend may ask, with the token. */
#include "server/http/handler.h"

#include "proto/json.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/http/exchange.h"
#include "server/http/idempotency.h"
#include "server/http/metrics.h"
#include "server/http/new_room.h"
#include "server/session/server.h"
#include "server/store/history.h"

enum { ROOMS_PER_PAGE_DEFAULT = 100, ROOMS_PER_PAGE_MAX = 1000, ROOM_JSON_BYTES_MAX = 4096 };

void admin_metrics(const struct call *call) {
    char *text;
    size_t length;
    FILE *out = must_have(open_memstream(&text, &length));
    metrics_write_prometheus(call->api, out);
    fclose(out);
    exchange_answer(call->exchange, 200, "text/plain; version=0.0.4; charset=utf-8", text, length);
    free(text);
}

void admin_status(const struct call *call) {
    struct dg_buffer out = response_begin();
    metrics_write_json_fields(call->api, &out);
    response_send(call->reply, &out);
}

void admin_list_nodes(const struct call *call) {
    struct dg_buffer out = response_begin();
    response_open_list(&out, "nodes");
    response_open_item(&out);
    metrics_write_json_fields(call->api, &out);
    dg_put_text(&out, "}]");
    response_send(call->reply, &out);
}

/* ---- Rooms ---- */

static void put_room(struct dg_buffer *out, const struct api *api, const struct room *room) {
    const struct room_info *info = room_info(room);
    char watch_url[DG_URL_BYTES];
    snprintf(watch_url, sizeof watch_url, "%s/watch/%s", api->web_url, info->watch_code);
    struct dg_client_room listed;
    directory_describe(server_directory(api->server), room, &listed);
    /* A room is listed only once it is stored. */
    if (!info->is_stored)
        listed.open =
            info->plan.is_public && !info->plan.load && room_vacancy(room).appeal != APPEAL_NONE;
    dg_json_write_fields(&dg_listed_room_schema, &listed, 0, out);
    dg_json_add_number(out, "number", info->id);
    dg_json_add_text(out, "code", info->code);
    dg_json_add_text(out, "watch_url", watch_url);
    response_put_bool(out, "public", info->plan.is_public);
    response_put_bool(out, "load", info->plan.load);
}

static void put_seats(struct dg_buffer *out, const struct room *room, const struct dg_team *team) {
    response_open_list(out, "connections");
    for (int32_t seat = 0; seat < team->count; seat++) {
        const struct address *address;
        char address_text[ADDRESS_TEXT_BYTES] = "";
        response_open_item(out);
        dg_json_add_number(out, "player", team->players[seat].id);
        dg_json_add_text(out, "account",
                         room_player_account(room, team->players[seat].id, &address));
        if (address) address_format(address, address_text);
        dg_json_add_text(out, "address", address_text);
        dg_put_byte(out, '}');
    }
    dg_put_byte(out, ']');
}

struct page {
    int64_t after;
    int32_t limit;
};

static const struct dg_field page_fields[] = {
    {DG_INT(struct page, after, "after", 0, DG_INT_MAX)},
    {DG_INT(struct page, limit, "limit", 1, ROOMS_PER_PAGE_MAX)},
};
const struct dg_schema room_page_query = {DG_SCHEMA("page", page_fields)};

void admin_list_rooms(const struct call *call) {
    struct page page = {.limit = ROOMS_PER_PAGE_DEFAULT};
    if (!call_read_query(call, &room_page_query, &page)) return;
    struct dg_buffer out = response_begin();
    response_open_list(&out, "rooms");
    const struct room *room;
    /* Players choose a room's data, and escapes can make it six times as long. */
    while ((room = directory_room_after(server_directory(call->api->server), page.after)) &&
           page.limit-- > 0 && out.capacity - out.length >= ROOM_JSON_BYTES_MAX) {
        response_open_item(&out);
        put_room(&out, call->api, room);
        dg_put_byte(&out, '}');
        page.after = room_info(room)->id;
    }
    dg_put_byte(&out, ']');
    dg_json_add_number(&out, "cursor", page.after);
    response_put_bool(&out, "more", room != NULL);
    response_send(call->reply, &out);
}

/* On NULL it has answered the call. */
static struct room *find_room(const struct call *call, const char *name) {
    struct room *room = directory_find(server_directory(call->api->server), name);
    if (!room) response_refuse(call->reply, DG_NO_SUCH_ROOM, "No room has this id or code.");
    return room;
}

void admin_inspect_room(const struct call *call) {
    const struct room *room = find_room(call, call->name);
    if (!room) return;
    struct room_state state;
    room_get_state(room, &state);
    struct dg_buffer out = response_begin();
    put_room(&out, call->api, room);
    dg_json_put_key(&out, "match");
    dg_json_write(&dg_match_schema, &state.match, state.setup->game, &out);
    put_seats(&out, room, &state.match.team);
    dg_json_put_key(&out, "setup");
    dg_json_write(&dg_setup_schema, state.setup, state.setup->game, &out);
    response_send(call->reply, &out);
}

/* The answer is written beforehand, so that it can be stored together with the change. */
struct change {
    struct api_reply reply;
    struct dg_buffer answer;
    char bytes[ROOM_JSON_BYTES_MAX];
};

static void changed(void *context, enum dg_error code, const char *message, struct room *room) {
    (void)room;
    struct change *change = context;
    if (code == DG_OK)
        change->reply.done(change->reply.context, 200, change->bytes, change->answer.length);
    else
        response_refuse(change->reply, code, message);
    free(change);
}

/* The answer shows `new_room`, unless that is NULL. */
static struct room_reply when_stored(const struct call *call, const struct room *new_room) {
    struct change *change = must_allocate(sizeof *change);
    struct dg_buffer *out = &change->answer;
    change->reply = call->reply;
    *out = DG_BUFFER_ON(change->bytes);
    dg_put_byte(out, '{');
    if (new_room)
        put_room(out, call->api, new_room);
    else
        response_put_bool(out, "ok", true);
    dg_put_byte(out, '}');
    return (struct room_reply){changed, change,
                               idempotency_record(call->request, change->bytes, out->length)};
}

void admin_create_room(const struct call *call) {
    struct new_room body = {0};
    if (!call_read_body(call, &new_room_schema, &body)) return;
    enum dg_error refusal = DG_BAD_MESSAGE;
    struct dg_problem problem = {""};
    struct room_terms terms;
    struct room *room = NULL;
    if (new_room_terms(&body, server_admission(call->api->server)->ticket_secret, &terms,
                       &problem)) {
        struct room_request asked = {body.plan, terms.account_count, &terms};
        room = room_open(server_rooms(call->api->server), &asked, &refusal, &problem);
    }
    if (room) {
        room_store(room, when_stored(call, room));
    } else {
        response_refuse(call->reply, refusal, problem.text);
    }
}

void admin_start_match(const struct call *call) {
    struct room *room = call_read_body(call, &(struct dg_schema){"start"}, NULL)
                            ? find_room(call, call->name)
                            : NULL;
    if (!room) return;
    log_line(LOG_LEVEL_INFO, "admin_start", room_info(room)->id, 0, "an admin is starting a match");
    room_start(room, when_stored(call, NULL));
}

struct kick {
    int32_t player;
};

static const struct dg_field kick_fields[] = {
    {DG_INT(struct kick, player, "player", 1, INT32_MAX)}};
const struct dg_schema kick_body = {DG_SCHEMA("kick", kick_fields)};

void admin_kick(const struct call *call) {
    struct kick body;
    struct room *room =
        call_read_body(call, &kick_body, &body) ? find_room(call, call->name) : NULL;
    if (!room) return;
    log_line(LOG_LEVEL_INFO, "admin_kick", room_info(room)->id, body.player,
             "an admin asked for a kick");
    room_kick(room, body.player, when_stored(call, NULL));
}

void admin_close_room(const struct call *call) {
    struct room *room = find_room(call, call->name);
    if (!room) return;
    log_line(LOG_LEVEL_INFO, "admin_close", room_info(room)->id, 0, "an admin is closing the room");
    room_close(room, when_stored(call, NULL));
}

struct announcement {
    char text[DG_PROBLEM_BYTES], room[DG_TYPED_CODE_BYTES];
};

static const struct dg_field announcement_fields[] = {
    {DG_TEXT(struct announcement, text, "text"), .min = 1},
    {DG_TEXT(struct announcement, room, "room"), .min = 1, .flags = DG_DEFAULTED},
};
const struct dg_schema announcement_body = {DG_SCHEMA("announcement", announcement_fields)};

void admin_announce(const struct call *call) {
    struct announcement body = {.room = ""};
    if (!call_read_body(call, &announcement_body, &body)) return;
    const struct directory *directory = server_directory(call->api->server);
    struct room *room =
        body.room[0] ? find_room(call, body.room) : directory_room_after(directory, 0);
    if (body.room[0] && !room) return;
    for (; room;
         room = body.room[0] ? NULL : directory_room_after(directory, room_info(room)->id)) {
        room_tell(room, message_create(DG_REPLY_NOTICE, body.text));
    }
    log_line(LOG_LEVEL_INFO, "admin_announce", 0, 0, "an admin announced: %s", body.text);
    response_send_ok(call->reply);
}

/* ---- The server ---- */

void admin_drain(const struct call *call) {
    call->api->drain(call->api->context);
    response_send_ok(call->reply);
}

void admin_reload(const struct call *call) {
    struct dg_problem problem;
    if (call->api->reload(call->api->context, &problem))
        response_send_ok(call->reply);
    else
        api_fail(call->reply, 400, "bad_file", problem.text);
}

void admin_list_matches(const struct call *call) {
    struct history_query query = {HISTORY_FINISHED};
    if (call_read_query(call, &history_page_query, &query)) call_ask_history(call, &query);
}
