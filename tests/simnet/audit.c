/* Compares what every client was handed with what the store holds. */
#include "tests/simnet/world.h"

#include "proto/binary.h"
#include "server/base/memory.h"

#include <inttypes.h>
#include <sqlite3.h>

uint64_t audit_event_digest(const struct dg_event *event, bool json) {
    static uint8_t bytes[DG_REPLY_JSON_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_event_write(event, json ? DG_DIALECT_JSON : DG_DIALECT_BINARY, &out);
    return world_digest(bytes, out.length);
}

uint64_t audit_match_digest(const struct dg_match *match) {
    static uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_binary_write(&dg_match_schema, match, 0, &out);
    return world_digest(bytes, out.length);
}

static void read_row(struct world *world, sqlite3_stmt *row, struct history *history) {
    struct dg_problem problem;
    struct dg_event *event = must_allocate(sizeof *event);
    history->events =
        must_resize(history->events, (size_t)(history->count + 1) * sizeof(struct dg_event *));
    history->events[history->count++] = event;
    if (!dg_event_read(event, DG_DIALECT_BINARY, sqlite3_column_blob(row, 0),
                       (size_t)sqlite3_column_bytes(row, 0), &problem)) {
        world_fail(world, "a stored event is unreadable: %s", problem.text);
    } else if (event->seq != history->count) {
        /* A second room would show here too, by starting again from 1. */
        world_fail(world, "stored event %" PRId64 " has seq %" PRId64, history->count, event->seq);
    }
}

struct history audit_read_store(struct world *world) {
    struct history history = {0};
    char path[2 * SCRATCH_PATH_BYTES];
    snprintf(path, sizeof path, "%s/dinger.db", world->folder);
    sqlite3 *database;
    sqlite3_stmt *rows = NULL;
    sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL);
    int status =
        sqlite3_prepare_v2(database, "SELECT bytes FROM events ORDER BY id", -1, &rows, NULL);
    if (status == SQLITE_OK) {
        while ((status = sqlite3_step(rows)) == SQLITE_ROW) read_row(world, rows, &history);
    }
    if (status != SQLITE_DONE) world_fail(world, "%s: %s", path, sqlite3_errmsg(database));
    sqlite3_finalize(rows);
    sqlite3_close(database);
    return history;
}

void audit_free_history(struct history *history) {
    for (int64_t i = 0; i < history->count; i++) free(history->events[i]);
    free(history->events);
}

static void check_turns(struct world *world, const struct history *history) {
    int32_t last_turn = 0, team_score = 0;
    for (int64_t i = 0; i < history->count; i++) {
        const struct dg_event *event = history->events[i];
        if (event->type == DG_EVENT_STARTED) team_score = 0;
        if (event->type != DG_EVENT_RESULT) continue;
        const struct dg_result *result = &event->as.result;
        team_score += result->play.score;
        if (result->turn <= last_turn || result->team_score != team_score) {
            world_fail(world, "turn %d was not counted exactly once", result->turn);
        }
        last_turn = result->turn;
    }
}

static bool is_fold_of(const struct history *history, const struct sighting *snapshot) {
    struct dg_match match = {0};
    for (int64_t i = 0; i < snapshot->seq; i++) dg_match_apply(&match, history->events[i]);
    dg_match_set_time(&match, snapshot->at_ms);
    return audit_match_digest(&match) == snapshot->digest;
}

/* A stretch is a snapshot and the events after it. Returns how much of it the history bears out. */
static size_t count_agreed(const struct history *history, const struct sighting *stretch,
                           size_t length, bool json) {
    if (stretch->seq > history->count || !is_fold_of(history, stretch)) return 0;
    for (size_t i = 1; i < length; i++) {
        int64_t seq = stretch->seq + (int64_t)i;
        if (seq > history->count ||
            stretch[i].digest != audit_event_digest(history->events[seq - 1], json)) {
            return i;
        }
    }
    return length;
}

static void check_stretch(struct actor *actor, const struct history *stored,
                          const struct sighting *stretch, size_t length, bool is_current) {
    struct world *world = actor->world;
    size_t agreed = count_agreed(stored, stretch, length, actor->json);
    if (agreed == length) return;
    /* A client may have been ahead of a power cut or a restore, but only until its next snapshot.
     */
    for (int32_t i = 0; i < world->lost_history_count && !is_current; i++) {
        if (count_agreed(&world->lost_histories[i], stretch, length, actor->json) == length) return;
    }
    world_fail(world, "client %d's %s %" PRId64 " is not the store's", actor->index,
               agreed == 0 ? "snapshot at" : "event", stretch[agreed].seq);
}

static void check_actor(struct actor *actor, const struct history *stored) {
    const struct sighting *all = actor->sightings;
    /* One who was told that the room has closed must have seen it to its end too. */
    bool is_in_room =
        actor_is_joined(actor) ||
        (actor->sighting_count && actor->last[DG_CLIENT_CLOSED].as.error.code == DG_ROOM_CLOSED);
    for (size_t first = 0, end = 1; first < actor->sighting_count; first = end++) {
        while (end < actor->sighting_count && !all[end].is_snapshot) end++;
        check_stretch(actor, stored, all + first, end - first,
                      is_in_room && end == actor->sighting_count);
    }
    if (is_in_room && all[actor->sighting_count - 1].seq != stored->count) {
        world_fail(actor->world, "client %d stopped at event %" PRId64 " of %" PRId64, actor->index,
                   all[actor->sighting_count - 1].seq, stored->count);
    }
}

bool audit(struct world *world) {
    struct history stored = audit_read_store(world);
    if (stored.count == 0) world_fail(world, "nothing was stored");
    check_turns(world, &stored);
    for (int32_t i = 0; i < world->actor_count; i++) check_actor(world->actors[i], &stored);
    audit_free_history(&stored);
    return world->failure.text[0] == '\0';
}
