#include "server/daemon/drain.h"

#include "server/base/log.h"
#include "server/base/timers.h"
#include "server/cluster/cluster.h"
#include "server/store/outbox.h"
#include "server/store/tasks.h"
#include "server/webhook/sender.h"

enum {
    COUNT_EVERY_MS = 100,
    /* How long a server waits for its last matches to be collected, or its webhooks taken. */
    BACKEND_WAIT_MS = 20000,
    UNSEEN_BACKEND_WAIT_MS = 3000,
};

void drain_begin(struct drain *drain, struct api *api) {
    *drain = (struct drain){api, server_runtime(api->server)->stats.matches_ended};
}

/* A stream that this node has never seen counts as one, since its outbox is not filled yet. */
static void count(const struct transaction *transaction, void *context) {
    struct drain *drain = context;
    drain->unpublished = 0;
    for (enum record_stream stream = 0; stream < STREAM_COUNT; stream++) {
        if (stream == STREAM_KEYS && !drain->counts_keys) continue;
        drain->unpublished += stream_mark_read(transaction->database, stream).generation
                                  ? outbox_count(transaction->database, stream)
                                  : 1;
    }
}

static void on_counted(void *context, const struct dg_problem *failure) {
    struct drain *drain = context;
    drain->is_published = !failure && drain->unpublished == 0;
    drain->count_ms = server_runtime(drain->api->server)->now_ms + COUNT_EVERY_MS;
}

/* Request keys alone are not worth waiting for a broker that is away. */
static int64_t await_outbox(struct drain *drain, int64_t now_ms) {
    if (drain->is_published) return 0;
    if (now_ms < drain->count_ms) return drain->count_ms;
    drain->counts_keys = cluster_stream_status(drain->api->cluster, STREAM_KEYS).is_current;
    drain->count_ms = NEVER;
    tasks_start(drain->api->tasks, (struct store_work){count, drain}, on_counted);
    return NEVER;
}

/* An empty page shows that the backend has had every match before it. */
static int64_t await_backend(const struct drain *drain, int64_t now_ms) {
    const struct api *api = drain->api;
    uint64_t collected = api->feed_is_read ? api->matches_collected : drain->matches_ended;
    int64_t end_ms =
        drain->idle_ms + (api->feed_is_read ? BACKEND_WAIT_MS : UNSEEN_BACKEND_WAIT_MS);
    return collected == server_runtime(api->server)->stats.matches_ended || now_ms >= end_ms
               ? 0
               : end_ms;
}

static bool awaits_webhooks(const struct drain *drain, int64_t now_ms) {
    return drain->api->webhooks && now_ms < drain->idle_ms + BACKEND_WAIT_MS &&
           !sender_stats(drain->api->webhooks).is_idle;
}

/* Without the log line, an operator sees a server that has nothing to do and does not exit. */
static void begin_idling(struct drain *drain, int64_t now_ms) {
    drain->idle_ms = now_ms;
    int64_t end_ms = drain->api->cluster ? 0 : await_backend(drain, now_ms);
    if (!end_ms) return;
    log_line(LOG_LEVEL_INFO, "awaiting_backend", 0, 0,
             "waiting up to %d s for a backend to read /admin/matches to its end",
             (int)((end_ms - now_ms) / 1000));
}

int64_t drain_advance(struct drain *drain) {
    const struct runtime *runtime = server_runtime(drain->api->server);
    if (runtime->stats.matches_running > 0) return NEVER;
    if (!drain->idle_ms) begin_idling(drain, runtime->now_ms);
    if (awaits_webhooks(drain, runtime->now_ms)) return runtime->now_ms + COUNT_EVERY_MS;
    return drain->api->cluster ? await_outbox(drain, runtime->now_ms)
                               : await_backend(drain, runtime->now_ms);
}

static void report(const struct transaction *transaction, void *context) {
    struct database *database = transaction->database;
    struct drain drain = {0};
    (void)context;
    count(transaction, &drain);
    if (drain.unpublished == 0) return;
    log_line(LOG_LEVEL_WARNING, "outbox_left", 0, 0,
             "the cluster lacks at least %d summaries, %d replays and %d changes to bans%s; start "
             "this node again on this folder while the broker is up",
             outbox_count(database, STREAM_MATCHES), outbox_count(database, STREAM_EVENTS),
             outbox_count(database, STREAM_MODERATION),
             stream_mark_read(database, STREAM_MATCHES).generation
                 ? ""
                 : ", and all of this node's history");
}

void drain_report_outbox(struct store *store) {
    struct dg_problem problem;
    if (!store_transact(store, (struct store_work){report}, &problem))
        log_line(LOG_LEVEL_WARNING, "outbox_left", 0, 0, "cannot read the outbox: %s",
                 problem.text);
}
