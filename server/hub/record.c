#include "server/hub/record.h"

#include "proto/binary.h"
#include "proto/text.h"
#include "server/hub/post.h"
#include "server/hub/seat.h"
#include "server/hub/venue.h"

#include <inttypes.h>

struct stored_seat {
    int32_t player;
    struct seat_keys keys;
    char account[STORE_ACCOUNT_BYTES];
};

struct record {
    char code[DG_CODE_BYTES], watch_code[DG_CODE_BYTES];
    struct dg_room_plan plan;
    struct dg_setup setup;
    struct room room;
    int32_t seat_count;
    struct stored_seat seats[DG_SEATS_MAX];
};

/* Records outlive releases: add fields only at the end, as defaulted ones. */
static const struct dg_field seat_fields[] = {
    {DG_INT(struct stored_seat, player, "player", 1, INT32_MAX)},
    {DG_HEX(struct stored_seat, keys.token, "token_hash")},
    {DG_HEX(struct stored_seat, keys.request, "request_hash"),
     DG_IF(struct stored_seat, keys.has_request)},
    {DG_TEXT(struct stored_seat, account, "account")},
};
static const struct dg_schema seat_schema = {DG_SCHEMA("seat", seat_fields)};

static const struct dg_field record_fields[] = {
    {DG_TEXT(struct record, code, "code")},
    {DG_TEXT(struct record, watch_code, "watch_code")},
    {DG_OBJECT(struct record, plan, "plan", dg_room_plan_schema)},
    {DG_OBJECT(struct record, setup, "setup", dg_setup_schema)},
    {DG_HEX(struct record, room.seed_key, "seed_key")},
    {DG_INT(struct record, room.last_player_id, "last_player_id", 0, INT32_MAX)},
    {DG_INT(struct record, room.last_turn, "last_turn", 0, INT32_MAX)},
    {DG_INT(struct record, room.batter, "batter", 0, INT32_MAX)},
    {DG_OBJECT(struct record, room.match, "match", dg_match_schema)},
    {DG_LIST(struct record, seats, seat_count, "seats", seat_schema, 0)},
};
static const struct dg_schema record_schema = {DG_SCHEMA("record", record_fields)};

uint8_t *record_write(const struct step *step, size_t *length) {
    const struct venue *venue = step->venue;
    struct record record = {.plan = venue->plan, .setup = *venue->room->setup};
    room_copy(&record.room, venue->room);
    DG_TEXT_COPY(record.code, venue->code);
    DG_TEXT_COPY(record.watch_code, venue->watch_code);
    for (int32_t i = 0; i < step->decision->event_count; i++) {
        const struct dg_event *event = &step->decision->events[i];
        room_apply(&record.room, event);
        if (event->type != DG_EVENT_STARTED) continue;
        record.setup = event->as.started.setup;
        record.plan.choices = step->choices;
    }
    record.seat_count = record.room.match.team.count;
    for (int32_t i = 0; i < record.seat_count; i++) {
        int32_t player = record.room.match.team.players[i].id;
        const struct seat *seat =
            player == step->newcomer_player ? step->newcomer : seat_of_player(venue, player);
        record.seats[i] = (struct stored_seat){player, seat->keys};
        if (seat->account) DG_TEXT_COPY(record.seats[i].account, seat->account);
    }
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_binary_write(&record_schema, &record, 0, &out);
    *length = out.length;
    return memcpy(must_have(malloc(out.length)), bytes, out.length);
}

struct recovery {
    struct server *server;
    struct venue *venue; /* The one being read, once its record has passed. */
};

static bool check_record(struct server *server, const struct record *record,
                         struct dg_problem *problem) {
    enum dg_role role;
    if (venue_find_by_code(server, record->code, &role) ||
        venue_find_by_code(server, record->watch_code, &role) ||
        strcmp(record->code, record->watch_code) == 0) {
        return dg_problem_set(problem, "a code is in use twice");
    }
    return true;
}

static bool recover_room(void *context, int64_t room_id, const uint8_t *bytes, size_t length,
                         struct dg_problem *problem) {
    struct recovery *recovery = context;
    struct server *server = recovery->server;
    struct record record = {0};
    if (!dg_binary_read(&record_schema, &record, 0, bytes, length, problem) ||
        !check_record(server, &record, problem)) {
        return dg_problem_in_source(problem, "its record is damaged");
    }
    struct venue *venue = recovery->venue = venue_allocate(server, room_id);
    DG_TEXT_COPY(venue->code, record.code);
    DG_TEXT_COPY(venue->watch_code, record.watch_code);
    venue->plan = record.plan;
    venue->record_seq = record.room.match.seq;
    venue->journal.hold_until_ms =
        server->now_ms + server->options.limits.absent_ms + server->options.limits.seat_hold_ms;
    venue_set_state(venue, &record.setup, &record.room.match);
    record.room.setup = venue->room->setup;
    room_copy(venue->room, &record.room);
    venue_register(venue);
    for (int32_t i = 0; i < record.seat_count; i++) {
        const struct stored_seat *stored = &record.seats[i];
        seat_create(venue, &stored->keys, stored->account)->player = stored->player;
    }
    return true;
}

static bool recover_event(void *context, const struct store_event *stored,
                          struct dg_problem *problem) {
    struct venue *venue = ((struct recovery *)context)->venue;
    struct dg_event event;
    struct dg_problem cause;
    if (!dg_event_read(&event, DG_DIALECT_BINARY, stored->bytes, stored->length, &cause)) {
        return dg_problem_set(problem, "event %" PRId64 " is damaged: %s", stored->seq, cause.text);
    }
    if (event.seq != stored->seq || event.at_ms != stored->at_ms ||
        event.type == DG_EVENT_UNKNOWN) {
        return dg_problem_set(problem, "event %" PRId64 " is damaged", stored->seq);
    }
    if (event.seq > venue->record_seq && !venue_apply(venue, &event)) {
        return dg_problem_set(problem, "event %" PRId64 " is missing", venue->room->match.seq + 1);
    }
    /* Older events may have been deleted with their match, and the journal holds no gap. */
    struct journal *journal = &venue->journal;
    if (journal->count && !journal_find(journal, event.seq - 1)) {
        int64_t hold_until_ms = journal->hold_until_ms;
        journal_clear(journal);
        journal->hold_until_ms = hold_until_ms;
    }
    struct post *post = post_of_bytes(venue->server, stored->bytes, stored->length);
    post_describe_event(post, &event, stored->epoch);
    venue_remember(venue, &event, post);
    return true;
}

/* Damage can leave bytes that still decode. These are what the hub takes for granted of a room. */
static bool check_room(struct venue *venue, struct dg_problem *problem) {
    const struct dg_match *match = &venue->room->match;
    const struct dg_setup *setup = venue->room->setup;
    struct dg_objection invalid;
    if (!dg_game(setup->game)->check_setup(setup, &invalid))
        return dg_problem_from_validation_error(problem, &invalid);
    for (int32_t i = 0; i < match->team.count; i++) {
        int32_t player = match->team.players[i].id;
        if (!seat_of_player(venue, player) || dg_team_find(&match->team, player) != i)
            return dg_problem_set(problem, "player %d has no seat of their own", player);
    }
    if (match->next.due && dg_team_find(&match->team, match->next.player) < 0)
        return dg_problem_set(problem, "the turn is for someone who is not in the team");
    const struct journal *journal = &venue->journal;
    int64_t last_seq = journal->count ? journal_at(journal, journal->count - 1)->seq : 0;
    return last_seq == match->seq ||
           dg_problem_set(problem, "its record is at event %" PRId64 ", which is not stored",
                          match->seq);
}

static bool end_room(void *context, bool whole, struct dg_problem *problem) {
    struct recovery *recovery = context;
    struct venue *venue = recovery->venue;
    recovery->venue = NULL;
    if (whole && check_room(venue, problem)) return true;
    if (venue) venue_destroy(venue, DG_ROOM_CLOSED);
    return false;
}

/* Those who were connected are waited for, and lose no turn to the restart. */
static void await_players(struct venue *venue) {
    const struct dg_team *team = &venue->room->match.team;
    struct seat *seat, *after;
    DL_FOREACH_SAFE(venue->seats, seat, after) {
        int32_t index = dg_team_find(team, seat->player);
        if (index < 0) {
            seat_destroy(seat, DG_LEFT);
        } else {
            seat->awaited = team->players[index].connected;
        }
    }
    venue_wake(venue);
}

bool record_recover(struct server *server, struct dg_problem *problem) {
    struct recovery recovery = {server, NULL};
    struct store_recovery plan = {.context = &recovery,
                                  .events_max = JOURNAL_EVENTS_MAX,
                                  .events_ms = server->options.limits.absent_ms,
                                  .room = recover_room,
                                  .event = recover_event,
                                  .end = end_room};
    if (!store_recover(server->store, &plan, problem)) return false;
    for (struct venue *venue = server->venues; venue; venue = venue->hh.next) await_players(venue);
    return true;
}
