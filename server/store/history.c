#include "server/store/history.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/store/history_json.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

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
        history_json_answer(history->database, &job->query, &job->answer);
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
        history_json_free(&job.answer);
    }
}

void history_collect(struct history *history) {
    collect_queue(history, &history->admin);
    collect_queue(history, &history->public);
}
