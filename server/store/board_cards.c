/* A card is whether the match is public, its id, park and reason, and a team's turns or the turn of
 * a success. Then each player has a name, an account and a namesake. A text follows its length. */
#include "server/store/board_cards.h"

#include "proto/text.h"
#include "server/base/timers.h"
#include "server/store/rankings.h"

#include <string.h>

#define MATCH_COLUMNS "SELECT public, id, m.park, reason, "

static void put_text(sqlite3_stmt *row, int column, size_t capacity, struct dg_buffer *card) {
    const void *text = sqlite3_column_blob(row, column);
    size_t length = (size_t)earliest(sqlite3_column_bytes(row, column), (int64_t)capacity - 1);
    dg_put_varint(card, length);
    if (length) dg_put_bytes(card, text, length);
}

static void put_match(sqlite3_stmt *row, struct dg_buffer *card) {
    const struct board_match *match = NULL;
    dg_put_byte(card, sqlite3_column_int(row, 0) != 0);
    put_text(row, 1, sizeof match->id, card);
    put_text(row, 2, sizeof match->park, card);
    put_text(row, 3, sizeof match->reason, card);
    dg_put_varint(card, (uint32_t)sqlite3_column_int(row, 4));
}

static void put_player(sqlite3_stmt *row, int first, struct dg_buffer *card) {
    put_text(row, first, DG_NAME_BYTES, card);
    put_text(row, first + 1, DG_TICKET_CLAIM_BYTES, card);
    dg_put_varint(card, (uint32_t)sqlite3_column_int(row, first + 2));
}

static void write_team(struct database *database, int64_t match, struct dg_buffer *card) {
    const struct sql_value *values = SQL_VALUES(SQL_INT(match), SQL_INT(DG_SEATS_MAX));
    sqlite3_stmt *row = database_query(
        database, MATCH_COLUMNS "turns FROM matches m WHERE first_event = ?", values);
    if (database_row(database, row)) put_match(row, card);
    row = database_query(database,
                         "SELECT name, account, namesake FROM players WHERE match = ?"
                         " ORDER BY score DESC, player LIMIT ?",
                         values);
    while (database_row(database, row)) put_player(row, 0, card);
}

void board_card_write(struct database *database, const struct board_result *result,
                      struct dg_buffer *card) {
    if (result->kind == BOARD_TEAMS) {
        write_team(database, result->match, card);
        return;
    }
    sqlite3_stmt *row = database_query(
        database,
        MATCH_COLUMNS "turn, name, account, namesake FROM longest CROSS JOIN players"
                      " USING (match, player) CROSS JOIN matches m ON m.first_event = match"
                      " WHERE match = ? AND player = ?",
        SQL_VALUES(SQL_INT(result->match), SQL_INT(board_place_player(&result->place))));
    if (!database_row(database, row)) return;
    put_match(row, card);
    put_player(row, 5, card);
}

/* ---- Reading ---- */

static int32_t take_number(struct dg_cursor *card) {
    return (int32_t)(dg_take_varint(card) & INT32_MAX);
}

/* `to` is all zero, and stays so unless the text `is_shown`. */
static void take_text(struct dg_cursor *card, bool is_shown, char *to, size_t capacity) {
    size_t length = (size_t)take_number(card);
    const uint8_t *text = dg_take_bytes(card, length);
    if (!is_shown || card->overran || !length || length >= capacity) return;
    memcpy(to, text, length);
    dg_text_make_printable(to);
}
#define TAKE_TEXT(card, is_shown, array) take_text(card, is_shown, array, sizeof(array))

/* Returns the rest of the card. */
static struct dg_cursor take_match(sqlite3_stmt *row, bool with_accounts, struct board_match *match,
                                   int64_t *value) {
    struct board_place place = ranking_read_place(row, 0);
    struct dg_cursor card = {sqlite3_column_blob(row, 1)};
    card.left = (size_t)sqlite3_column_bytes(row, 1);
    bool is_public = take_number(&card);
    TAKE_TEXT(&card, is_public || with_accounts, match->id);
    TAKE_TEXT(&card, true, match->park);
    TAKE_TEXT(&card, true, match->reason);
    match->ended_ms = board_place_ended_ms(&place);
    *value = board_place_value(&place);
    return card;
}

void board_card_read_team(sqlite3_stmt *row, bool with_accounts, struct board_team *team) {
    int64_t score;
    struct dg_cursor card = take_match(row, with_accounts, &team->match, &score);
    team->team_score = (int32_t)(score & INT32_MAX);
    team->turns = take_number(&card);
    bool has_namesake = false;
    for (int32_t i = 0; i < DG_SEATS_MAX && card.left && !card.overran; team->name_count = ++i) {
        TAKE_TEXT(&card, true, team->names[i]);
        TAKE_TEXT(&card, with_accounts, team->accounts[i]);
        team->namesakes[i] = take_number(&card);
        has_namesake |= team->namesakes[i] != 0;
    }
    if (has_namesake) team->namesake_count = team->name_count;
    if (with_accounts) team->account_count = team->name_count;
}

void board_card_read_longest(sqlite3_stmt *row, bool with_accounts, struct board_longest *longest) {
    int64_t hundredths;
    struct dg_cursor card = take_match(row, with_accounts, &longest->match, &hundredths);
    longest->distance_ft = (double)hundredths / 100;
    longest->turn = take_number(&card);
    TAKE_TEXT(&card, true, longest->name);
    TAKE_TEXT(&card, with_accounts, longest->account);
    longest->namesake = take_number(&card);
}
