/* Fills a store with the summaries of a million matches by 200,000 accounts, over 60 days, and puts
 * each on the boards as a server does. Prints one line of JSON. Usage: boards EMPTY_FOLDER [short]
 * With `short`, it makes only the newest tenth. */
#include "proto/binary.h"
#include "proto/messages.h"
#include "server/base/clock.h"
#include "server/store/board_rows.h"
#include "server/store/database.h"
#include "server/store/tables.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MATCHES = 1000000,
    ACCOUNTS = 200000,
    MS_BETWEEN_MATCHES = 5184,
    MATCHES_A_TEAM = 4,
    /* Account 0 is in one team of this many, which gives it 5,000 matches. */
    TEAMS_A_REGULAR = 200,
    TURNS_A_PLAYER = 10,
    MATCHES_A_COMMIT = 50000,
    CACHE_KIB = 1 << 20,
};

struct team {
    int32_t size, accounts[5];
    const char *park;
};

static uint8_t rule_bytes[1024];
static struct dg_buffer rules = {rule_bytes, sizeof rule_bytes};

static int32_t below(int32_t bound) {
    return (int32_t)(random() % bound);
}

static struct team draw_team(int32_t number) {
    static const char *const parks[] = {"classic", "classic", "moon", "windy"};
    struct team team = {1 + below(4), {1 + number % ACCOUNTS}, parks[below(4)]};
    for (int32_t i = 1; i < team.size; i++)
        team.accounts[i] = 1 + (team.accounts[i - 1] + below(ACCOUNTS / 4)) % ACCOUNTS;
    if (number % TEAMS_A_REGULAR == 0) team.accounts[team.size++] = 0;
    return team;
}

/* Many scores are equal, as they are in the passing game. Returns the player's. */
static int32_t insert_player(struct database *database, int32_t match, int32_t player,
                             int32_t account, const char *park) {
    int32_t successes = below(5), distance_ft = successes ? 380 + below(80) : 0;
    const struct sql_value *values =
        SQL_VALUES(SQL_INT(-match), SQL_INT(player), SQL_INT(account), SQL_INT(successes),
                   SQL_INT(distance_ft), SQL_INT(TURNS_A_PLAYER), SQL_TEXT(park));
    database_run(database,
                 "INSERT INTO players (match, player, name, data, account, score, turns, successes,"
                 " longest_ft, left_early, perfects) VALUES (?1, ?2, 'Player ' || ?3, '',"
                 " 'account-' || ?3, ?4 * ?5, ?6, ?4, ?5, 0, ?4)",
                 values);
    if (successes)
        database_run(database, "INSERT INTO longest VALUES (?1, ?2, 'derby', ?7, 0, ?5, 1)",
                     values);
    return successes * distance_ft;
}

/* As another node's match, which has no events here. */
static void insert_match(struct database *database, int32_t match, const struct team *team,
                         int64_t ended_ms) {
    int32_t score = 0;
    for (int32_t i = 0; i < team->size; i++)
        score += insert_player(database, match, i + 1, team->accounts[i], team->park);
    database_run(
        database,
        "INSERT INTO matches (first_event, id, node, room, started_ms, game, park, rules, public,"
        " ranked, load, client_judged, finish, ended_ms, reason, team_score, turns, placed) VALUES"
        " (-?1, lower(hex(randomblob(16))), 'ZZ', 1, ?2, 'derby', ?3, ?4, 1, 1, 0, 0, ?5, ?2,"
        " 'outs', ?6, ?7, 1)",
        SQL_VALUES(SQL_INT(match), SQL_INT(ended_ms), SQL_TEXT(team->park),
                   SQL_BLOB(rules.bytes, rules.length), SQL_INT(MATCHES + 1 - match),
                   SQL_INT(score), SQL_INT((int64_t)team->size * TURNS_A_PLAYER)));
    board_rows_add_match(&(struct transaction){database}, -match);
}

static bool fill(struct database *database, int32_t count, struct dg_problem *problem) {
    int64_t now_ms = clock_read_ms(CLOCK_REALTIME);
    database_set_pragma(database, "cache_size", -CACHE_KIB);
    database_script(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    struct team team = {0};
    for (int32_t left = count; left > 0; left--) {
        if (left % MATCHES_A_COMMIT == 0) database_begin_writing(database);
        if (left % MATCHES_A_TEAM == 0) team = draw_team(left / MATCHES_A_TEAM);
        insert_match(database, left, &team, now_ms - (int64_t)left * MS_BETWEEN_MATCHES);
        if (left % MATCHES_A_COMMIT == 1 && !database_end(database, problem)) return false;
    }
    database_script(database, "PRAGMA journal_mode = WAL");
    return database_end(database, problem);
}

int main(int argc, char **argv) {
    struct dg_problem problem = {"give an empty folder"};
    struct dg_setup setup;
    dg_setup_default(&setup, DG_GAME_DERBY);
    dg_binary_write(&dg_rules_schema, &setup.rules, setup.game, &rules);
    struct database *database =
        argc >= 2 && sodium_init() >= 0 ? tables_open_writer(argv[1], &problem) : NULL;
    if (!database || !fill(database, argc == 2 ? MATCHES : MATCHES / 10, &problem)) {
        fprintf(stderr, "boards: %s\n", problem.text);
        return EXIT_FAILURE;
    }
    printf("{\"matches\":%d,\"accounts\":%d}\n",
           (int)database_number(database, "SELECT count(*) FROM matches", NULL),
           (int)database_number(database, "SELECT count(*) FROM account_totals", NULL));
    database_close(database);
    return EXIT_SUCCESS;
}
