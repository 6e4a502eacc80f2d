#include "server/store/history.h"

#include "server/memory.h"
#include "server/store/answers.h"
#include "server/store/tables.h"
#include "server/store/threads.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { READER_NICENESS = 10 };

struct job {
    struct history_query query;
    struct history_answer answer;
    history_done *done;
    void *context;
};

/* A ring, in which collected <= answered <= asked. */
struct history {
    struct database *database;
    void (*wake)(void *context);
    void *context;
    pthread_t reader;
    pthread_mutex_t lock;
    pthread_cond_t called;
    bool stops;
    uint64_t asked, collected; /* Only the loop changes these; `asked` under the lock. */
    _Atomic uint64_t answered;
    struct job jobs[HISTORY_QUEUE_MAX];
};

/* NULL when it is time to stop. */
static struct job *await_job(struct history *history) {
    pthread_mutex_lock(&history->lock);
    while (history->answered == history->asked && !history->stops) {
        pthread_cond_wait(&history->called, &history->lock);
    }
    bool has_job = history->answered != history->asked;
    pthread_mutex_unlock(&history->lock);
    return has_job ? &history->jobs[history->answered % HISTORY_QUEUE_MAX] : NULL;
}

static void *run_reader(void *context) {
    struct history *history = context;
    /* On a shared core, play comes before web pages. Linux keeps a niceness for each thread. */
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + READER_NICENESS);
    for (struct job *job = await_job(history); job; job = await_job(history)) {
        answers_give(history->database, &job->query, &job->answer);
        history->answered++;
        history->wake(history->context);
    }
    return NULL;
}

struct history *history_open(const char *folder, void (*wake)(void *context), void *context,
                             struct dg_problem *problem) {
    struct database *database = tables_open_reader(folder, problem);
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

void history_close(struct history *history) {
    if (!history) return;
    pthread_mutex_lock(&history->lock);
    history->stops = true;
    pthread_cond_signal(&history->called);
    pthread_mutex_unlock(&history->lock);
    pthread_join(history->reader, NULL);
    history_collect(history);
    database_close(history->database);
    pthread_cond_destroy(&history->called);
    pthread_mutex_destroy(&history->lock);
    free(history);
}

bool history_ask(struct history *history, const struct history_query *query, history_done *done,
                 void *context) {
    if (history->stops || history->asked - history->collected == HISTORY_QUEUE_MAX) return false;
    history->jobs[history->asked % HISTORY_QUEUE_MAX] =
        (struct job){.query = *query, .done = done, .context = context};
    pthread_mutex_lock(&history->lock);
    history->asked++;
    pthread_mutex_unlock(&history->lock);
    pthread_cond_signal(&history->called);
    return true;
}

void history_collect(struct history *history) {
    while (history->collected != history->answered) {
        /* A copy, because `done` may ask again. */
        struct job job = history->jobs[history->collected++ % HISTORY_QUEUE_MAX];
        job.done(job.context, &job.answer);
        answers_free(&job.answer);
    }
}
