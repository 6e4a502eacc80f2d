#include "server/store/history.h"

#include "proto/messages.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/store/accounts.h"
#include "server/store/match_records.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* These bound what one query holds and computes. A list or a page ends with the item that takes it
 * past its size. A real match is about a megabyte at most. */
enum { PAGE_BYTES = 1 << 20, WHOLE_MATCH_BYTES = 4 << 20 };

struct fetcher {
    history_fetcher *fetch; /* May be NULL. */
    void *context;
};

/* Returns the last one's `finish`, or 0. Matches share a place if a stream lost one and gave its
 * number to another. A cursor cannot point between those, so a page of the feed has them all. */
static int64_t begin_list(struct database *database, store_rows *rows, bool is_feed, int32_t limit,
                          FILE *out, int32_t *count) {
    int64_t finish = 0;
    fputs("{\"matches\":[", out);
    for (struct stored_match match; reader_next_match(database, rows, &match); ++*count) {
        bool is_full = *count >= limit || ftell(out) >= PAGE_BYTES;
        if (is_full && !(is_feed && match.finish == finish)) break;
        if (*count) fputc(',', out);
        reader_begin_summary(database, &match, is_feed, out);
        fputc('}', out);
        finish = match.finish;
    }
    fputc(']', out);
    return finish;
}

static int32_t limit_of(const struct history_query *query) {
    if (query->limit <= 0) return HISTORY_ROWS_DEFAULT;
    return query->limit < HISTORY_ROWS_MAX ? query->limit : HISTORY_ROWS_MAX;
}

static void begin_matches(struct database *database, const struct history_query *query, FILE *out,
                          struct history_answer *answer) {
    bool is_feed = query->kind == HISTORY_FINISHED;
    store_rows *rows = reader_matches(database, is_feed ? MATCHES_FINISHED : MATCHES_RECENT,
                                      query->cursor, limit_of(query));
    int64_t last = begin_list(database, rows, is_feed, limit_of(query), out, &answer->match_count);
    if (is_feed) fprintf(out, ",\"cursor\":%" PRId64, last != 0 ? last : query->cursor);
    if (query->is_clustered) fprintf(out, ",\"nodes_silent\":%d", query->nodes_silent);
}

static void begin_boards(struct database *database, const struct history_query *query, FILE *out) {
    struct boards *boards = boards_read(database, &query->board);
    boards->nodes_silent = query->nodes_silent;
    reader_begin_boards(boards, out);
    free(boards);
}

static enum history_status begin_account(struct database *database,
                                         const struct history_query *query, FILE *out,
                                         struct dg_problem *problem) {
    if (accounts_begin_one(database, query->account, query->cursor, limit_of(query), out))
        return HISTORY_OK;
    dg_problem_set(problem, "no finished match has this account");
    return HISTORY_NOT_FOUND;
}

/* ---- A match's events ---- */

/* Goes through them from the newest to the oldest, whether they are here or must be fetched. */
struct walk {
    struct database *database;
    const struct stored_match *match;
    struct event_row row; /* The last one read. */
    bool is_over;         /* That was the oldest. */
    /* For another node's match. */
    const struct fetcher *fetcher;
    int32_t parts_fetched;
    uint8_t *part;
    struct dg_cursor rest;
    bool is_cut_short;
};

static bool step_here(struct walk *walk) {
    int64_t id = walk->row.previous;
    if (id < walk->match->first_event || !event_row_find(walk->database, id, &walk->row))
        return reader_fail_missing_events(walk->database, walk->match);
    walk->is_over = id == walk->match->first_event;
    return true;
}

static bool step_elsewhere(struct walk *walk) {
    if (!walk->rest.left) {
        size_t length = 0;
        free(walk->part);
        walk->part = walk->fetcher->fetch(walk->fetcher->context, walk->match->id,
                                          walk->parts_fetched++, &length);
        walk->rest = (struct dg_cursor){walk->part, length};
    }
    int64_t due = walk->row.previous;
    walk->is_cut_short =
        !walk->part || !match_part_next(&walk->rest, &walk->row) || (due && walk->row.id != due);
    walk->is_over = !walk->row.previous;
    return !walk->is_cut_short;
}

static bool step(struct walk *walk) {
    return !walk->is_over && (walk->match->first_event > 0 ? step_here : step_elsewhere)(walk);
}

/* A cursor is the id of a page's oldest event. Returns false for one outside the match, because
 * knowing one match's id must not let a client read another. */
static bool seek(struct walk *walk, int64_t cursor) {
    const struct stored_match *match = walk->match;
    if (match->first_event < 0) {
        while (cursor && walk->row.id != cursor && step(walk)) continue;
        return !walk->is_over;
    }
    if (!cursor) {
        walk->row.previous = reader_last_event(walk->database, match);
        return true;
    }
    bool is_within = cursor > match->first_event && (!match->finish || cursor <= match->last_event);
    return is_within && event_row_find(walk->database, cursor, &walk->row) &&
           walk->row.room == match->room;
}

/* Writes events until they fill `bytes`, oldest first. So the text is built from its end. */
static void put_events(struct walk *walk, size_t bytes, FILE *out) {
    size_t capacity = bytes + DG_REPLY_JSON_BYTES_MAX + 1, length = 0;
    char *text = must_resize(NULL, capacity);
    struct dg_event event;
    while (length < bytes && step(walk) && event_row_decode(walk->database, &walk->row, &event)) {
        uint8_t one[DG_REPLY_JSON_BYTES_MAX + 1];
        struct dg_buffer json = DG_BUFFER_ON(one);
        dg_event_write(&event, DG_DIALECT_JSON, &json);
        if (length) dg_put_byte(&json, ',');
        length += json.length;
        memcpy(text + capacity - length, one, json.length);
    }
    fputs(",\"events\":[", out);
    fwrite(text + capacity - length, 1, length, out);
    fputc(']', out);
    free(text);
}

static enum history_status put_page(struct walk *walk, const struct history_query *query, FILE *out,
                                    struct dg_problem *problem) {
    bool is_page = query->kind == HISTORY_MATCH_PAGE, has_page = seek(walk, query->cursor);
    if (has_page && !walk->is_cut_short)
        put_events(walk, is_page ? PAGE_BYTES : WHOLE_MATCH_BYTES, out);
    if (walk->is_cut_short) return HISTORY_ELSEWHERE;
    if (!has_page) {
        dg_problem_set(problem, "before: the match has no such page");
        return HISTORY_NOT_FOUND;
    }
    if (is_page) {
        fprintf(out, ",\"cursor\":%" PRId64 ",\"more\":%s", walk->row.id,
                walk->is_over ? "false" : "true");
    }
    if (is_page || walk->is_over) return HISTORY_OK;
    dg_problem_set(problem, "the match is over 4 MiB; ask for it in pages, from ?before=0");
    return HISTORY_TOO_LONG;
}

static enum history_status begin_replay(struct database *database, const struct fetcher *fetcher,
                                        const struct history_query *query, FILE *out,
                                        struct dg_problem *problem) {
    store_rows *row = reader_matches_by_id(database, query->match, false);
    struct stored_match match;
    if (!reader_next_match(database, row, &match)) {
        dg_problem_set(problem, "no match has this id");
        return HISTORY_NOT_FOUND;
    }
    reader_begin_summary(database, &match, false, out);
    if (match.first_event < 0) {
        dg_problem_set(problem, "the match's events are on node %s, and cannot be fetched now",
                       match.node);
        if (!fetcher->fetch) return HISTORY_ELSEWHERE;
        /* No read stays open while the broker is waited for. */
        if (!reader_end(database, problem)) return HISTORY_FAILED;
    }
    struct walk walk = {database, &match, .fetcher = fetcher};
    enum history_status status = put_page(&walk, query, out, problem);
    free(walk.part);
    return status;
}

static void free_answer(struct history_answer *answer) {
    free(answer->json);
    free(answer->boards);
    answer->json = NULL;
    answer->boards = NULL;
    answer->length = 0;
}

static void answer_query(struct database *database, const struct fetcher *fetcher,
                         const struct history_query *query, struct history_answer *answer) {
    *answer = (struct history_answer){0};
    FILE *out = must_have(open_memstream(&answer->json, &answer->length));
    reader_begin(database);
    bool is_replay = query->kind == HISTORY_MATCH || query->kind == HISTORY_MATCH_PAGE;
    if (is_replay)
        answer->status = begin_replay(database, fetcher, query, out, &answer->problem);
    else if (query->kind == HISTORY_BOARDS)
        begin_boards(database, query, out);
    else if (query->kind == HISTORY_BOARD_ROWS)
        answer->boards = boards_read(database, &query->board);
    else if (query->kind == HISTORY_ACCOUNT)
        answer->status = begin_account(database, query, out, &answer->problem);
    else if (query->kind == HISTORY_PERFECTS)
        accounts_begin_most_perfect(database, query->cursor, limit_of(query), out);
    else
        begin_matches(database, query, out, answer);
    if (query->is_clustered && !is_replay) fprintf(out, ",\"stale_ms\":%" PRId64, query->stale_ms);
    fputc('}', out);
    fclose(out);
    if (!reader_end(database, &answer->problem)) answer->status = HISTORY_FAILED;
    if (answer->status != HISTORY_OK) free_answer(answer);
}

/* ---- The thread and its queues ---- */

enum { READER_NICENESS = 10, UNCOLLECTED_BYTES_MAX = 4 << 20 };

struct job {
    struct history_query query;
    struct history_answer answer;
    history_done *done;
    void *context;
};

/* A ring, in which collected <= answered <= asked. */
struct queue {
    uint64_t asked, collected; /* Only the loop changes these; `asked` under the lock. */
    _Atomic uint64_t answered;
    struct job jobs[HISTORY_QUEUE_MAX];
};

struct history {
    struct database *database;
    struct fetcher fetcher;
    void (*wake)(void *context);
    void *context;
    struct thread reader;
    size_t uncollected_bytes; /* Under the lock. */
    struct queue public, admin;
};

/* The queues take turns. NULL while neither has a job, or the loop is behind with the answers. */
static struct queue *next_queue(struct history *history, const struct queue *last) {
    if (history->uncollected_bytes > UNCOLLECTED_BYTES_MAX) return NULL;
    bool public_waits = history->public.answered != history->public.asked;
    bool admin_waits = history->admin.answered != history->admin.asked;
    if (admin_waits && !(public_waits && last == &history->admin)) return &history->admin;
    return public_waits ? &history->public : NULL;
}

/* NULL when it is time to stop. */
static struct queue *await_job(struct history *history, const struct queue *last) {
    struct queue *queue = NULL;
    pthread_mutex_lock(&history->reader.lock);
    while (!history->reader.stops && !(queue = next_queue(history, last))) {
        thread_wait(&history->reader, INT64_MAX);
    }
    pthread_mutex_unlock(&history->reader.lock);
    return queue;
}

static void *run_reader(void *context) {
    struct history *history = context;
    /* On a shared core, play comes before web pages. Linux keeps a niceness for each thread. */
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + READER_NICENESS);
    for (struct queue *queue = NULL; (queue = await_job(history, queue));) {
        struct job *job = &queue->jobs[queue->answered % HISTORY_QUEUE_MAX];
        answer_query(history->database, &history->fetcher, &job->query, &job->answer);
        pthread_mutex_lock(&history->reader.lock);
        history->uncollected_bytes += job->answer.length;
        pthread_mutex_unlock(&history->reader.lock);
        queue->answered++;
        history->wake(history->context);
    }
    return NULL;
}

struct history *history_open(const char *folder, void (*wake)(void *context), void *context,
                             struct dg_problem *problem) {
    struct database *database = reader_open(folder, problem);
    if (!database) return NULL;
    struct history *history = must_allocate(sizeof *history);
    history->database = database;
    history->wake = wake;
    history->context = context;
    history->reader = THREAD_UNSTARTED;
    thread_start(&history->reader, "store-history", run_reader, history);
    return history;
}

void history_set_fetcher(struct history *history, history_fetcher *fetch, void *context) {
    history->fetcher = (struct fetcher){fetch, context};
}

static void fail_unanswered(struct queue *queue) {
    for (; queue->answered != queue->asked; queue->answered++) {
        struct history_answer *answer = &queue->jobs[queue->answered % HISTORY_QUEUE_MAX].answer;
        answer->status = HISTORY_FAILED;
        dg_problem_set(&answer->problem, "the server is stopping");
    }
}

void history_close(struct history *history) {
    if (!history) return;
    thread_stop(&history->reader);
    fail_unanswered(&history->public);
    fail_unanswered(&history->admin);
    history_collect(history);
    reader_close(history->database);
    free(history);
}

bool history_ask(struct history *history, const struct history_query *query, history_done *done,
                 void *context) {
    struct queue *queue = query->is_admin ? &history->admin : &history->public;
    if (history->reader.stops || queue->asked - queue->collected == HISTORY_QUEUE_MAX) return false;
    queue->jobs[queue->asked % HISTORY_QUEUE_MAX] =
        (struct job){.query = *query, .done = done, .context = context};
    pthread_mutex_lock(&history->reader.lock);
    queue->asked++;
    pthread_mutex_unlock(&history->reader.lock);
    pthread_cond_signal(&history->reader.called);
    return true;
}

/* Answers that arrive meanwhile wait for the next call, or a busy reader could hold the loop. */
static void collect_queue(struct history *history, struct queue *queue) {
    uint64_t answered = queue->answered;
    assert(queue->collected <= answered && answered <= queue->asked);
    while (queue->collected < answered) {
        /* A copy, because `done` may ask again. */
        struct job job = queue->jobs[queue->collected++ % HISTORY_QUEUE_MAX];
        pthread_mutex_lock(&history->reader.lock);
        history->uncollected_bytes -= job.answer.length;
        pthread_mutex_unlock(&history->reader.lock);
        pthread_cond_signal(&history->reader.called);
        job.done(job.context, &job.answer);
        free_answer(&job.answer);
    }
}

void history_collect(struct history *history) {
    collect_queue(history, &history->admin);
    collect_queue(history, &history->public);
}
