#include "server/http/erasures.h"

#include "proto/json.h"
#include "server/base/accounts.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/http/response.h"
#include "server/store/erasure.h"
#include "server/store/outbox.h"
#include "server/store/records.h"
#include "server/store/tasks.h"

#include <utlist.h>

enum {
    /* Less than another node waits for an answer. */
    ANSWER_WITHIN_MS = 1000,
    /* After a failure; and in a cluster, where any record that arrives may bring work. */
    LOOK_AGAIN_MS = 500,
    /* Lets the loop write its own commits, which is cheaper than handing them to a thread. */
    PAUSE_MS = 1,
    ROOM_WAIT_MS = 10,
};

struct request {
    struct erasures *erasures;
    char digest[ACCOUNT_DIGEST_BYTES];
    struct api_reply reply;
    int64_t unix_ms, answer_ms;
    struct request *prev, *next;
};

struct erasures {
    struct api *api;
    struct request *waiting; /* Stored, and not yet answered. Oldest first. */
    int64_t due_ms;
    int32_t pending, rewrites;
    /* One task, or some rooms, or the emptying of the log, is awaited at a time. */
    int32_t awaited;
    bool awaits_log, has_failed;
    uint32_t log_request;
    /* A task's own, until it is done. */
    struct step {
        bool writes, finishes;
        int32_t pending, rewrites, finished;
        struct erasure_need need;
    } step;
};

static int64_t now_ms(const struct erasures *erasures) {
    return server_runtime(erasures->api->server)->now_ms;
}

static void answer_oldest(struct erasures *erasures, bool is_done) {
    struct request *request = erasures->waiting;
    DL_DELETE(erasures->waiting, request);
    struct dg_buffer out = response_begin();
    response_put_bool(&out, "ok", true);
    response_put_bool(&out, "done", is_done);
    dg_json_add_text(&out, "digest", request->digest);
    response_send(request->reply, &out);
    free(request);
}

/* ---- Steps ---- */

static void on_room_done(void *context, enum dg_error code, const char *message,
                         struct room *room) {
    (void)code, (void)message, (void)room;
    struct erasures *erasures = context;
    erasures->awaited--;
}

/* If a room closes or fails first, the next step sees what is left. */
static void ask_rooms(struct erasures *erasures, const struct erasure_need *need) {
    const struct directory *directory = server_directory(erasures->api->server);
    for (const struct erased_seat *seat = need->seats; seat < need->seats + need->seat_count;
         seat++) {
        struct room *room = directory_room_after(directory, seat->room - 1);
        if (!room || room_info(room)->id != seat->room || room_info(room)->is_closed) continue;
        erasures->awaited++;
        room_erase_player(room, seat->player, (struct room_reply){on_room_done, erasures});
    }
}

static void take_step(const struct transaction *transaction, void *context) {
    struct step *step = &((struct erasures *)context)->step;
    if (step->finishes) step->finished = erasure_finish(transaction->database);
    if (step->writes) erasure_step(transaction, &step->need);
    step->pending = erasure_count_pending(transaction->database);
    step->rewrites = rewrites_count(transaction->database);
}

static void on_step(void *context, const struct dg_problem *failure) {
    struct erasures *erasures = context;
    const struct step *step = &erasures->step;
    struct api *api = erasures->api;
    erasures->awaited--;
    erasures->due_ms = now_ms(erasures) + LOOK_AGAIN_MS;
    if (failure && !erasures->has_failed)
        log_line(LOG_LEVEL_ERROR, "erasure_failed", 0, 0, "erasures wait: %s", failure->text);
    erasures->has_failed = failure != NULL;
    if (failure) return;
    erasures->pending = step->pending;
    erasures->rewrites = step->rewrites;
    if (step->finished)
        log_line(LOG_LEVEL_INFO, "erased", 0, 0, "accounts erased from this server's files: %d",
                 step->finished);
    if (step->pending) erasures->due_ms = now_ms(erasures) + PAUSE_MS;
    if (!step->pending && !api->cluster) erasures->due_ms = NEVER;
    /* Tasks run in order, so this step has seen every erasure whose request is waiting. */
    while (!step->pending && erasures->waiting) answer_oldest(erasures, true);
    if (server_runtime(api->server)->stopping) return;
    if (step->need.kind == ERASURE_NEEDS_ROOMS) ask_rooms(erasures, &step->need);
    erasures->awaits_log = step->need.kind == ERASURE_NEEDS_EMPTY_LOG;
    if (erasures->awaits_log) erasures->log_request = store_empty_log(api->store);
}

/* Returns when it is next due. */
static int64_t start_step(struct erasures *erasures) {
    const struct api *api = erasures->api;
    if (erasures->awaits_log && !store_has_emptied_log(api->store, erasures->log_request))
        return NEVER;
    if (server_runtime(api->server)->stopping) return NEVER;
    /* A room's answer does not wake the loop. */
    if (erasures->awaited) return erasures->pending ? now_ms(erasures) + ROOM_WAIT_MS : NEVER;
    if (now_ms(erasures) < erasures->due_ms) return erasures->due_ms;
    erasures->step =
        (struct step){.writes = erasures->pending > 0, .finishes = erasures->awaits_log};
    erasures->awaits_log = false;
    erasures->awaited++;
    tasks_start(api->tasks, (struct store_work){take_step, erasures, erasures->step.writes},
                on_step);
    return NEVER;
}

int64_t erasures_advance(struct erasures *erasures) {
    while (erasures->waiting && erasures->waiting->answer_ms <= now_ms(erasures))
        answer_oldest(erasures, false);
    return earliest(start_step(erasures), erasures->waiting ? erasures->waiting->answer_ms : NEVER);
}

/* ---- Requests ---- */

static void save(const struct transaction *transaction, void *context) {
    const struct request *request = context;
    struct record record = erasure_record(transaction->database, request->digest, request->unix_ms);
    records_add(transaction, &record);
    free(record.bytes);
}

static void on_saved(void *context, const struct dg_problem *failure) {
    struct request *request = context;
    struct erasures *erasures = request->erasures;
    if (failure) {
        response_refuse(request->reply, DG_STORAGE_FAILED, failure->text);
        free(request);
        return;
    }
    log_line(LOG_LEVEL_INFO, "admin_erase", 0, 0, "an admin is erasing the account with digest %s",
             request->digest);
    DL_APPEND(erasures->waiting, request);
    erasures->pending++;
    erasures->due_ms = 0;
}

void erasures_add(struct erasures *erasures, const char *account, struct api_reply reply) {
    struct request *request = must_allocate(sizeof *request);
    *request = (struct request){erasures, .reply = reply,
                                runtime_unix_ms(server_runtime(erasures->api->server)),
                                now_ms(erasures) + ANSWER_WITHIN_MS};
    account_digest(account, request->digest);
    tasks_start(erasures->api->tasks, (struct store_work){save, request, .writes = true}, on_saved);
}

int32_t erasures_pending(const struct erasures *erasures) {
    return erasures->pending + erasures->rewrites;
}

struct erasures *erasures_open(struct api *api) {
    struct erasures *erasures = must_allocate(sizeof *erasures);
    erasures->api = api;
    return erasures;
}

void erasures_close(struct erasures *erasures) {
    while (erasures && erasures->waiting) answer_oldest(erasures, false);
    free(erasures);
}
