#include "server/store/answers.h"

#include "proto/games.h"
#include "proto/json.h"
#include "proto/messages.h"
#include "server/base/memory.h"

#include <inttypes.h>
#include <string.h>

static const struct dg_field match_fields[] = {
    {DG_TEXT(struct archive_match, id, "match")},
    {DG_MEMBER(struct archive_match, game, "game", DG_KIND_ENUM), .name_of = dg_game_name},
    {DG_TEXT(struct archive_match, park, "park")},
    {DG_INT(struct archive_match, started_ms, "started_ms", 0, DG_INT_MAX)},
    {DG_INT(struct archive_match, ended_ms, "ended_ms", 0, DG_INT_MAX), .flags = DG_QUIET},
    {DG_TEXT(struct archive_match, reason, "reason"), .flags = DG_QUIET},
    {DG_INT(struct archive_match, team_score, "team_score", 0, INT32_MAX)},
    {DG_INT(struct archive_match, turns, "turns", 0, INT32_MAX)},
    {DG_BOOL(struct archive_match, is_public, "public")},
    {DG_BOOL(struct archive_match, ranked, "ranked")},
    {DG_BOOL(struct archive_match, client_judged, "client_judged")},
    {DG_BOOL(struct archive_match, load, "load"), .flags = DG_QUIET},
    {DG_OBJECT(struct archive_match, rules, "rules", dg_rules_schema)},
};
static const struct dg_schema match_schema = {DG_SCHEMA("match summary", match_fields)};

static const struct dg_field player_fields[] = {
    {DG_INT(struct archive_player, id, "id", 0, INT32_MAX)},
    {DG_TEXT(struct archive_player, name, "name")},
    {DG_TEXT(struct archive_player, data, "data"), .flags = DG_OPAQUE},
    {DG_TEXT(struct archive_player, account, "account"), .flags = DG_QUIET},
    {DG_INT(struct archive_player, score, "score", 0, INT32_MAX)},
    {DG_INT(struct archive_player, turns, "turns", 0, INT32_MAX)},
    {DG_INT(struct archive_player, successes, "successes", 0, INT32_MAX)},
    {DG_DECIMAL(struct archive_player, longest_ft, "longest_ft", 2, 0, 1e9)},
    {DG_BOOL(struct archive_player, left, "left")},
};
static const struct dg_schema player_schema = {DG_SCHEMA("match player", player_fields)};

/* These bound what one query holds and computes. A list or a page ends with the item that takes it
 * past its size. A real match is about a megabyte at most. */
enum { PAGE_BYTES = 1 << 20, WHOLE_MATCH_BYTES = 4 << 20 };

static void put_unclosed(const struct dg_schema *schema, const void *value, int32_t game,
                         FILE *out) {
    uint8_t bytes[BOARDS_JSON_BYTES_MAX];
    struct dg_buffer json = DG_BUFFER_ON(bytes);
    dg_put_byte(&json, '{');
    dg_json_write_fields(schema, value, game, &json);
    fwrite(bytes, 1, json.length, out);
}

void answers_put_event(const struct dg_event *event, FILE *out) {
    uint8_t bytes[DG_REPLY_JSON_BYTES_MAX];
    struct dg_buffer json = DG_BUFFER_ON(bytes);
    dg_event_write(event, DG_DIALECT_JSON, &json);
    fwrite(bytes, 1, json.length, out);
}

void answers_begin_match(struct database *database, const struct archive_match *match,
                         bool with_accounts, FILE *out) {
    put_unclosed(&match_schema, match, match->game, out);
    fputs(",\"players\":[", out);
    sqlite3_stmt *rows = archive_players(database, match);
    struct archive_player player;
    for (int count = 0; archive_next_player(database, rows, &player); count++) {
        if (count > 0) fputc(',', out);
        if (!with_accounts) player.account[0] = '\0';
        put_unclosed(&player_schema, &player, match->game, out);
        fputc('}', out);
    }
    fputc(']', out);
}

/* Returns the last one's `finish`, or 0. */
static int64_t begin_list(struct database *database, sqlite3_stmt *rows, bool with_accounts,
                          FILE *out) {
    int64_t finish = 0;
    fputs("{\"matches\":[", out);
    for (struct archive_match match;
         ftell(out) < PAGE_BYTES && archive_next_match(database, rows, &match);) {
        if (finish != 0) fputc(',', out);
        answers_begin_match(database, &match, with_accounts, out);
        fputc('}', out);
        finish = match.finish;
    }
    fputc(']', out);
    return finish;
}

static int32_t row_limit(const struct history_query *query) {
    if (query->limit <= 0) return HISTORY_ROWS_DEFAULT;
    return query->limit < HISTORY_ROWS_MAX ? query->limit : HISTORY_ROWS_MAX;
}

static void begin_recent(struct database *database, const struct history_query *query, FILE *out) {
    sqlite3_stmt *rows = database_query(
        database, ARCHIVE_SELECT "WHERE finish > 0 AND public ORDER BY finish DESC LIMIT ?",
        SQL_VALUES(SQL_INT(row_limit(query))));
    begin_list(database, rows, false, out);
}

static void begin_finished(struct database *database, const struct history_query *query,
                           FILE *out) {
    sqlite3_stmt *rows = database_query(
        database,
        ARCHIVE_SELECT "WHERE finish > ? AND finish > 0 AND NOT load ORDER BY finish LIMIT ?",
        SQL_VALUES(SQL_INT(query->cursor), SQL_INT(row_limit(query))));
    int64_t last = begin_list(database, rows, true, out);
    fprintf(out, ",\"cursor\":%" PRId64, last != 0 ? last : query->cursor);
}

/* Writes the events from `last` back until they fill `bytes`, oldest first. Returns the id of the
 * oldest. Each event names only the one before it, so the text is built from its end. */
static int64_t put_events(struct database *database, const struct archive_match *match,
                          int64_t last, size_t bytes, FILE *out) {
    size_t capacity = bytes + DG_REPLY_JSON_BYTES_MAX + 1, length = 0;
    char *text = must_resize(NULL, capacity);
    struct chain_link link = {.previous = last};
    while (link.id != match->first_event && length < bytes) {
        if (link.previous < match->first_event || !chain_find(database, link.previous, &link)) {
            archive_lacks_events(database, match);
            break;
        }
        struct dg_event event;
        if (!chain_decode(database, &link, &event)) break;
        uint8_t one[DG_REPLY_JSON_BYTES_MAX + 1];
        struct dg_buffer json = DG_BUFFER_ON(one);
        dg_event_write(&event, DG_DIALECT_JSON, &json);
        if (length) dg_put_byte(&json, ',');
        length += json.length;
        memcpy(text + capacity - length, one, json.length);
    }
    fwrite(text + capacity - length, 1, length, out);
    free(text);
    return link.id;
}

/* A cursor is the id of a page's oldest event. Returns 0 for one that would lead out of the match,
 * whose id is the key to no other. */
static int64_t event_before(struct database *database, const struct archive_match *match,
                            int64_t cursor) {
    struct chain_link link;
    bool is_within = cursor > match->first_event && (!match->finish || cursor <= match->last_event);
    return is_within && chain_find(database, cursor, &link) && link.room == match->room
               ? link.previous
               : 0;
}

static enum history_status begin_replay(struct database *database,
                                        const struct history_query *query, FILE *out,
                                        struct dg_problem *problem) {
    sqlite3_stmt *row = database_query(database, ARCHIVE_SELECT "WHERE id = lower(?)",
                                       SQL_VALUES(SQL_TEXT(query->match)));
    struct archive_match match;
    if (!archive_next_match(database, row, &match)) {
        dg_problem_set(problem, "no match has this id");
        return HISTORY_NOT_FOUND;
    }
    int64_t last = query->cursor ? event_before(database, &match, query->cursor)
                                 : archive_last_event(database, &match);
    if (query->cursor && !last) {
        dg_problem_set(problem, "before: the match has no such page");
        return HISTORY_NOT_FOUND;
    }
    bool is_page = query->kind == HISTORY_MATCH_PAGE;
    answers_begin_match(database, &match, false, out);
    fputs(",\"events\":[", out);
    int64_t oldest =
        put_events(database, &match, last, is_page ? PAGE_BYTES : WHOLE_MATCH_BYTES, out);
    fputc(']', out);
    bool more = oldest != match.first_event;
    if (is_page)
        fprintf(out, ",\"cursor\":%" PRId64 ",\"more\":%s", oldest, more ? "true" : "false");
    if (is_page || !more) return HISTORY_OK;
    dg_problem_set(problem, "the match is over 4 MiB; ask for it in pages, from ?before=0");
    return HISTORY_TOO_LONG;
}

static bool begin_boards(struct database *database, const struct history_query *query, FILE *out,
                         struct history_answer *answer) {
    if (!dg_game(query->game)) return dg_problem_set(&answer->problem, "there is no such game");
    answer->boards = must_allocate(sizeof *answer->boards);
    archive_boards(database, query->game, query->park, answer->boards);
    put_unclosed(&boards_schema, answer->boards, query->game, out);
    return true;
}

void answers_give(struct database *database, const struct history_query *query,
                  struct history_answer *answer) {
    *answer = (struct history_answer){0};
    FILE *out = must_have(open_memstream(&answer->json, &answer->length));
    database_begin(database);
    switch (query->kind) {
    case HISTORY_BOARDS:
        if (!begin_boards(database, query, out, answer)) answer->status = HISTORY_NOT_FOUND;
        break;
    case HISTORY_RECENT:
        begin_recent(database, query, out);
        break;
    case HISTORY_MATCH:
    case HISTORY_MATCH_PAGE:
        answer->status = begin_replay(database, query, out, &answer->problem);
        break;
    case HISTORY_FINISHED:
        begin_finished(database, query, out);
        break;
    }
    fputc('}', out);
    fclose(out);
    if (!database_end(database, &answer->problem)) answer->status = HISTORY_FAILED;
    if (answer->status != HISTORY_OK) answers_free(answer);
}

void answers_free(struct history_answer *answer) {
    free(answer->json);
    free(answer->boards);
    answer->json = NULL;
    answer->length = 0;
    answer->boards = NULL;
}
