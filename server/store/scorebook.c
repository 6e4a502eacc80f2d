#include "server/store/scorebook.h"

#include "proto/binary.h"
#include "proto/messages.h"
#include "server/memory.h"

enum { RULES_BYTES_MAX = 1024 };

/* A player's part in a match. Events forget those who leave, so it is counted here. */
struct line {
    struct dg_player player;
    int32_t longest_turn;
    bool present;
};

struct tally {
    struct line *lines;
    size_t count;
    int32_t team_score, turns, reason;
    int64_t ended_ms;
};

void scorebook_start(struct database *database, const struct store_commit *commit,
                     const struct chain_link *started) {
    struct dg_event event;
    if (!chain_decode(database, started, &event)) return;
    const struct dg_setup *setup = &event.as.started.setup;
    const struct dg_game *game = dg_game(setup->game);
    bool client_judged = !game->server_judges(&setup->rules);
    uint8_t bytes[RULES_BYTES_MAX];
    struct dg_buffer rules = DG_BUFFER_ON(bytes);
    dg_binary_write(&dg_rules_schema, &setup->rules, setup->game, &rules);
    database_run(
        database,
        "INSERT INTO matches (first_event, id, room, started_ms, game, park, rules, public,"
        " ranked, load, client_judged) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SQL_VALUES(SQL_INT(started->id), SQL_TEXT(event.as.started.match), SQL_INT(started->room),
                   SQL_INT(event.at_ms), SQL_TEXT(game->name), SQL_TEXT(setup->place.name),
                   SQL_BLOB(bytes, rules.length), SQL_INT(commit->is_public && !commit->load),
                   SQL_INT(commit->ranked && !commit->load && !client_judged),
                   SQL_INT(commit->load), SQL_INT(client_judged)));
}

static struct line *find_line(const struct tally *tally, int32_t player_id) {
    for (size_t i = tally->count; i-- > 0;) {
        if (tally->lines[i].player.id == player_id) return &tally->lines[i];
    }
    return NULL;
}

static void count_team(struct tally *tally, const struct dg_team *team) {
    /* Someone who came and went without a turn took no part. */
    size_t kept = 0;
    for (size_t i = 0; i < tally->count; i++) {
        struct line *line = &tally->lines[i];
        line->present = dg_team_find(team, line->player.id) >= 0;
        if (line->present || line->player.turns > 0) tally->lines[kept++] = *line;
    }
    tally->count = kept;
    for (int32_t i = 0; i < team->count; i++) {
        if (find_line(tally, team->players[i].id)) continue;
        tally->lines = must_resize(tally->lines, (tally->count + 1) * sizeof *tally->lines);
        tally->lines[tally->count++] = (struct line){.player = team->players[i], .present = true};
    }
}

static void count_result(struct tally *tally, const struct dg_result *result) {
    tally->team_score = result->team_score;
    tally->turns++;
    struct line *line = find_line(tally, result->player);
    if (!line) return;
    double longest_ft = line->player.longest_ft;
    dg_player_credit(&line->player, result);
    if (line->player.longest_ft > longest_ft) line->longest_turn = result->turn;
}

static void count_event(struct tally *tally, const struct dg_event *event) {
    tally->ended_ms = event->at_ms;
    if (event->type == DG_EVENT_STARTED) count_team(tally, &event->as.started.team);
    if (event->type == DG_EVENT_ROSTER) count_team(tally, &event->as.roster.team);
    if (event->type == DG_EVENT_RESULT) count_result(tally, &event->as.result);
    if (event->type == DG_EVENT_ENDED) tally->reason = event->as.ended.reason;
}

/* Damage to old events spoils this match's figures, which `dinger verify` reports. It must not fail
 * the commit, or the room could never end. */
static void count_match(struct database *database, int64_t first, int64_t last,
                        struct tally *tally) {
    struct chain chain = {0};
    chain_load(database, first, last, &chain);
    for (size_t i = chain.count; i-- > 0;) {
        const struct store_event *stored = &chain.links[i].event;
        struct dg_event event;
        struct dg_problem problem;
        if (dg_event_read(&event, DG_DIALECT_BINARY, stored->bytes, stored->length, &problem)) {
            count_event(tally, &event);
        }
    }
    chain_clear(&chain);
}

static void write_line(struct database *database, int64_t match, int64_t room,
                       const struct line *line) {
    const struct dg_player *player = &line->player;
    database_run(database,
                 "INSERT INTO players VALUES (?1, ?2, ?3, ?4,"
                 " (SELECT account FROM accounts WHERE room = ?5 AND player = ?2),"
                 " ?6, ?7, ?8, ?9, ?10)",
                 SQL_VALUES(SQL_INT(match), SQL_INT(player->id), SQL_TEXT(player->name),
                            SQL_TEXT(player->data), SQL_INT(room), SQL_INT(player->score),
                            SQL_INT(player->turns), SQL_INT(player->successes),
                            SQL_REAL(player->longest_ft), SQL_INT(!line->present)));
    if (line->longest_turn == 0) return;
    database_run(database,
                 "INSERT INTO longest SELECT ?1, ?2, game, park, ended_ms, ?3, ?4"
                 " FROM matches WHERE first_event = ?1 AND ranked",
                 SQL_VALUES(SQL_INT(match), SQL_INT(player->id), SQL_REAL(player->longest_ft),
                            SQL_INT(line->longest_turn)));
}

bool scorebook_finish(struct database *database, int64_t room, int64_t last_event, int64_t finish) {
    int64_t match = database_number(
        database, "SELECT max(first_event) FROM matches WHERE room = ? AND finish IS NULL",
        SQL_VALUES(SQL_INT(room)));
    if (match == 0) return false;
    struct tally tally = {.reason = DG_END_CLOSED};
    count_match(database, match, last_event, &tally);
    database_run(database,
                 "UPDATE matches SET finish = ?, last_event = ?, ended_ms = ?, reason = ?,"
                 " team_score = ?, turns = ? WHERE first_event = ?",
                 SQL_VALUES(SQL_INT(finish), SQL_INT(last_event), SQL_INT(tally.ended_ms),
                            SQL_TEXT(dg_end_reason_names[tally.reason]), SQL_INT(tally.team_score),
                            SQL_INT(tally.turns), SQL_INT(match)));
    for (size_t i = 0; i < tally.count; i++) write_line(database, match, room, &tally.lines[i]);
    free(tally.lines);
    return true;
}
