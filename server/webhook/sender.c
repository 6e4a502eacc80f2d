/* There are two back-offs. A webhook that the backend refuses waits by itself, so it holds up no
 * other. While the backend is unavailable, all wait, and one at a time tests it.
 *
 * Reads go through a connection of the thread's own, and only short writes hold up commits. */
#include "server/webhook/sender.h"

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/base/timers.h"
#include "server/store/database.h"
#include "server/store/reader.h"
#include "server/store/webhook_outbox.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <sodium.h>

enum {
    ATTEMPTS_MAX = 16, /* At once. */
    BACKOFF_FIRST_MS = 1000,
    UNAVAILABLE_BACKOFF_MS_MAX = 60 * 1000,
    BACKOFF_MS_MAX = 60 * 60 * 1000,
    STORE_RETRY_MS = 1000,
    /* Commits get the store's lock between the steps of a long job. */
    STEP_PAUSE_MS = 2,
};

struct attempt {
    /* The last three are outcomes that are not stored yet. */
    enum attempt_stage { FREE, SENDING, DELIVERED, FAILED, OBSOLETE } stage;
    struct webhook webhook;
    struct endpoint_request request;
};

/* Times are on the store's running clock. */
struct sender {
    struct store *store;
    CURLM *multi;
    uint32_t changes_announced; /* The loop's own. */

    /* The thread's own. */
    struct database *database;
    struct endpoint endpoint;
    struct attempt attempts[ATTEMPTS_MAX];
    int32_t pauses; /* In a row, because the backend was unavailable. */
    int64_t paused_until_ms;
    bool makes_due;
    int64_t excess;
    int32_t trimmed;
    struct webhook_backlog left; /* After the changes that are being written. */

    struct thread thread; /* Its lock guards the rest. Only the thread changes the counts. */
    bool retries;
    struct endpoint next_endpoint;
    struct webhook_backlog backlog;
    int64_t changes_counted; /* store_history_changes before the backlog was read, or -1. */
    struct sender_stats stats;
};

static void add_to_stat(struct sender *self, uint64_t *stat, int32_t count) {
    pthread_mutex_lock(&self->thread.lock);
    *stat += (uint64_t)count;
    pthread_mutex_unlock(&self->thread.lock);
}

/* ---- Outcomes ---- */

/* It doubles with each failure, and up to a quarter is taken off at random. */
static int64_t backoff_ms(int32_t failures, int64_t most_ms) {
    int64_t wait_ms = BACKOFF_FIRST_MS;
    while (failures-- > 0 && wait_ms < most_ms) wait_ms *= 2;
    wait_ms = earliest(wait_ms, most_ms);
    return wait_ms - randombytes_uniform((uint32_t)wait_ms / 4);
}

/* The whole id of a private match would open its replay. */
static void report(enum log_level level, const char *event, const struct webhook *webhook,
                   const char *text) {
    log_line(level, event, 0, 0, "%s for %.12s: %s", webhook_type_names[webhook->type],
             webhook->subject, text);
}

static void fail(struct sender *self, struct attempt *attempt, int64_t wait_ms, const char *cause) {
    attempt->stage = FAILED;
    attempt->webhook.due_ms = store_running_ms(self->store) + wait_ms;
    add_to_stat(self, &self->stats.failures, 1);
    report(LOG_LEVEL_WARNING, "webhook_failed", &attempt->webhook, cause);
}

/* Requests that fail together count as one pause. */
static void pause_all(struct sender *self, int64_t asked_ms) {
    int64_t now_ms = store_running_ms(self->store);
    if (now_ms >= self->paused_until_ms)
        self->paused_until_ms = now_ms + backoff_ms(self->pauses++, UNAVAILABLE_BACKOFF_MS_MAX);
    self->paused_until_ms = latest(self->paused_until_ms, now_ms + asked_ms);
}

static const char *advice_for(long status) {
    if (status == 410) return "; nothing more is sent until a reload";
    return status / 100 == 3 ? "; redirects are not followed" : "";
}

/* The status decides, even if the rest of the answer never came. libcurl's fuller messages are not
 * used, since they quote the URL. */
static void judge(struct sender *self, struct attempt *attempt, CURLcode code) {
    long status = 0;
    curl_off_t asked_s = 0;
    curl_easy_getinfo(attempt->request.curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(attempt->request.curl, CURLINFO_RETRY_AFTER, &asked_s);
    int64_t asked_ms = 1000 * earliest(latest(asked_s, 0), BACKOFF_MS_MAX / 1000);
    bool is_unavailable = status < 200 || status == 429 || (status >= 502 && status <= 504);
    if (is_unavailable)
        pause_all(self, asked_ms);
    else
        self->pauses = 0;
    if (status == 410) self->paused_until_ms = NEVER;
    if (status / 100 == 2) {
        attempt->stage = DELIVERED;
        add_to_stat(self, &self->stats.delivered, 1);
        return;
    }
    struct dg_problem cause;
    dg_problem_set(&cause, "the backend answered %ld%s", status, advice_for(status));
    int64_t wait_ms = backoff_ms(attempt->webhook.failures,
                                 is_unavailable ? UNAVAILABLE_BACKOFF_MS_MAX : BACKOFF_MS_MAX);
    fail(self, attempt, latest(wait_ms, asked_ms), status ? cause.text : curl_easy_strerror(code));
}

static void end_request(struct sender *self, struct attempt *attempt) {
    curl_multi_remove_handle(self->multi, attempt->request.curl);
    endpoint_request_destroy(&attempt->request);
}

static void run_requests(struct sender *self) {
    int count;
    curl_multi_perform(self->multi, &count);
    for (const CURLMsg *done; (done = curl_multi_info_read(self->multi, &count));) {
        struct attempt *attempt = self->attempts;
        while (attempt->request.curl != done->easy_handle) attempt++;
        judge(self, attempt, done->data.result);
        end_request(self, attempt);
    }
}

/* ---- Writing to the store ---- */

static void write_changes(const struct transaction *transaction, void *context) {
    struct sender *self = context;
    self->left = self->backlog;
    webhook_outbox_count(transaction->database, &self->left);
    for (const struct attempt *each = self->attempts; each < self->attempts + ATTEMPTS_MAX;
         each++) {
        if (each->stage == FAILED)
            webhook_outbox_postpone(transaction->database, &each->webhook);
        else if (each->stage > SENDING)
            self->left.count -= webhook_outbox_remove(transaction->database, &each->webhook);
    }
    if (self->makes_due) self->makes_due = webhook_outbox_make_due(transaction) > 0;
    self->trimmed = webhook_outbox_trim(transaction, self->excess);
    self->left.count -= self->trimmed;
    webhook_outbox_count(transaction->database, &self->left);
}

static int64_t trim_due_ms(const struct sender *self) {
    if (self->excess > 0) return 0;
    return self->backlog.count ? self->backlog.oldest_ms + WEBHOOK_KEPT_MS : NEVER;
}

static bool has_changes(const struct sender *self) {
    for (int i = 0; i < ATTEMPTS_MAX; i++)
        if (self->attempts[i].stage > SENDING) return true;
    return self->makes_due || trim_due_ms(self) <= store_running_ms(self->store);
}

/* An attempt is not free until its outcome is stored, so a failing disk causes no repeats. */
static bool store_changes(struct sender *self, struct dg_problem *problem) {
    if (!has_changes(self)) return true;
    if (!store_transact(self->store, (struct store_work){write_changes, self, true}, problem))
        return false;
    for (int i = 0; i < ATTEMPTS_MAX; i++)
        if (self->attempts[i].stage > SENDING) self->attempts[i].stage = FREE;
    self->excess = 0;
    pthread_mutex_lock(&self->thread.lock);
    self->backlog = self->left;
    pthread_mutex_unlock(&self->thread.lock);
    if (self->trimmed == 0) return true;
    add_to_stat(self, &self->stats.dropped, self->trimmed);
    log_line(
        LOG_LEVEL_ERROR, "webhook_dropped", 0, 0,
        "gave up on %d webhooks that were a week old, or had a million newer ones behind them; "
        "/admin/matches still has their matches",
        self->trimmed);
    return true;
}

/* ---- Reading from it ---- */

static bool count_backlog(struct sender *self, struct dg_problem *problem) {
    uint32_t changes = store_history_changes(self->store);
    if (changes == self->changes_counted) return true;
    reader_begin(self->database);
    struct webhook_backlog backlog = self->backlog;
    webhook_outbox_count(self->database, &backlog);
    if (!reader_end(self->database, problem)) return false;
    self->excess = backlog.count - WEBHOOKS_MAX;
    pthread_mutex_lock(&self->thread.lock);
    self->backlog = backlog;
    self->changes_counted = changes;
    pthread_mutex_unlock(&self->thread.lock);
    return true;
}

static void begin_attempt(struct sender *self, const struct webhook *webhook) {
    struct attempt *attempt = self->attempts;
    while (attempt->stage != FREE) attempt++;
    *attempt = (struct attempt){SENDING, *webhook};
    struct dg_problem problem;
    reader_begin(self->database);
    char *body = webhook_outbox_body(self->database, webhook);
    if (!reader_end(self->database, &problem)) {
        fail(self, attempt, backoff_ms(webhook->failures, BACKOFF_MS_MAX), problem.text);
    } else if (body) {
        attempt->request = endpoint_request_create(&self->endpoint, webhook->id, body);
        must_have(curl_multi_add_handle(self->multi, attempt->request.curl) == CURLM_OK ? self
                                                                                        : NULL);
    } else {
        attempt->stage = OBSOLETE;
        add_to_stat(self, &self->stats.dropped, 1);
        report(LOG_LEVEL_ERROR, "webhook_dropped", webhook, "the match is past retention_days");
    }
    free(body);
}

static bool is_attempted(const struct sender *self, const struct webhook *webhook) {
    for (int i = 0; i < ATTEMPTS_MAX; i++)
        if (self->attempts[i].stage != FREE && self->attempts[i].webhook.number == webhook->number)
            return true;
    return false;
}

/* Brings `due_ms` forward to when it could begin another, unless that waits for one to end. */
static bool begin_attempts(struct sender *self, int64_t *due_ms, struct dg_problem *problem) {
    int64_t now_ms = store_running_ms(self->store);
    if (self->makes_due || now_ms < self->paused_until_ms) {
        *due_ms = earliest(*due_ms, self->paused_until_ms);
        return true;
    }
    int32_t spare = self->pauses ? 1 : ATTEMPTS_MAX;
    for (int i = 0; i < ATTEMPTS_MAX; i++) spare -= self->attempts[i].stage != FREE;
    struct webhook next[ATTEMPTS_MAX];
    int32_t count = spare > 0 ? webhook_outbox_read(self->database, next, ATTEMPTS_MAX) : 0;
    if (!reader_end(self->database, problem)) return false;
    for (int32_t i = 0; i < count && spare > 0; i++) {
        if (is_attempted(self, &next[i])) continue;
        if (next[i].due_ms > now_ms) {
            *due_ms = earliest(*due_ms, next[i].due_ms);
            break;
        }
        begin_attempt(self, &next[i]);
        spare--;
    }
    return true;
}

/* ---- The thread ---- */

/* Returns false when it is time to stop. */
static bool take_orders(struct sender *self) {
    pthread_mutex_lock(&self->thread.lock);
    if (self->retries) {
        self->endpoint = self->next_endpoint;
        self->paused_until_ms = self->pauses = 0;
        self->makes_due = true;
        self->retries = false;
    }
    bool stops = self->thread.stops;
    pthread_mutex_unlock(&self->thread.lock);
    return !stops;
}

/* Returns how long it may sleep. */
static int64_t step(struct sender *self) {
    struct dg_problem problem;
    int64_t due_ms = NEVER;
    run_requests(self);
    if (!store_changes(self, &problem) || !count_backlog(self, &problem) ||
        !begin_attempts(self, &due_ms, &problem)) {
        log_line(LOG_LEVEL_WARNING, "webhook_stalled", 0, 0, "webhooks wait: %s", problem.text);
        return STORE_RETRY_MS;
    }
    if (has_changes(self)) return STEP_PAUSE_MS;
    return latest(earliest(due_ms, trim_due_ms(self)) - store_running_ms(self->store), 0);
}

static void *run(void *context) {
    struct sender *self = context;
    /* The first count reads the whole table, so it must not fall to a write, which holds up
     * commits. If it fails, a step reports why. */
    count_backlog(self, &(struct dg_problem){0});
    while (take_orders(self))
        curl_multi_poll(self->multi, NULL, 0, (int)earliest(step(self), INT32_MAX), NULL);
    return NULL;
}

struct sender *sender_open(struct store *store, const struct endpoint *endpoint,
                           struct dg_problem *problem) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        dg_problem_set(problem, "libcurl could not start");
        return NULL;
    }
    struct database *database = reader_open(store_folder(store), problem);
    if (!database) return NULL;
    struct sender *self = must_allocate(sizeof *self);
    self->store = store;
    self->database = database;
    self->multi = must_have(curl_multi_init());
    self->changes_counted = -1;
    self->thread = THREAD_UNSTARTED;
    sender_retry(self, endpoint);
    thread_start(&self->thread, "webhooks", run, self);
    return self;
}

void sender_close(struct sender *self) {
    if (!self) return;
    pthread_mutex_lock(&self->thread.lock);
    self->thread.stops = true;
    pthread_mutex_unlock(&self->thread.lock);
    curl_multi_wakeup(self->multi);
    pthread_join(self->thread.id, NULL);
    for (int i = 0; i < ATTEMPTS_MAX; i++)
        if (self->attempts[i].stage == SENDING) end_request(self, &self->attempts[i]);
    struct dg_problem problem;
    store_changes(self, &problem);
    count_backlog(self, &problem);
    if (self->backlog.count > 0)
        log_line(LOG_LEVEL_WARNING, "webhooks_left", 0, 0,
                 "%" PRId64 " webhooks are not delivered; the next start on this folder sends them",
                 self->backlog.count);
    curl_multi_cleanup(self->multi);
    curl_global_cleanup();
    reader_close(self->database);
    free(self);
}

void sender_advance(struct sender *self) {
    uint32_t changes = store_history_changes(self->store);
    if (changes != self->changes_announced) curl_multi_wakeup(self->multi);
    self->changes_announced = changes;
}

void sender_retry(struct sender *self, const struct endpoint *endpoint) {
    pthread_mutex_lock(&self->thread.lock);
    self->next_endpoint = *endpoint;
    self->retries = true;
    pthread_mutex_unlock(&self->thread.lock);
    curl_multi_wakeup(self->multi);
}

struct sender_stats sender_stats(struct sender *self) {
    pthread_mutex_lock(&self->thread.lock);
    struct sender_stats stats = self->stats;
    stats.pending = self->backlog.count;
    if (stats.pending)
        stats.oldest_age_ms = store_running_ms(self->store) - self->backlog.oldest_ms;
    stats.is_idle = !stats.pending && self->changes_counted == store_history_changes(self->store);
    pthread_mutex_unlock(&self->thread.lock);
    return stats;
}
