/* Describes, writes and reads what a server sends, events included. */
#include "proto/binary.h"
#include "proto/json.h"
#include "proto/message_parts.h"

#include <cjson/cJSON.h>
#include <string.h>

#define SEQ DG_LARGE(struct dg_event, seq, "seq"), .doc = "One more than the room's last event."
#define AT_MS DG_LARGE(struct dg_event, at_ms, "at_ms"), .doc = "The server's time."
#define INLINE(type, member, of) DG_OBJECT(type, member, #member, of), .flags = DG_INLINE
#define MATCH_ID(type)                                                                             \
    DG_TEXT(type, match, "match"), .doc = "The match's id, which opens its replay."

static const struct dg_field roster_body_fields[] = {
    {DG_HOST(struct dg_roster)},
    {DG_LOCKED(struct dg_roster)},
    {DG_COUNT(struct dg_roster, strikes, "strikes"), .doc = "Against the player who is up."},
    {INLINE(struct dg_roster, team, dg_team_schema)},
    {INLINE(struct dg_roster, next, dg_next_schema), DG_IF(struct dg_roster, has_next),
     .doc = "If the batter changed, or the turn was suspended or opened afresh."},
    {DG_COUNTDOWN(struct dg_roster)},
    {DG_TEXT(struct dg_roster, room_data, "room_data"), .flags = DG_OPAQUE,
     DG_IF(struct dg_roster, has_room_data), .doc = "If the host changed it."},
};
static const struct dg_field started_body_fields[] = {
    {MATCH_ID(struct dg_started)},
    {DG_HOST(struct dg_started)},
    {DG_LOCKED(struct dg_started)},
    {INLINE(struct dg_started, team, dg_team_schema)},
    {INLINE(struct dg_started, setup, dg_setup_schema)},
    {INLINE(struct dg_started, next, dg_next_schema)},
    {DG_ENUM(struct dg_started, unranked, "unranked", dg_unranked_names),
     .flags = DG_QUIET | DG_GROWING, .max = DG_UNRANKED_OTHER,
     .doc = "Why the match is on no leaderboard."},
};
static const struct dg_field result_body_fields[] = {
    {DG_GAME(struct dg_result, game), .flags = DG_SELECTOR},
    {DG_COUNT(struct dg_result, sim_version, "sim_version"), .doc = "Of the server's simulation."},
    {DG_COUNT(struct dg_result, turn, "turn"), .doc = "The turn that this settles."},
    {DG_COUNT(struct dg_result, player, "player"), .doc = "Whose turn it was."},
    {DG_TEAM_SCORE(struct dg_result)},
    {INLINE(struct dg_result, count, dg_count_schema)},
    {DG_COUNT(struct dg_result, audience, "audience"), .doc = "Spectators on the room's own node."},
    {DG_BOOL(struct dg_result, timed_out, "timed_out"), .flags = DG_QUIET,
     .doc = "Nothing was played in time."},
    {DG_DATA(struct dg_result, data, "data"), .doc = "From the swing or throw."},
    {INLINE(struct dg_result, next, dg_next_schema)},
    {INLINE(struct dg_result, play, dg_play_schema)},
    {DG_WORD(struct dg_result, seed, "seed"), DG_IF(struct dg_result, has_seed),
     .doc = "The seed that the turn was played with."},
    {DG_DECIMAL(struct dg_result, play.deflection_deg, "deflection_deg", 2, -360, 360),
     .flags = DG_QUIET, .doc = "In the derby: what a moving bat added to `spray_deg`."},
};
static const struct dg_field ended_body_fields[] = {
    {MATCH_ID(struct dg_ended)},
    {DG_ENUM(struct dg_ended, reason, "reason", dg_end_reason_names), .doc = "Why it ended."},
    {DG_TEAM_SCORE(struct dg_ended)},
    {INLINE(struct dg_ended, team, dg_team_schema)},
    {DG_LIST(struct dg_ended, overflow.players, overflow.count, "more_players", dg_player_schema,
             0),
     .flags = DG_QUIET, .doc = "Those who left and do not fit in `players`."},
};

#define EVENT_SCHEMA(word)                                                                         \
    static const struct dg_schema word##_body = {DG_SCHEMA(#word, word##_body_fields)};            \
    static const struct dg_field word##_fields[] = {                                               \
        {SEQ}, {AT_MS}, {INLINE(struct dg_event, as.word, word##_body)}};                          \
    static const struct dg_schema word##_schema = {DG_SCHEMA(#word, word##_fields)}
EVENT_SCHEMA(roster);
EVENT_SCHEMA(started);
EVENT_SCHEMA(result);
EVENT_SCHEMA(ended);

static const struct dg_field unknown_event_fields[] = {{SEQ}, {AT_MS, .flags = DG_DEFAULTED}};
static const struct dg_schema unknown_event_schema = {DG_SCHEMA("event", unknown_event_fields)};

static void preset_hit(void *snapshot) {
    ((struct dg_snapshot *)snapshot)->hit.type = DG_EVENT_RESULT;
}

static const struct dg_field hit_fields[] = {
    {DG_COUNT(struct dg_snapshot, hit_elapsed_ms, "elapsed_ms"), .doc = "Time since contact."},
    {INLINE(struct dg_snapshot, hit, result_schema)},
};
static const struct dg_schema hit_schema = {DG_SCHEMA("moving ball", hit_fields),
                                            .preset = preset_hit};

static const struct dg_field snapshot_fields[] = {
    {INLINE(struct dg_snapshot, match, dg_match_schema)},
    {INLINE(struct dg_snapshot, setup, dg_setup_schema)},
    {DG_GROUP("hit", hit_schema), DG_IF(struct dg_snapshot, has_hit), .flags = DG_NULLABLE,
     .doc = "The `result` whose ball is still moving, or null. The score already counts it."},
};
static const struct dg_schema snapshot_schema = {DG_SCHEMA("snapshot", snapshot_fields)};

static const struct dg_field redirect_fields[] = {
    {DG_TEXT(struct dg_node_address, address, "address"), .doc = "`HOST:PORT`"},
    {DG_HEX(struct dg_node_address, key, "key"), .doc = "That server's public key."},
    {DG_TEXT(struct dg_node_address, websocket_url, "websocket_url"), .flags = DG_QUIET,
     .doc = "Its `ws://` or `wss://` URL, unless only its own machine can reach its web port."},
};
const struct dg_schema dg_node_address_schema = {DG_SCHEMA("node", redirect_fields)};

static const char *const role_names[] = {"player", "spectator", NULL};
#define EPOCH(type) DG_COUNT(type, epoch, "epoch"), .doc = "Changes when the server restarts."

static const struct dg_field joined_fields[] = {
    {DG_ENUM(struct dg_joined, role, "role", role_names), .doc = "What the code gave."},
    {DG_COUNT(struct dg_joined, player, "player"), .doc = "Your id; 0 for a spectator."},
    {DG_TEXT(struct dg_joined, code, "code"), .flags = DG_QUIET,
     .doc = "Players only: the code that gives a seat."},
    {DG_TEXT(struct dg_joined, token, "token"), .flags = DG_QUIET,
     .doc = "Players only: the secret that resumes this seat."},
    {DG_TEXT(struct dg_joined, watch_code, "watch_code"), .doc = "The code for spectators."},
    {DG_TEXT(struct dg_joined, watch_url, "watch_url"), .doc = "The room's page."},
    {EPOCH(struct dg_joined)},
    {DG_BOOL(struct dg_joined, is_public, "public"), .doc = "The room is listed."},
    {DG_DATA(struct dg_joined, room_data, "room_data"), .doc = "From `create` or `set_data`."},
    {DG_COUNT(struct dg_joined, audience, "audience"), .doc = "Spectators on this node."},
    {DG_LIST(struct dg_joined, nodes, node_count, "nodes", dg_node_address_schema, 0),
     .flags = DG_QUIET, .doc = "Other servers of the cluster, where a spectator may also watch."},
    {INLINE(struct dg_joined, snapshot, snapshot_schema)},
    {DG_TEXT(struct dg_joined, play_url, "play_url"), .flags = DG_QUIET,
     .doc = "Players only: the link that invites a friend. Missing if the page is turned off."},
};
static const struct dg_field resumed_fields[] = {
    {EPOCH(struct dg_resumed)},
    {DG_LARGE(struct dg_resumed, seq, "latest_seq"), .doc = "The room's newest event."},
    {DG_LARGE(struct dg_resumed, at_ms, "at_ms"), .doc = "The server's time now."},
};

static const struct dg_field listed_room_fields[] = {
    {DG_TEXT(struct dg_client_room, id, "id"), .doc = "For `quick_join`."},
    {DG_TEXT(struct dg_client_room, watch_code, "watch_code"), .doc = "For `join`."},
    {DG_GAME(struct dg_client_room, game)},
    {DG_ENUM(struct dg_client_room, phase, "phase", dg_phase_names), .doc = "Where it stands."},
    {DG_TEXT(struct dg_client_room, park, "park"), .doc = "The park's name."},
    {DG_COUNT(struct dg_client_room, players, "players"), .doc = "Seats taken."},
    {DG_COUNT(struct dg_client_room, seats, "seats"), .doc = "Seats in all."},
    {DG_COUNT(struct dg_client_room, audience, "audience"), .doc = "Spectators on its node."},
    {DG_TEAM_SCORE(struct dg_client_room)},
    {DG_LOCKED(struct dg_client_room)},
    {DG_DATA(struct dg_client_room, data, "room_data"), .doc = "From `create` or `set_data`."},
    {DG_TAG(struct dg_client_room, tag), .doc = "Its pool."},
    {DG_BOOL(struct dg_client_room, open, "open"), .flags = DG_DEFAULTED,
     .doc = "A `quick_join` could take a seat in it."},
    {DG_LARGE(struct dg_client_room, cursor, "cursor"), .flags = DG_QUIET,
     .doc = "Its place in the list of public rooms."},
};
const struct dg_schema dg_listed_room_schema = {DG_SCHEMA("listed room", listed_room_fields)};

static const struct dg_field rooms_fields[] = {
    {DG_LIST(struct dg_rooms, rooms, count, "rooms", dg_listed_room_schema, 0),
     .doc = "Open rooms with players come first, and then matches to watch."},
    {DG_COUNT(struct dg_rooms, total, "total"),
     .doc = "Public rooms that pass the filter, on all pages."},
    {DG_COUNT(struct dg_rooms, nodes_silent, "nodes_silent"), .flags = DG_QUIET,
     .doc = "Nodes of the cluster that did not answer."},
    {DG_LARGE(struct dg_rooms, cursor, "cursor"), .flags = DG_QUIET,
     .doc = "Give it as `after` for the next page. An empty page has none."},
    {DG_BOOL(struct dg_rooms, more, "more"), .flags = DG_DEFAULTED, .doc = "There is a next page."},
};
const struct dg_schema dg_rooms_schema = {DG_SCHEMA("rooms", rooms_fields)};

static const struct dg_field board_player_fields[] = {
    {DG_TEXT(struct dg_board_player, name, "name"), .doc = "As it was in that match."},
    {DG_COUNT(struct dg_board_player, namesake, "namesake"), .flags = DG_QUIET,
     .doc = "Show it after the name."},
};
static const struct dg_schema board_player_schema = {
    DG_SCHEMA("board player", board_player_fields)};

/* clang-format off */
#define BOARD_ROW(type) \
    {DG_LARGE(type, rank, "rank"), .doc = "From 1."}, \
    {DG_TEXT(type, match_id, "match"), .flags = DG_QUIET, .doc = "Missing if it was private."}, \
    {DG_TEXT(type, park, "park"), .doc = "Where it was played."}, \
    {DG_LARGE(type, ended_ms, "ended_ms"), .doc = "Unix time."}
/* clang-format on */

static const struct dg_field board_team_fields[] = {
    BOARD_ROW(struct dg_board_team),
    {DG_TEAM_SCORE(struct dg_board_team)},
    {DG_LIST(struct dg_board_team, players, player_count, "players", board_player_schema, 0),
     .doc = "Highest scorer first."},
};
static const struct dg_schema board_team_schema = {DG_SCHEMA("board team", board_team_fields)};
static const struct dg_field board_longest_fields[] = {
    BOARD_ROW(struct dg_board_longest),
    {DG_DECIMAL(struct dg_board_longest, distance_ft, "distance_ft", 2, 0, 1e9), .doc = "How far."},
    {DG_OBJECT(struct dg_board_longest, player, "player", board_player_schema), .doc = "Whose."},
};
static const struct dg_schema board_longest_schema = {
    DG_SCHEMA("board longest", board_longest_fields)};

static const struct dg_field board_fields[] = {
    {DG_LIST(struct dg_board, teams, team_count, "teams", board_team_schema, 0),
     .doc = "Each team's best score."},
    {DG_LIST(struct dg_board, longest, longest_count, "longest", board_longest_schema, 0),
     .doc = "Each player's longest success."},
    {DG_LARGE(struct dg_board, team_total, "team_total"), .doc = "Teams with a rank."},
    {DG_LARGE(struct dg_board, longest_total, "longest_total"), .doc = "Players with a rank."},
    {DG_LARGE(struct dg_board, team_rank, "team_rank"), .flags = DG_QUIET,
     .doc = "Of the player's best team, if they have one."},
    {DG_LARGE(struct dg_board, longest_rank, "longest_rank"), .flags = DG_QUIET,
     .doc = "The player's own, if they have one."},
    {DG_LARGE(struct dg_board, until_ms, "until_ms"), .flags = DG_QUIET,
     .doc = "When the period ends, in Unix time. Missing for all time."},
    {DG_LARGE(struct dg_board, cursor, "cursor"), .doc = "Give it as `after` for the next page."},
    {DG_BOOL(struct dg_board, more, "more"), .doc = "There is a next page."},
};

static const struct dg_field emote_fields[] = {
    {DG_COUNT(struct dg_emote, player, "player"), .doc = "Who sent it."},
    {DG_TEXT(struct dg_emote, data, "data"), .flags = DG_OPAQUE, .doc = "The game's own."},
};
static const struct dg_field relay_fields[] = {
    {DG_COUNT(struct dg_relay, player, "player"), .doc = "Who sent it."},
    {DG_TEXT(struct dg_relay, data, "data"), .flags = DG_OPAQUE, .doc = "The game's own."},
    {DG_COUNT(struct dg_relay, to, "to"), .flags = DG_QUIET,
     .doc = "Your id, if it was sent to you alone."},
};
static const struct dg_field notice_fields[] = {
    {.name = "message",
     .kind = DG_KIND_TEXT,
     .size = DG_PROBLEM_BYTES,
     .doc = "For people to read."},
};
static const struct dg_field mark_fields[] = {
    {.name = "latest_seq",
     .kind = DG_KIND_INT,
     .size = sizeof(int64_t),
     .max = DG_INT_MAX,
     .doc = "The room's newest event."},
};

static const char *error_name(int32_t code) {
    return code < DG_ERROR_COUNT ? dg_error_name(code) : NULL;
}

static const char *request_name(int32_t type) {
    const struct dg_message_kind *kind = dg_kind_of_type(dg_request_kinds, type);
    return kind ? kind->name : type == 0 ? "none" : NULL;
}

static const struct dg_field error_fields[] = {
    {DG_MEMBER(struct dg_refusal, code, "code", DG_KIND_ENUM), .name_of = error_name,
     .flags = DG_GROWING, .max = DG_ERROR_COUNT, .doc = "For programs."},
    {DG_TEXT(struct dg_refusal, message, "message"),
     .doc = "For people; names the field at fault."},
    {DG_MEMBER(struct dg_refusal, request, "request", DG_KIND_ENUM), .name_of = request_name,
     .flags = DG_QUIET | DG_GROWING, .doc = "The refused message's type; `input` for a turn."},
    {DG_COUNT(struct dg_refusal, turn, "turn"), .flags = DG_QUIET, .doc = "Of a refused input."},
};

/* Each schema describes its member of the union in struct dg_reply. */
#define KIND(id, word, member)                                                                     \
    .type = DG_REPLY_##id, .name = #word, .used_bytes = sizeof(((struct dg_reply *)0)->as.member), \
    .schema = &(const struct dg_schema) {                                                          \
        DG_SCHEMA(#word, word##_fields)                                                            \
    }
#define EVENT(id, word)                                                                            \
    .type = DG_EVENT_##id, .name = #word, .schema = &word##_schema,                                \
    .used_bytes = offsetof(struct dg_event, as) + sizeof(struct dg_##word)

const struct dg_message_kind dg_reply_kinds[] = {
    {KIND(JOINED, joined, joined), .doc = "You are in the room, which stands like this."},
    {KIND(RESUMED, resumed, resumed), .doc = "You are back, and the events you missed follow."},
    {EVENT(ROSTER, roster),
     .doc = "Event: the seats, the host, the batter or some `data` changed."},
    {EVENT(STARTED, started), .doc = "Event: a match began."},
    {EVENT(RESULT, result), .doc = "Event: a turn was settled."},
    {EVENT(ENDED, ended), .doc = "Event: the match is over."},
    {KIND(ROOMS, rooms, rooms), .doc = "Answers `list`."},
    {KIND(EMOTE, emote, emote), .doc = "A player's emote. It is not stored or sent again."},
    {KIND(NOTICE, notice, notice), .doc = "An announcement from the operator."},
    {KIND(MARK, mark, mark_seq), .doc = "A client that lacks this event should send `sync`."},
    {KIND(ERROR, error, error), .doc = "A message was refused, or the connection is ending."},
    {KIND(REDIRECT, redirect, redirect), .doc = "Send the same message to this server."},
    {KIND(BOARD, board, board), .doc = "Answers `board`."},
    {KIND(RELAY, relay, relay), .doc = "A player's live data. It is not stored or sent again."},
    {0},
};

static const struct dg_message_kind unknown_event = {
    .type = DG_EVENT_UNKNOWN,
    .schema = &unknown_event_schema,
    .used_bytes = offsetof(struct dg_event, as),
};

void dg_reply_write_body(int32_t type, const void *body, enum dg_dialect dialect,
                         struct dg_buffer *out) {
    const struct dg_message_kind *kind = dg_kind_of_type(dg_reply_kinds, type);
    if (kind) {
        dg_envelope_write(kind, kind->name, body, dialect, out);
    } else if (type >= DG_EVENT_ROSTER) {
        dg_envelope_write(&unknown_event, "unknown", body, dialect, out);
    }
}

void dg_reply_write(const struct dg_reply *reply, enum dg_dialect dialect, struct dg_buffer *out) {
    dg_reply_write_body(reply->type, &reply->as, dialect, out);
}

void dg_event_write(const struct dg_event *event, enum dg_dialect dialect, struct dg_buffer *out) {
    dg_reply_write_body(event->type, event, dialect, out);
}

/* Clears as much of `body` as the kind uses. With `events_only`, `body` is only a struct dg_event,
 * so any other kind is refused. */
static bool begin_body(const struct dg_message_kind *kind, bool events_only, int32_t *type,
                       void *body, struct dg_problem *problem) {
    *type = kind ? kind->type : DG_REPLY_UNKNOWN;
    if (events_only && *type < DG_EVENT_ROSTER) return dg_problem_set(problem, "is not an event");
    if (kind) memset(body, 0, kind->used_bytes);
    if (*type >= DG_EVENT_ROSTER) ((struct dg_event *)body)->type = *type;
    return true;
}

static bool read_body(int32_t *type, void *body, bool events_only, enum dg_dialect dialect,
                      const uint8_t *bytes, size_t length, struct dg_problem *problem) {
    if (!length) return dg_problem_set(problem, "the message is empty");
    if (dialect == DG_DIALECT_BINARY) {
        const struct dg_message_kind *kind = dg_kind_of_type(dg_reply_kinds, bytes[0]);
        if (!kind && bytes[0] >= DG_EVENT_ROSTER) kind = &unknown_event;
        return begin_body(kind, events_only, type, body, problem) &&
               (!kind || dg_binary_read(kind->schema, body, 0, bytes + 1, length - 1, problem));
    }
    const char *name;
    cJSON *json = dg_envelope_parse(bytes, length, &name, problem);
    if (!json) return false;
    const struct dg_message_kind *kind = dg_kind_named(dg_reply_kinds, name);
    if (!kind && cJSON_HasObjectItem(json, "seq")) kind = &unknown_event;
    bool ok = begin_body(kind, events_only, type, body, problem) &&
              (!kind || dg_json_read(kind->schema, body, 0, json, DG_KEYS_LENIENT, problem));
    cJSON_Delete(json);
    return ok;
}

bool dg_reply_read(struct dg_reply *reply, enum dg_dialect dialect, const uint8_t *bytes,
                   size_t length, struct dg_problem *problem) {
    return read_body(&reply->type, &reply->as, false, dialect, bytes, length, problem);
}

bool dg_event_read(struct dg_event *event, enum dg_dialect dialect, const uint8_t *bytes,
                   size_t length, struct dg_problem *problem) {
    int32_t type;
    return read_body(&type, event, true, dialect, bytes, length, problem);
}
