/* The leaderboards, the accounts on them, and taking a match off them. */
#include "server/http/handler.h"

#include "proto/games.h"
#include "proto/text.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/store/history.h"
#include "server/store/records.h"
#include "server/store/tasks.h"
#include "server/store/webhook_outbox.h"

struct board_parameters {
    struct board_query query;
    char date[DG_TYPED_CODE_BYTES];
};

static const struct dg_field board_fields[] = {
    {DG_MEMBER(struct board_parameters, query.game, "game", DG_KIND_ENUM), .name_of = dg_game_name},
    {DG_TEXT(struct board_parameters, query.park, "park"), .doc = "Only this park."},
    {DG_TEXT(struct board_parameters, query.board, "board"), .doc = "A named board."},
    {DG_ENUM(struct board_parameters, query.period, "period", dg_period_names), .doc = "In UTC."},
    {DG_TEXT(struct board_parameters, date, "date"),
     .doc = "Any day of the period, as 2027-01-31. Today by default."},
    {DG_INT(struct board_parameters, query.limit, "limit", 1, BOARD_ROWS_MAX),
     .doc = "Rows in each list."},
    {DG_INT(struct board_parameters, query.after, "after", 0, DG_INT_MAX),
     .doc = "The rank after which the rows begin."},
    {DG_TEXT(struct board_parameters, query.account, "around"),
     .doc = "The rows about this account. On the admin port only."},
};
const struct dg_schema leaderboard_query = {DG_SCHEMA("query", board_fields)};

static bool check_parameters(const struct call *call, struct board_parameters *asked,
                             struct dg_problem *problem) {
    if (asked->query.account[0] && !call->request->is_admin)
        return dg_problem_set(problem, "around: only the admin port knows accounts");
    asked->query.is_around = asked->query.account[0];
    return board_query_finish(&asked->query, asked->date, problem);
}

void public_leaderboard(const struct call *call) {
    struct board_parameters asked = {.query.unix_ms =
                                         runtime_unix_ms(server_runtime(call->api->server))};
    struct dg_problem problem;
    if (!call_read_query(call, &leaderboard_query, &asked)) return;
    if (!check_parameters(call, &asked, &problem)) {
        response_refuse(call->reply, DG_BAD_MESSAGE, problem.text);
        return;
    }
    struct board_query *query = &asked.query;
    const struct dg_setup *setup = catalog_find(call->api->catalog, query->game, query->park);
    if (query->park[0] && setup) DG_TEXT_COPY(query->park, setup->place.name);
    query->with_accounts = call->request->is_admin;
    call_ask_history(call, &(struct history_query){HISTORY_BOARDS, .board = *query});
}

/* ---- Accounts ---- */

static const struct dg_field page_fields[] = {
    {DG_INT(struct history_query, cursor, "after", 0, DG_INT_MAX),
     .doc = "The `cursor` of the page before."},
    {DG_INT(struct history_query, limit, "limit", 1, HISTORY_ROWS_MAX)},
};
const struct dg_schema history_page_query = {DG_SCHEMA("page", page_fields)};

void admin_inspect_account(const struct call *call) {
    struct history_query query = {HISTORY_ACCOUNT};
    DG_TEXT_COPY(query.account, call->name);
    if (call_read_query(call, &history_page_query, &query)) call_ask_history(call, &query);
}

void admin_list_perfects(const struct call *call) {
    struct history_query query = {HISTORY_PERFECTS};
    if (call_read_query(call, &history_page_query, &query)) call_ask_history(call, &query);
}

/* ---- Unranking ---- */

struct unranking {
    struct api_reply reply;
    char asked[ROUTE_NAME_BYTES];
    struct record record; /* Its id stays empty if there is no such match. */
};

static void unrank(const struct transaction *transaction, void *context) {
    struct unranking *unranking = context;
    struct database *database = transaction->database;
    struct stored_match match;
    if (!reader_next_match(database, reader_matches_by_id(database, unranking->asked, false),
                           &match))
        return;
    DG_TEXT_COPY(unranking->record.id, match.id);
    if (records_add(transaction, &unranking->record))
        webhook_outbox_add_match(transaction, WEBHOOK_MATCH_UNRANKED, match.id,
                                 clock_read_ms(CLOCK_REALTIME));
}

static void on_unranked(void *context, const struct dg_problem *failure) {
    struct unranking *unranking = context;
    if (failure) {
        response_refuse(unranking->reply, DG_STORAGE_FAILED, failure->text);
    } else if (!unranking->record.id[0]) {
        api_fail(unranking->reply, 404, "not_found", "No match has this id.");
    } else {
        /* The whole id of a private match would open its replay. */
        log_line(LOG_LEVEL_INFO, "admin_unrank", 0, 0, "an admin unranked match %.12s",
                 unranking->record.id);
        response_send_ok(unranking->reply);
    }
    free(unranking);
}

void admin_unrank_match(const struct call *call) {
    const struct dg_schema nothing = {"unrank"};
    if (!call_read_query(call, &nothing, NULL) || !call_read_body(call, &nothing, NULL)) return;
    if (!call->api->tasks) {
        response_refuse(call->reply, DG_DRAINING, NULL);
        return;
    }
    struct unranking *unranking = must_allocate(sizeof *unranking);
    *unranking = (struct unranking){call->reply, .record.kind = RECORD_UNRANK};
    DG_TEXT_COPY(unranking->asked, call->name);
    tasks_start(call->api->tasks, (struct store_work){unrank, unranking, .writes = true},
                on_unranked);
}
