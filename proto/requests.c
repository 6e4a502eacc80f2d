/* Describes, writes and reads what a client sends. */
#include "proto/binary.h"
#include "proto/json.h"
#include "proto/message_parts.h"
#include "proto/text.h"

#include <cjson/cJSON.h>
#include <string.h>

static const struct dg_field applicant_fields[] = {
    {DG_TEXT(struct dg_applicant, name, "name"), .flags = DG_QUIET,
     .doc = "Needed for a seat, unless the ticket gives one."},
    {DG_DATA(struct dg_applicant, data, "data"), .doc = "The game's own, about the player."},
    {DG_OBJECT(struct dg_applicant, traits, "traits", dg_traits_schema), .flags = DG_INLINE},
    {DG_TEXT(struct dg_applicant, ticket, "ticket"), .flags = DG_QUIET,
     .doc = "A join ticket, if the server asks for one."},
    {DG_TEXT(struct dg_applicant, request, "request"), .flags = DG_QUIET,
     .doc = "A random secret. Sent again, it gives the same seat and token."},
};
static const struct dg_schema applicant_schema = {DG_SCHEMA("applicant", applicant_fields)};

static const struct dg_field position_fields[] = {
    {DG_COUNT(struct dg_position, epoch, "epoch"), .doc = "From the last `joined` or `resumed`."},
    {DG_LARGE(struct dg_position, seq, "seq"), .doc = "Of the last event seen."},
};
static const struct dg_schema position_schema = {DG_SCHEMA("position", position_fields)};

#define CHOICE_FIELD(rule, low, high, meaning)                                                     \
    {DG_INT(struct dg_rule_choices, values.rule, #rule, low, high),                                \
     DG_IF(struct dg_rule_choices, has_##rule), .doc = (meaning)},
static const struct dg_field rule_choices_fields[] = {DG_ROOM_RULE_RANGES(CHOICE_FIELD)};
static const struct dg_schema rule_choices_schema = {
    DG_SCHEMA("host's rules", rule_choices_fields)};

void dg_rule_choices_merge(struct dg_rule_choices *into, const struct dg_rule_choices *newer) {
    dg_rule_choices_apply(newer, &into->values);
#define MERGE(rule) into->has_##rule |= newer->has_##rule;
    DG_ROOM_RULES(MERGE)
}

void dg_rule_choices_apply(const struct dg_rule_choices *choices, struct dg_room_rules *rules) {
#define APPLY(rule) rules->rule = choices->has_##rule ? choices->values.rule : rules->rule;
    DG_ROOM_RULES(APPLY)
}

static const struct dg_field choices_fields[] = {
    {DG_TEXT(struct dg_choices, park, "park"), .flags = DG_QUIET,
     .doc = "The name of one of the server's parks or fields."},
    {DG_OBJECT(struct dg_choices, rules, "rules", rule_choices_schema),
     .flags = DG_QUIET | DG_CLOSED, .doc = "Rules to change, within the operator's bounds."},
};
const struct dg_schema dg_choices_schema = {DG_SCHEMA("choices", choices_fields)};

static const struct dg_field room_plan_fields[] = {
    {DG_GAME(struct dg_room_plan, game), .flags = DG_DEFAULTED},
    {DG_OBJECT(struct dg_room_plan, choices, "choices", dg_choices_schema), .flags = DG_INLINE},
    {DG_BOOL(struct dg_room_plan, is_public, "public"), .flags = DG_QUIET,
     .doc = "Lists the room, and lets anyone watch or quick-join it."},
    {DG_BOOL(struct dg_room_plan, ranked, "ranked"), .flags = DG_QUIET,
     .doc = "Opts a private room in to the leaderboards."},
    {DG_BOOL(struct dg_room_plan, load, "load"), .flags = DG_QUIET,
     .doc = "Marks a load test's room: never listed or ranked, and soon deleted from history."},
    {DG_DATA(struct dg_room_plan, data, "room_data"), .doc = "The game's own, about the room."},
    {DG_TAG(struct dg_room_plan, tag),
     .doc = "The game's own pool: a mode, a region or a skill band."},
};
const struct dg_schema dg_room_plan_schema = {DG_SCHEMA("room plan", room_plan_fields)};

static const struct dg_field room_filter_fields[] = {
    {DG_GAME(struct dg_room_filter, game), DG_IF(struct dg_room_filter, has_game)},
    {DG_TEXT(struct dg_room_filter, park, "park"), .flags = DG_QUIET,
     .doc = "Only rooms in this park."},
    {DG_TAG(struct dg_room_filter, tag), .doc = "Only rooms with this tag."},
    {DG_BOOL(struct dg_room_filter, open, "open"), .flags = DG_QUIET,
     .doc = "Only rooms in which a `quick_join` could take a seat."},
    {DG_LARGE(struct dg_room_filter, after, "after"), .flags = DG_QUIET,
     .doc = "The `cursor` of the page before."},
};
const struct dg_schema dg_room_filter_schema = {DG_SCHEMA("room filter", room_filter_fields)};

/* Always first, so that a server of any version can find it. */
#define PROTOCOL DG_COUNT(struct dg_request, protocol, "protocol"), .doc = "Must be 1."
#define APPLICANT(message)                                                                         \
    DG_OBJECT(struct dg_request, as.message.applicant, "applicant", applicant_schema),             \
        .flags = DG_INLINE
#define POSITION(message)                                                                          \
    DG_OBJECT(struct dg_request, as.message.position, "position", position_schema),                \
        DG_IF(struct dg_request, as.message.position.known), .flags = DG_INLINE,                   \
        .doc = "To be sent only the events missed."

static const struct dg_field create_fields[] = {
    {PROTOCOL},
    {APPLICANT(create)},
    {DG_OBJECT(struct dg_request, as.create.plan, "plan", dg_room_plan_schema), .flags = DG_INLINE},
    {DG_BOOL(struct dg_request, as.create.stay, "stay"), .flags = DG_QUIET,
     .doc = "Asks not to be redirected to another node."},
};
static const struct dg_field join_fields[] = {
    {PROTOCOL},
    {DG_TEXT(struct dg_request, as.join.code, "code"), .doc = "A player code or a watch code."},
    {APPLICANT(join)},
    {POSITION(join)},
    {DG_BOOL(struct dg_request, as.join.relays, "relays"), .flags = DG_QUIET,
     .doc = "A spectator asks to be sent `relay` too. A player always is."},
};
static const struct dg_field quick_join_fields[] = {
    {PROTOCOL},
    {APPLICANT(quick_join)},
    {DG_GAME(struct dg_request, as.quick_join.game), .flags = DG_DEFAULTED},
    {DG_TEXT(struct dg_request, as.quick_join.park, "park"), .flags = DG_QUIET,
     .doc = "Only a room in this park."},
    {DG_TEXT(struct dg_request, as.quick_join.room, "room"), .flags = DG_QUIET,
     .doc = "Only the listed room with this `id`."},
    {DG_BOOL(struct dg_request, as.quick_join.stay, "stay"), .flags = DG_QUIET,
     .doc = "Asks not to be redirected to another node."},
    {DG_TAG(struct dg_request, as.quick_join.tag),
     .doc = "Only a room with an equal tag. Without one, only a room that has none."},
    {DG_INT(struct dg_request, as.quick_join.seats, "seats", 1, DG_SEATS_MAX),
     .flags = DG_DEFAULTED,
     .doc = "Free seats wanted, so that friends can follow by code. 1 if left out."},
};
static const struct dg_field resume_fields[] = {
    {PROTOCOL},
    {DG_TEXT(struct dg_request, as.resume.token, "token"), .doc = "From `joined`."},
    {POSITION(resume)},
    {DG_TEXT(struct dg_request, as.resume.ticket, "ticket"), .flags = DG_QUIET,
     .doc = "The player's newest ticket. The seat is given back with or without it."},
};
static const struct dg_field list_fields[] = {
    {PROTOCOL},
    {DG_OBJECT(struct dg_request, as.list, "filter", dg_room_filter_schema),
     .flags = DG_INLINE | DG_DEFAULTED},
};
static const struct dg_field board_fields[] = {
    {PROTOCOL},
    {DG_GAME(struct dg_request, as.board.filter.game), .flags = DG_DEFAULTED},
    {DG_TEXT(struct dg_request, as.board.filter.park, "park"), .flags = DG_QUIET,
     .doc = "Only this park."},
    {DG_TEXT(struct dg_request, as.board.filter.board, "board"), .flags = DG_QUIET,
     .doc = "A named board, in place of the main one."},
    {DG_ENUM(struct dg_request, as.board.filter.period, "period", dg_period_names),
     .flags = DG_DEFAULTED, .doc = "In UTC. `all` if left out."},
    {DG_TEXT(struct dg_request, as.board.filter.date, "date"), .flags = DG_QUIET,
     .doc = "Any day of the period, as 2027-01-31. Today if left out."},
    {DG_LARGE(struct dg_request, as.board.filter.after, "after"), .flags = DG_QUIET,
     .doc = "The rank after which the rows begin."},
    {DG_BOOL(struct dg_request, as.board.filter.around, "around"), .flags = DG_QUIET,
     .doc = "Asks for the rows about the player's own."},
    {DG_TEXT(struct dg_request, as.board.name, "name"), .flags = DG_QUIET,
     .doc = "Whose ranks to give, if there is no account."},
    {DG_TEXT(struct dg_request, as.board.ticket, "ticket"), .flags = DG_QUIET,
     .doc = "Names the account whose ranks to give. A seated player needs none."},
};
static const struct dg_field ticket_fields[] = {
    {DG_TEXT(struct dg_request, as.ticket, "ticket"), .min = 1, .doc = "For the same account."},
};
static const struct dg_field start_fields[] = {
    {DG_OBJECT(struct dg_request, as.start, "choices", dg_choices_schema), .flags = DG_INLINE},
};
static const struct dg_field ready_fields[] = {
    {DG_BOOL(struct dg_request, as.ready, "ready"), .flags = DG_DEFAULTED,
     .doc = "True if left out."},
};
static const struct dg_field kick_fields[] = {
    {DG_COUNT(struct dg_request, as.kick_player, "player"), .doc = "Whose seat to take away."},
};
static const struct dg_field lock_fields[] = {
    {DG_BOOL(struct dg_request, as.locked, "locked"), .flags = DG_DEFAULTED,
     .doc = "True if left out."},
};
static const struct dg_field emote_fields[] = {
    {DG_TEXT(struct dg_request, as.emote, "data"), .flags = DG_OPAQUE, .doc = "The game's own."},
};
static const struct dg_field relay_fields[] = {
    {DG_TEXT(struct dg_request, as.relay.data, "data"), .flags = DG_OPAQUE,
     .doc = "The game's own."},
    {DG_COUNT(struct dg_request, as.relay.to, "to"), .flags = DG_QUIET,
     .doc = "The one player who is to get it. Without it, the room does."},
};
static const struct dg_field set_data_fields[] = {
    {DG_TEXT(struct dg_request, as.set_data.data, "data"), .flags = DG_OPAQUE,
     DG_IF(struct dg_request, as.set_data.has_data), .doc = "Replaces the player's own."},
    {DG_TEXT(struct dg_request, as.set_data.room_data, "room_data"), .flags = DG_OPAQUE,
     DG_IF(struct dg_request, as.set_data.has_room_data),
     .doc = "From the host: replaces the room's."},
};
static const struct dg_field input_fields[] = {
    {DG_GAME(struct dg_request, as.input.game), .flags = DG_SELECTOR | DG_BINARY_ONLY},
    {DG_COUNT(struct dg_request, as.input.turn, "turn"), .doc = "From `next`."},
    {DG_VARIANT(struct dg_request, as.input.input, "input", dg_input_schema), .flags = DG_INLINE},
    {DG_DATA(struct dg_request, as.input.data, "data"),
     .doc = "The game's own; the result repeats it."},
};
static const struct dg_field sync_fields[] = {
    {DG_LARGE(struct dg_request, as.sync_seq, "seq"), .doc = "Of the last event seen."},
};

#define KIND(id, word)                                                                             \
    .type = DG_REQUEST_##id, .name = #word, .schema = &(const struct dg_schema) {                  \
        DG_SCHEMA(#word, word##_fields)                                                            \
    }

const struct dg_message_kind dg_request_kinds[] = {
    {KIND(CREATE, create), .opens = true, .doc = "Makes a room and takes its first seat, as host."},
    {KIND(JOIN, join), .opens = true, .doc = "Takes a seat or watches, as the code decides."},
    {KIND(QUICK_JOIN, quick_join), .opens = true,
     .doc = "Takes a free seat in a public room. If there is none, makes a public room."},
    {KIND(RESUME, resume), .opens = true, .doc = "Takes back a held seat."},
    {KIND(LIST, list), .opens = true, .doc = "Asks for the public rooms."},
    {KIND(START, start), .doc = "From the host: starts a match, or a rematch."},
    {KIND(READY, ready), .doc = "Tells the others that a player is ready, and ends being idle. "
                                "`start` does not wait for it."},
    {KIND(KICK, kick), .doc = "From the host: removes a player."},
    {KIND(LOCK, lock), .doc = "From the host: refuses or admits new players."},
    {KIND(EMOTE, emote), .doc = "From a player: is passed on to the whole room."},
    {KIND(INPUT, input), .doc = "Plays a turn."},
    {.type = DG_REQUEST_LEAVE,
     .name = "leave",
     .schema = &(const struct dg_schema){.name = "leave"},
     .doc = "Gives up the seat, and is answered by a disconnect."},
    {KIND(SYNC, sync), .doc = "Asks for the events after `seq` again, and then a `mark`."},
    {KIND(TICKET, ticket),
     .doc = "From a player: presents a fresh ticket, so that later matches can be ranked."},
    {KIND(BOARD, board), .opens = true,
     .doc = "Asks for ten rows of a leaderboard, and the player's own ranks."},
    {KIND(RELAY, relay),
     .doc = "From a player: live data for the others, which is never stored and may be lost."},
    {KIND(SET_DATA, set_data),
     .doc = "From a player, while no match runs: changes the game's own data."},
    {0},
};

void dg_request_init(struct dg_request *request, enum dg_request_type type) {
    memset(request, 0, sizeof *request);
    request->type = (int32_t)type;
    request->protocol = DG_PROTOCOL;
    if (type == DG_REQUEST_READY) request->as.ready = true;
    if (type == DG_REQUEST_LOCK) request->as.locked = true;
    if (type == DG_REQUEST_QUICK_JOIN) request->as.quick_join.seats = 1;
    /* The three that ask for a seat all begin with the applicant. */
    if (type == DG_REQUEST_CREATE || type == DG_REQUEST_JOIN || type == DG_REQUEST_QUICK_JOIN) {
        request->as.join.applicant.traits.batter_curve = 1;
    }
}

void dg_request_write(const struct dg_request *request, enum dg_dialect dialect,
                      struct dg_buffer *out) {
    const struct dg_message_kind *kind = dg_kind_of_type(dg_request_kinds, request->type);
    bool is_input = request->type == DG_REQUEST_INPUT;
    const char *name = is_input ? dg_game(request->as.input.game)->input_name : kind->name;
    dg_envelope_write(kind, name, request, dialect, out);
}

static enum dg_error read_version(const struct dg_request *request, struct dg_problem *problem) {
    if (request->protocol == DG_PROTOCOL) return DG_OK;
    return dg_refuse(problem, DG_BAD_VERSION, "protocol: this server speaks %d, not %d",
                     DG_PROTOCOL, (int)request->protocol);
}

/* Another version's fields may differ, so its version is read and refused before any of them. */
static const struct dg_field version_fields[] = {{PROTOCOL}};
static const struct dg_schema version_schema = {DG_SCHEMA("version", version_fields)};

static enum dg_error read_binary(struct dg_request *request, const uint8_t *bytes, size_t length,
                                 struct dg_problem *problem) {
    const struct dg_message_kind *kind = length ? dg_kind_of_type(dg_request_kinds, *bytes) : NULL;
    if (!kind) return dg_refuse(problem, DG_BAD_MESSAGE, "the first byte is not a message's type");
    dg_request_init(request, (enum dg_request_type)kind->type);
    if (kind->opens &&
        !dg_binary_read(&version_schema, request, 0, bytes + 1, length - 1, problem)) {
        return DG_BAD_VERSION;
    }
    if (read_version(request, problem) != DG_OK) return DG_BAD_VERSION;
    bool ok = dg_binary_read(kind->schema, request, 0, bytes + 1, length - 1, problem);
    return ok ? DG_OK : DG_BAD_MESSAGE;
}

static const struct dg_message_kind *init_named(struct dg_request *request, const char *name) {
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        if (!dg_text_equal_caseless(name, dg_game(game)->input_name)) continue;
        dg_request_init(request, DG_REQUEST_INPUT);
        request->as.input.game = game;
        return dg_kind_of_type(dg_request_kinds, DG_REQUEST_INPUT);
    }
    const struct dg_message_kind *kind = dg_kind_named(dg_request_kinds, name);
    if (!kind || kind->type == DG_REQUEST_INPUT) return NULL;
    dg_request_init(request, (enum dg_request_type)kind->type);
    return kind;
}

static enum dg_error read_json(struct dg_request *request, const cJSON *json, const char *name,
                               struct dg_problem *problem) {
    const struct dg_message_kind *kind = init_named(request, name);
    if (!kind)
        return dg_refuse(problem, DG_BAD_MESSAGE,
                         "type: \"%.32s\" is not a message that a client sends", name);
    if (kind->opens && !dg_json_read(&version_schema, request, 0, json, DG_KEYS_LENIENT, problem))
        return dg_refuse(problem, DG_BAD_VERSION, "%s; this server speaks %d", problem->text,
                         DG_PROTOCOL);
    if (read_version(request, problem) != DG_OK) return DG_BAD_VERSION;
    bool ok = dg_json_read(kind->schema, request, 0, json, DG_KEYS_LENIENT, problem);
    return ok ? DG_OK : DG_BAD_MESSAGE;
}

enum dg_error dg_request_read(struct dg_request *request, enum dg_dialect dialect,
                              const uint8_t *bytes, size_t length, struct dg_problem *problem) {
    request->type = 0;
    if (dialect == DG_DIALECT_BINARY) return read_binary(request, bytes, length, problem);
    const char *name;
    cJSON *json = dg_envelope_parse(bytes, length, &name, problem);
    enum dg_error code = json ? read_json(request, json, name, problem) : DG_BAD_MESSAGE;
    cJSON_Delete(json);
    return code;
}
