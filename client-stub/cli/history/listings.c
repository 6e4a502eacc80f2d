/* `dinger matches` and `dinger leaders`: history, straight from the data folder. */
#include "client-stub/cli/history/listings.h"

#include "client-stub/cli/commands.h"
#include "client-stub/cli/history/recording.h"
#include "client-stub/cli/options.h"
#include "client-stub/cli/terminal.h"
#include "proto/games.h"
#include "server/base/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void listings_print_time(int64_t unix_ms) {
    char text[32] = "";
    struct tm local;
    if (localtime_r(&(time_t){unix_ms / 1000}, &local))
        strftime(text, sizeof text, "%F %R", &local);
    printf("%-16s", text);
}

static void print_name(int32_t place, const char *name, int32_t namesake) {
    printf("%s%s", place > 0 ? ", " : "", name);
    if (namesake) printf(" (%d)", namesake);
}

/* Marks a match that was not played to its end. */
static void print_reason(const char *reason) {
    if (!strcmp(reason, "closed") || !strcmp(reason, "abandoned")) printf(" [%s]", reason);
}

static void print_match(struct database *database, const struct stored_match *match) {
    printf("%-32s  ", match->id);
    listings_print_time(match->started_ms);
    printf("  %-8s %-10s ", dg_game_name(match->game), match->park);
    if (match->finish == 0) {
        puts("    -  (running)");
        return;
    }
    printf("%5d  ", match->team_score);
    store_rows *rows = reader_players(database, match);
    struct stored_player player;
    for (int count = 0; reader_next_player(database, rows, &player); count++) {
        print_name(count, player.name, player.namesake);
    }
    print_reason(match->reason);
    if (match->unranked[0]) printf(" [unranked: %s]", match->unranked);
    putchar('\n');
}

int matches_command(int argc, char **argv) {
    const char *folder = NULL;
    int32_t limit = HISTORY_ROWS_DEFAULT;
    bool json = false, with_load = false;
    const struct option_spec options[] = {
        RECORDING_DATA_OPTION(&folder),
        {"--limit", "N", "how many", .integer = &limit, .min = 1, .max = INT32_MAX},
        {"--load", NULL, "include load tests' matches", .flag = &with_load},
        {"--json", NULL, "print each as a line of JSON", .flag = &json},
        {0},
    };
    const char *about = "Lists this server's matches, newest first, private and running ones too.";
    options_parse("matches [options]", about, options, argc, argv);

    struct database *database = recording_open_store(folder);
    if (!json)
        printf("%-32s  %-16s  %-8s %-10s SCORE  PLAYERS\n", "MATCH", "STARTED", "GAME", "PARK");
    struct stored_match match = {.first_event = INT64_MAX};
    for (int32_t count = 0; count < limit; count++) {
        /* No read stays open while a pager holds the output up. */
        store_rows *row = reader_matches(database, MATCH_BEFORE, match.first_event, with_load);
        bool found = reader_next_match(database, row, &match);
        if (found && json) {
            reader_begin_summary(database, &match, true, stdout);
            puts("}");
        } else if (found) {
            print_match(database, &match);
        }
        recording_end_reading(database);
        fflush(stdout);
        if (!found) break;
    }
    reader_close(database);
    return EXIT_SUCCESS;
}

static void print_place(const struct board_match *match) {
    listings_print_time(match->ended_ms);
    printf("  %-10s %-32s  ", match->park, match->id[0] ? match->id : "(private)");
}

static void print_account(const char *account) {
    if (account[0]) printf(" <%s>", account);
}

static void print_heading(const struct boards *boards) {
    printf("Best team scores: %s, %s", dg_game_name(boards->game),
           boards->park[0] ? boards->park : "all parks");
    if (boards->board[0]) printf(", board %s", boards->board);
    char day[32];
    struct tm date;
    if (boards->from_ms && gmtime_r(&(time_t){boards->from_ms / 1000}, &date) &&
        strftime(day, sizeof day, "%F", &date))
        printf(", the %s from %s (UTC)", dg_period_names[boards->period], day);
    putchar('\n');
}

void listings_print_boards(const struct boards *boards) {
    print_heading(boards);
    for (int32_t i = 0; i < boards->team_count; i++) {
        const struct board_team *team = &boards->teams[i];
        printf("%3" PRId64 ". %10d  ", team->rank, team->team_score);
        print_place(&team->match);
        for (int32_t n = 0; n < team->name_count; n++) {
            print_name(n, team->names[n], team->namesakes[n]);
            print_account(team->accounts[n]);
        }
        print_reason(team->match.reason);
        putchar('\n');
    }
    if (boards->park_count == 0 && !boards->board[0]) {
        puts("  No ranked match has finished: one that is public or opted in, on the server's own\n"
             "  rules, and judged by the server.");
    } else if (boards->team_count == 0) {
        puts("  No rows.");
    }
    if (boards->longest_count > 0) puts("Longest");
    for (int32_t i = 0; i < boards->longest_count; i++) {
        const struct board_longest *longest = &boards->longest[i];
        printf("%3" PRId64 ". %7.1f ft  ", longest->rank, longest->distance_ft);
        print_place(&longest->match);
        print_name(0, longest->name, longest->namesake);
        print_account(longest->account);
        print_reason(longest->match.reason);
        putchar('\n');
    }
}

int leaders_command(int argc, char **argv) {
    const char *folder = NULL, *date = NULL;
    struct board_query query = {.limit = BOARD_ROWS_DEFAULT,
                                .unix_ms = clock_read_ms(CLOCK_REALTIME)};
    int32_t after = 0;
    bool json = false;
    const struct option_spec options[] = {
        RECORDING_DATA_OPTION(&folder),
        {"--game", "GAME", "which game", .choice = &query.game, .choices = room_options_games()},
        {"--park", "NAME", "only this park", OPTION_COPY(query.park)},
        {"--board", "NAME", "a named board, in place of the main one", OPTION_COPY(query.board)},
        {"--period", "PERIOD", "in UTC", .choice = &query.period, .choices = dg_period_names},
        {"--date", "DAY", "any day of a past period, as 2027-01-31", .text = &date},
        {"--limit", "N", "rows in each list", .integer = &query.limit, .min = 1,
         .max = BOARD_ROWS_MAX},
        {"--after", "RANK", "begin after this rank", .integer = &after, .max = INT32_MAX},
        {"--around", "ACCOUNT", "the rows about this account", OPTION_COPY(query.account),
         .given = &query.is_around},
        {"--accounts", NULL, "show accounts and private matches' ids",
         .flag = &query.with_accounts},
        {"--json", NULL, "print what /api/leaderboard gives", .flag = &json},
        {0},
    };
    const char *about = "Shows each team's best score and each player's longest success.";
    options_parse("leaders [options]", about, options, argc, argv);
    query.after = after;
    query.with_accounts |= query.is_around;
    struct dg_problem problem;
    if (!board_query_finish(&query, date ? date : "", &problem))
        terminal_exit(EXIT_USAGE, "--%s", problem.text);

    struct database *database = recording_open_store(folder);
    reader_begin(database);
    struct boards *boards = reader_boards(database, &query);
    bool is_complete = reader_boards_are_complete(database);
    recording_end_reading(database);
    reader_close(database);
    if (!is_complete)
        terminal_fail(0, "these boards are not complete: a server on this folder has yet to finish "
                         "catching up, a ban or its lifting");
    if (json) {
        reader_begin_boards(boards, stdout);
        puts("}");
    } else {
        listings_print_boards(boards);
    }
    free(boards);
    return EXIT_SUCCESS;
}
