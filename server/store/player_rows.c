#include "server/store/player_rows.h"

#include "server/store/database.h"

static const struct dg_field player_fields[] = {
    {DG_INT(struct stored_player, id, "id", 0, INT32_MAX)},
    {DG_TEXT(struct stored_player, name, "name")},
    {DG_TEXT(struct stored_player, data, "data"), .flags = DG_OPAQUE},
    {DG_TEXT(struct stored_player, account, "account"), .flags = DG_QUIET},
    {DG_INT(struct stored_player, score, "score", 0, INT32_MAX)},
    {DG_INT(struct stored_player, turns, "turns", 0, INT32_MAX)},
    {DG_INT(struct stored_player, successes, "successes", 0, INT32_MAX)},
    {DG_DECIMAL(struct stored_player, longest_ft, "longest_ft", 2, 0, 1e9)},
    {DG_BOOL(struct stored_player, left, "left")},
    {DG_INT(struct stored_player, namesake, "namesake", 0, INT32_MAX), .flags = DG_QUIET},
    {DG_INT(struct stored_player, perfects, "perfects", 0, INT32_MAX),
     DG_IF(struct stored_player, has_perfects)},
    {DG_BOOL(struct stored_player, erased, "erased"), .flags = DG_QUIET},
};
const struct dg_schema stored_player_schema = {DG_SCHEMA("match player", player_fields)};

enum player_column {
    PLAYER_ID = 1,
    PLAYER_NAME,
    PLAYER_DATA,
    PLAYER_ACCOUNT,
    PLAYER_SCORE,
    PLAYER_TURNS,
    PLAYER_SUCCESSES,
    PLAYER_LONGEST_FT,
    PLAYER_LEFT,
    PLAYER_NAMESAKE,
    PLAYER_PERFECTS,
    PLAYER_ERASED,
};

void player_row_read(store_rows *row, int first, struct stored_player *player) {
    *player = (struct stored_player){
        .id = sqlite3_column_int(row, first + PLAYER_ID),
        .score = sqlite3_column_int(row, first + PLAYER_SCORE),
        .turns = sqlite3_column_int(row, first + PLAYER_TURNS),
        .successes = sqlite3_column_int(row, first + PLAYER_SUCCESSES),
        .longest_ft = sqlite3_column_double(row, first + PLAYER_LONGEST_FT),
        .left = sqlite3_column_int(row, first + PLAYER_LEFT),
    };
    DATABASE_COPY_TEXT(row, first + PLAYER_NAME, player->name);
    DATABASE_COPY_DATA(row, first + PLAYER_DATA, player->data);
    DATABASE_COPY_TEXT(row, first + PLAYER_ACCOUNT, player->account);
    if (!database_has_column(row, first + PLAYER_NAMESAKE)) return;
    player->namesake = sqlite3_column_int(row, first + PLAYER_NAMESAKE);
    player->has_perfects = database_has_column(row, first + PLAYER_PERFECTS);
    player->perfects = sqlite3_column_int(row, first + PLAYER_PERFECTS);
    player->erased = sqlite3_column_int(row, first + PLAYER_ERASED);
}
