#include "server/store/history.h"

#include "proto/messages.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/threads.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* These bound what one query holds and computes. A list or a page ends with the item that takes it
 * past its size. A real match is about a megabyte at most. */
enum { PAGE_BYTES = 1 << 20, WHOLE_MATCH_BYTES = 4 << 20 };

/* Returns the last one's `finish`, or 0. */
static int64_t begin_list(struct database *database, store_rows *rows, bool with_accounts,
                          FILE *out) {
    int64_t finish = 0;
    fputs("{\"matches\":[", out);
    for (struct stored_match match;
         ftell(out) < PAGE_BYTES && reader_next_match(database, rows, &match);) {
        if (finish != 0) fputc(',', out);
        reader_begin_summary(database, &match, with_accounts, out);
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

static void begin_finished(struct database *database, const struct history_query *query,
                           FILE *out) {
    store_rows *rows = reader_matches(database, MATCHES_FINISHED, query->cursor, row_limit(query));
    int64_t last = begin_list(database, rows, true, out);
    fprintf(out, ",\"cursor\":%" PRId64, last != 0 ? last : query->cursor);
}

/* Writes the events from `last` back until they fill `bytes`, oldest first. Returns the id of the
 * oldest. Each event names only the one before it, so the text is built from its end. */
static int64_t put_events(struct database *database, const struct stored_match *match, int64_t last,
                          size_t bytes, FILE *out) {
    size_t capacity = bytes + DG_REPLY_JSON_BYTES_MAX + 1, length = 0;
    char *text = must_resize(NULL, capacity);
    struct event_row row = {.previous = last};
    while (row.id != match->first_event && length < bytes) {
        if (row.previous < match->first_event || !event_row_find(database, row.previous, &row)) {
            reader_fail_missing_events(database, match);
            break;
        }
        struct dg_event event;
        if (!event_row_decode(database, &row, &event)) break;
        uint8_t one[DG_REPLY_JSON_BYTES_MAX + 1];
        struct dg_buffer json = DG_BUFFER_ON(one);
        dg_event_write(&event, DG_DIALECT_JSON, &json);
        if (length) dg_put_byte(&json, ',');
        length += json.length;
        memcpy(text + capacity - length, one, json.length);
    }
    fwrite(text + capacity - length, 1, length, out);
    free(text);
    return row.id;
}

/* A cursor is the id of a page's oldest event. Returns 0 for a cursor outside the match, because
 * knowing one match's id must not let a client read another. */
static int64_t event_before(struct database *database, const struct stored_match *match,
                            int64_t cursor) {
    struct event_row row;
    bool is_within = cursor > match->first_event && (!match->finish || cursor <= match->last_event);
    return is_within && event_row_find(database, cursor, &row) && row.room == match->room
               ? row.previous
               : 0;
}

static enum history_status begin_replay(struct database *database,
                                        const struct history_query *query, FILE *out,
                                        struct dg_problem *problem) {
    store_rows *row = reader_matches_by_id(database, query->match, false);
    struct stored_match match;
    if (!reader_next_match(database, row, &match)) {
        dg_problem_set(problem, "no match has this id");
        return HISTORY_NOT_FOUND;
    }
    int64_t last = query->cursor ? event_before(database, &match, query->cursor)
                                 : reader_last_event(database, &match);
    if (query->cursor && !last) {
        dg_problem_set(problem, "before: the match has no such page");
        return HISTORY_NOT_FOUND;
    }
    bool is_page = query->kind == HISTORY_MATCH_PAGE;
    reader_begin_summary(database, &match, false, out);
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
    boards_read(database, query->game, query->park, answer->boards);
    reader_begin_json(&boards_schema, answer->boards, query->game, out);
    return true;
}

static void free_answer(struct history_answer *answer) {
    free(answer->json);
    free(answer->boards);
    answer->json = NULL;
    answer->length = 0;
    answer->boards = NULL;
}

static void answer_query(struct database *database, const struct history_query *query,
                         struct history_answer *answer) {
    *answer = (struct history_answer){0};
    FILE *out = must_have(open_memstream(&answer->json, &answer->length));
    reader_begin(database);
    switch (query->kind) {
    case HISTORY_BOARDS:
        if (!begin_boards(database, query, out, answer)) answer->status = HISTORY_NOT_FOUND;
        break;
    case HISTORY_RECENT:
        begin_list(database, reader_matches(database, MATCHES_RECENT, 0, row_limit(query)), false,
                   out);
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
    void (*wake)(void *context);
    void *context;
    pthread_t reader;
    pthread_mutex_t lock;
    pthread_cond_t called;
    bool stops;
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
    pthread_mutex_lock(&history->lock);
    while (!history->stops && !(queue = next_queue(history, last))) {
        pthread_cond_wait(&history->called, &history->lock);
    }
    pthread_mutex_unlock(&history->lock);
    return queue;
}

static void *run_reader(void *context) {
    struct history *history = context;
    /* On a shared core, play comes before web pages. Linux keeps a niceness for each thread. */
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + READER_NICENESS);
    for (struct queue *queue = NULL; (queue = await_job(history, queue));) {
        struct job *job = &queue->jobs[queue->answered % HISTORY_QUEUE_MAX];
        answer_query(history->database, &job->query, &job->answer);
        pthread_mutex_lock(&history->lock);
        history->uncollected_bytes += job->answer.length;
        pthread_mutex_unlock(&history->lock);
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
    pthread_mutex_init(&history->lock, NULL);
    pthread_cond_init(&history->called, NULL);
    threads_start(&history->reader, "store-history", run_reader, history);
    return history;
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
    threads_stop(history->reader, &history->lock, &history->called, &history->stops);
    fail_unanswered(&history->public);
    fail_unanswered(&history->admin);
    history_collect(history);
    reader_close(history->database);
    pthread_cond_destroy(&history->called);
    pthread_mutex_destroy(&history->lock);
    free(history);
}

bool history_ask(struct history *history, const struct history_query *query, history_done *done,
                 void *context) {
    struct queue *queue = query->is_admin ? &history->admin : &history->public;
    if (history->stops || queue->asked - queue->collected == HISTORY_QUEUE_MAX) return false;
    queue->jobs[queue->asked % HISTORY_QUEUE_MAX] =
        (struct job){.query = *query, .done = done, .context = context};
    pthread_mutex_lock(&history->lock);
    queue->asked++;
    pthread_mutex_unlock(&history->lock);
    pthread_cond_signal(&history->called);
    return true;
}

/* Answers that arrive meanwhile wait for the next call, or a busy reader could hold the loop. */
static void collect_queue(struct history *history, struct queue *queue) {
    uint64_t answered = queue->answered;
    assert(queue->collected <= answered && answered <= queue->asked);
    while (queue->collected < answered) {
        /* A copy, because `done` may ask again. */
        struct job job = queue->jobs[queue->collected++ % HISTORY_QUEUE_MAX];
        pthread_mutex_lock(&history->lock);
        history->uncollected_bytes -= job.answer.length;
        pthread_mutex_unlock(&history->lock);
        pthread_cond_signal(&history->called);
        job.done(job.context, &job.answer);
        free_answer(&job.answer);
    }
}

void history_collect(struct history *history) {
    collect_queue(history, &history->admin);
    collect_queue(history, &history->public);
}
