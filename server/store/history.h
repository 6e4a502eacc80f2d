/* Queries about stored matches, answered on a thread and a connection of their own, so that
 * they delay neither the loop nor a commit. docs/storage.md shows each answer's JSON. */
#ifndef DG_SERVER_STORE_HISTORY_H
#define DG_SERVER_STORE_HISTORY_H

#include "server/store/reader.h"

/* The public port and the admin port each have a queue of HISTORY_QUEUE_MAX queries. */
enum { HISTORY_QUEUE_MAX = 64, HISTORY_ROWS_MAX = 100 };

enum history_kind {
    HISTORY_BOARDS,     /* By `board`. */
    HISTORY_RECENT,     /* The newest `limit` public matches. */
    HISTORY_MATCH,      /* `match`, with all its events; if it is running, with those so far. */
    HISTORY_MATCH_PAGE, /* `match`, with the newest events that come before `cursor`. */
    HISTORY_FINISHED, /* `limit` matches after `cursor`, with accounts: for the admin port only. */
    HISTORY_BOARD_ROWS, /* By `board`, and answered in `boards`. */
    HISTORY_ACCOUNT,    /* `account`, with `limit` matches before `cursor`. Also for admins only. */
    HISTORY_PERFECTS,   /* `limit` accounts after the rank `cursor`, for admins only. */
};

struct history_query {
    enum history_kind kind;
    bool is_admin;
    struct board_query board;
    char match[DG_MATCH_ID_BYTES], account[DG_TICKET_CLAIM_BYTES];
    int64_t cursor; /* 0 to begin. */
    int32_t limit;  /* 0 for the default; at most HISTORY_ROWS_MAX are given. */
    /* In a cluster, the boards and lists say how far behind they may be. */
    bool is_clustered;
    int32_t nodes_silent;
    int64_t stale_ms;
};

enum history_status {
    HISTORY_OK,
    HISTORY_NOT_FOUND,
    HISTORY_TOO_LONG,
    HISTORY_ELSEWHERE, /* The match is another node's, and its events were not fetched. */
    HISTORY_FAILED,
};

struct history_answer {
    enum history_status status;
    /* Set if HISTORY_OK, and ends in NUL. To keep it, take it and leave NULL; then free it. */
    char *json;
    size_t length;
    struct boards *boards;
    int32_t match_count;       /* Of a list. */
    struct dg_problem problem; /* Set on failure. It names no path, so a client may see it. */
};

/* The answer lasts until this returns. */
typedef void history_done(void *context, struct history_answer *answer);

struct history;

/* Open it after the store and close it before. `wake` is called on the reader's thread when there
 * is something to collect. */
struct history *history_open(const char *folder, void (*wake)(void *context), void *context,
                             struct dg_problem *problem);
/* Gives one part of a match's events, as match_records.h has them, for the caller to free; or NULL.
 * It is called on the reader's thread, and may block. */
typedef uint8_t *history_fetcher(void *context, const char *match, int32_t part, size_t *length);
/* Lets it answer for other nodes' matches too. Call it before the first query. */
void history_set_fetcher(struct history *history, history_fetcher *fetch, void *context);
/* Calls `done` for every query that has not been collected. Queries that have not begun fail. */
void history_close(struct history *history);

/* False if HISTORY_QUEUE_MAX are uncollected in its queue. Otherwise `done` is called exactly
 * once, later. */
bool history_ask(struct history *history, const struct history_query *query, history_done *done,
                 void *context);
/* Calls `done` for each finished query. Cheap when there are none. */
void history_collect(struct history *history);

#endif
