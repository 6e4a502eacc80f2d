#include "client-stub/cli/admin/board_report.h"

#include "client-stub/cli/admin/remote.h"
#include "client-stub/cli/history/listings.h"
#include "client-stub/cli/terminal.h"
#include "proto/json.h"
#include "server/base/memory.h"

static void print_more(const cJSON *answer) {
    if (cJSON_IsTrue(cJSON_GetObjectItem(answer, "more")))
        printf("There is more: --after %.0f\n", remote_number(answer, "cursor"));
}

void report_boards(const cJSON *answer) {
    struct boards *boards = must_allocate(sizeof *boards);
    struct dg_problem problem;
    if (!dg_json_read(&boards_schema, boards, 0, answer, DG_KEYS_LENIENT, &problem))
        terminal_exit(EXIT_FAILURE, "the server's answer: %s", problem.text);
    listings_print_boards(boards);
    free(boards);
    print_more(answer);
}

static void print_game(const cJSON *game) {
    const cJSON *team = cJSON_GetObjectItem(game, "team");
    const cJSON *longest = cJSON_GetObjectItem(game, "longest");
    printf("%s: matches %.0f, turns %.0f, successes %.0f, points %.0f\n", remote_text(game, "game"),
           remote_number(game, "matches"), remote_number(game, "turns"),
           remote_number(game, "successes"), remote_number(game, "score"));
    printf("  %.0f of %.0f ranked turns were perfect\n", remote_number(game, "perfects"),
           remote_number(game, "ranked_turns"));
    if (team)
        printf("  best team score %.0f, rank %.0f\n", remote_number(team, "team_score"),
               remote_number(team, "rank"));
    if (longest)
        printf("  longest %.1f ft, rank %.0f\n", remote_number(longest, "distance_ft"),
               remote_number(longest, "rank"));
}

void report_account(const cJSON *answer) {
    const cJSON *item;
    cJSON_ArrayForEach(item, cJSON_GetObjectItem(answer, "games")) print_game(item);
    printf("\n%-32s  %-16s  %-8s %-10s SCORE\n", "MATCH", "ENDED", "GAME", "PARK");
    cJSON_ArrayForEach(item, cJSON_GetObjectItem(answer, "matches")) {
        printf("%-32s  ", remote_text(item, "match"));
        listings_print_time((int64_t)remote_number(item, "ended_ms"));
        printf("  %-8s %-10s %5.0f", remote_text(item, "game"), remote_text(item, "park"),
               remote_number(item, "team_score"));
        if (remote_text(item, "board")[0]) printf(" [board: %s]", remote_text(item, "board"));
        if (remote_text(item, "unranked")[0])
            printf(" [unranked: %s]", remote_text(item, "unranked"));
        putchar('\n');
    }
    print_more(answer);
}

void report_perfects(const cJSON *answer) {
    const cJSON *accounts = cJSON_GetObjectItem(answer, "accounts"), *item;
    puts(cJSON_GetArraySize(accounts) ? "PERFECT     TURNS  GAME     ACCOUNT"
                                      : "No account has a perfect swing and 100 ranked turns.");
    cJSON_ArrayForEach(item, accounts) {
        printf("%6.1f%% %9.0f  %-8s %s\n", 100 * remote_number(item, "share"),
               remote_number(item, "ranked_turns"), remote_text(item, "game"),
               remote_text(item, "account"));
    }
    print_more(answer);
}
