/* What the store answers about matches and leaderboards. */
#include "proto/json.h"
#include "server/store/history.h"
#include "tests/unit/store_fixture.h"

#include <cjson/cJSON.h>
#include <string.h>

static enum history_status status;
static struct boards boards;
static cJSON *json;

static void keep_answer(void *context, struct history_answer *answer) {
    ++*(int *)context;
    status = answer->status;
    cJSON_Delete(json);
    json = answer->json ? cJSON_ParseWithLength(answer->json, answer->length) : NULL;
    assert_int_equal(json != NULL, status == HISTORY_OK);
    if (cJSON_HasObjectItem(json, "teams")) {
        boards = (struct boards){0};
        assert_true(dg_json_read(&boards_schema, &boards, 0, json, DG_KEYS_STRICT, &problem));
    }
}

static void ask(struct history_query query) {
    struct history *history = history_open(folder, wake, NULL, &problem);
    int answers = 0;
    assert_true(history_ask(history, &query, keep_answer, &answers));
    for (; answers == 0; history_collect(history)) await_wake();
    history_close(history);
}

static cJSON *item(const cJSON *object, const char *list, int index) {
    return cJSON_GetArrayItem(cJSON_GetObjectItem(object, list), index);
}

static int length_of(const cJSON *object, const char *list) {
    return cJSON_GetArraySize(cJSON_GetObjectItem(object, list));
}

static const char *text_of(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
}

static int64_t number_of(const cJSON *object, const char *key) {
    return (int64_t)cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
}

static void ask_for_match(const struct scripted_room *room) {
    struct history_query query = {.kind = HISTORY_MATCH};
    memcpy(query.match, room->match.id, sizeof query.match);
    ask(query);
}

static void a_match_remembers_who_left_and_shows_accounts_to_admins_only(void **state) {
    (void)state;
    struct scripted_room *room = &rooms[0];
    room->is_public = true;
    STEP(join, room, "Ann \"A\"", "account-of-ann");
    STEP(join, room, "Bo", "account-of-bo");
    STEP(start, room);
    play_turns(room, 20);
    ask_for_match(room);
    assert_int_equal(length_of(json, "events"), 21);
    struct dg_player bo = room->match.team.players[1];
    assert_true(bo.score > 0);
    STEP(leave, room, bo.id);
    STEP(end, room);
    STEP(close, room);

    ask((struct history_query){.kind = HISTORY_FINISHED});
    cJSON *match = item(json, "matches", 0), *player = item(match, "players", 1);
    assert_int_equal(number_of(match, "team_score"), room->match.team_score);
    assert_string_equal(text_of(match, "reason"), "turns");
    assert_int_equal(number_of(cJSON_GetObjectItem(match, "rules"), "outs"), derby.rules.room.outs);
    assert_string_equal(text_of(item(match, "players", 0), "name"), "Ann \"A\"");
    assert_string_equal(text_of(player, "account"), "account-of-bo");
    assert_int_equal(number_of(player, "score"), bo.score);
    assert_int_equal(number_of(player, "turns"), 10);
    assert_true(cJSON_IsTrue(cJSON_GetObjectItem(player, "left")));

    ask((struct history_query){.kind = HISTORY_RECENT});
    assert_int_equal(length_of(item(json, "matches", 0), "players"), 2);
    assert_null(text_of(item(item(json, "matches", 0), "players", 1), "account"));
    ask_for_match(room);
    assert_int_equal(length_of(json, "players"), 2);
    assert_null(text_of(item(json, "players", 1), "account"));
    assert_int_equal(length_of(json, "events"), 23);
    assert_string_equal(text_of(item(json, "events", 0), "type"), "started");
    assert_string_equal(text_of(item(json, "events", 22), "type"), "ended");

    room->match.id[DG_MATCH_ID_BYTES - 2] = '\0';
    ask_for_match(room);
    assert_int_equal(status, HISTORY_NOT_FOUND);
}

/* The early events are deleted before the end, which shows that it does not read them. */
static void a_long_match_ends_from_its_running_stats(void **state) {
    (void)state;
    struct scripted_room *room = &rooms[0];
    room->ranked = true;
    STEP(join, room, "Ann", "account-of-ann");
    STEP(join, room, "Bo", "account-of-bo");
    STEP(start, room);
    play_turns(room, 200);
    struct dg_player bo = room->match.team.players[1];
    STEP(leave, room, bo.id);
    STEP(join, room, "Passer-by", NULL);
    STEP(leave, room, 3);
    reopen();
    play_turns(room, 300);
    ask_sql("DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - 128");
    STEP(end, room);

    ask((struct history_query){.kind = HISTORY_FINISHED});
    cJSON *match = item(json, "matches", 0);
    assert_int_equal(number_of(match, "turns"), 500);
    assert_int_equal(number_of(match, "team_score"), room->match.team_score);
    assert_int_equal(length_of(match, "players"), 2);
    const struct dg_player players[] = {room->match.team.players[0], bo};
    for (int i = 0; i < 2; i++) {
        cJSON *player = item(match, "players", i);
        assert_string_equal(text_of(player, "name"), players[i].name);
        assert_non_null(text_of(player, "account"));
        assert_int_equal(number_of(player, "score"), players[i].score);
        assert_int_equal(number_of(player, "turns"), players[i].turns);
        assert_int_equal(number_of(player, "successes"), players[i].successes);
        assert_int_equal(number_of(player, "longest_ft"), (int64_t)players[i].longest_ft);
        assert_int_equal(cJSON_IsTrue(cJSON_GetObjectItem(player, "left")), i);
    }
    assert_int_equal(ask_sql("SELECT count(*) FROM longest"), 2);
    assert_int_equal(ask_sql("SELECT (SELECT count(*) FROM tallies) + count(*) FROM tally_lines"),
                     0);
}

static void summed_results_give_the_same_stats_as_results_read_back(void **state) {
    (void)state;
    for (int pass = 0; pass < 2; pass++) {
        /* The same id draws the same plays. */
        struct scripted_room *room = &rooms[0];
        *room = (struct scripted_room){
            1, room->now_ms, &derby, .ranked = true, .gives_no_credit = pass, .matches_made = pass};
        STEP(join, room, "Ann", NULL);
        STEP(join, room, "Bo", NULL);
        STEP(start, room);
        play_turns(room, 150);
        STEP(join, room, "Cy", NULL);
        play_turns(room, 20);
        STEP(leave, room, 1);
        play_turns(room, 20);
        STEP(end, room);
        STEP(close, room);
    }
    assert_int_equal(ask_sql("SELECT count(*) FROM players WHERE perfects > 0"), 6);
    assert_int_equal(
        ask_sql("SELECT count(*) FROM (SELECT DISTINCT player, score, turns, successes,"
                " longest_ft, perfects, left_early, turn"
                " FROM players LEFT JOIN longest USING (match, player))"),
        3);
    assert_int_equal(ask_sql("SELECT count(DISTINCT team_score) FROM matches WHERE turns = 190"),
                     1);
}

static void the_cursor_follows_the_order_of_finishing(void **state) {
    (void)state;
    rooms[2].load = rooms[2].is_public = true;
    STEP(join, &rooms[0], "Ann", NULL);
    STEP(start, &rooms[0]);
    play_match(&rooms[1], 1);
    play_match(&rooms[2], 1);
    reopen();
    STEP(close, &rooms[0]);

    struct history_query query = {.kind = HISTORY_FINISHED, .limit = 1};
    for (int i = 1; i >= 0; i--) {
        ask(query);
        assert_int_equal(length_of(json, "matches"), 1);
        assert_string_equal(text_of(item(json, "matches", 0), "match"), rooms[i].match.id);
        query.cursor = number_of(json, "cursor");
    }
    assert_string_equal(text_of(item(json, "matches", 0), "reason"), "closed");
    ask(query);
    assert_int_equal(length_of(json, "matches"), 0);
    assert_int_equal(number_of(json, "cursor"), query.cursor);
    ask((struct history_query){.kind = HISTORY_RECENT});
    assert_int_equal(length_of(json, "matches"), 0);
}

static void boards_count_only_ranked_matches_that_the_server_judged(void **state) {
    (void)state;
    struct dg_setup judged = derby;
    judged.rules.game.derby.judge = DG_BY_CLIENT;
    rooms[1].setup = &judged;
    rooms[1].ranked = rooms[2].ranked = rooms[2].load = rooms[3].ranked = true;
    for (int i = 0; i < 4; i++) play_match(&rooms[i], 20);
    struct dg_match ranked = rooms[3].match;
    rooms[3].setup = &passing;
    play_match(&rooms[3], 20);

    ask((struct history_query){.kind = HISTORY_BOARDS, .board.park = "CLASSIC"});
    assert_int_equal(boards.team_count, 1);
    assert_int_equal(boards.teams[0].team_score, ranked.team_score);
    assert_string_equal(boards.teams[0].match.id, "");
    assert_int_equal(boards.longest_count, 1);
    assert_true(boards.longest[0].distance_ft == ranked.team.players[0].longest_ft);
    assert_string_equal(cJSON_GetStringValue(item(item(json, "teams", 0), "players", 0)), "Ann");
    ask((struct history_query){.kind = HISTORY_BOARDS, .board.park = "moon"});
    assert_int_equal(boards.team_count + boards.longest_count, 0);
    assert_string_equal(boards.parks[0], "classic");
    ask((struct history_query){.kind = HISTORY_BOARDS, .board.game = DG_GAME_PASSING});
    assert_int_equal(boards.team_count, 1);
    assert_int_equal(boards.teams[0].team_score, rooms[3].match.team_score);
}

static void boards_keep_the_best(void **state) {
    (void)state;
    rooms[0].ranked = rooms[0].is_public = true;
    int32_t best = 0;
    for (int i = 0; i < 15; i++) {
        play_match(&rooms[0], 6);
        if (rooms[0].match.team_score > best) best = rooms[0].match.team_score;
    }
    ask((struct history_query){.kind = HISTORY_BOARDS});
    assert_int_equal(boards.teams[0].team_score, best);
    assert_int_equal(strlen(boards.teams[0].match.id), 32);
    assert_int_equal(boards.team_count, 1);
}

static void the_history_queue_is_bounded_and_answers_all(void **state) {
    (void)state;
    struct history *history = history_open(folder, wake, NULL, &problem);
    int answers = 0, asked = 0;
    struct history_query query = {.kind = HISTORY_RECENT};
    while (asked <= HISTORY_QUEUE_MAX && history_ask(history, &query, keep_answer, &answers))
        asked++;
    assert_int_equal(asked, HISTORY_QUEUE_MAX);
    history_close(history);
    assert_int_equal(answers, HISTORY_QUEUE_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_match_remembers_who_left_and_shows_accounts_to_admins_only),
        STORE_TEST(a_long_match_ends_from_its_running_stats),
        STORE_TEST(summed_results_give_the_same_stats_as_results_read_back),
        STORE_TEST(the_cursor_follows_the_order_of_finishing),
        STORE_TEST(boards_count_only_ranked_matches_that_the_server_judged),
        STORE_TEST(boards_keep_the_best),
        STORE_TEST(the_history_queue_is_bounded_and_answers_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
