#include "server/http/idempotency.h"

#include "proto/text.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/cluster/cluster.h"
#include "server/http/request.h"
#include "server/http/response.h"
#include "server/store/records.h"
#include "server/store/request_keys.h"
#include "server/store/tasks.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <uthash.h>
#include <utlist.h>

/* Answers that the disk would not take stay in memory, up to this many. */
enum { UNSAVED_MAX = 1024 };
enum { CLAIM_WAIT_MS = 3000 };

struct waiter {
    struct api_reply reply;
    struct waiter *next;
};

/* A request that is running, or whose answer could not be stored. */
struct keyed_request {
    char id[RECORD_ID_BYTES], digest[RECORD_ID_BYTES];
    struct api *api;
    struct api_request request; /* A copy, which this owns. */
    request_runner *run;
    struct waiter *waiters; /* NULL once it is answered. */
    int64_t answered_ms;
    struct request_key key;
    struct record record;
    UT_hash_handle hh;
    /* While a claim is awaited. */
    int64_t claim_ends_ms;
    uint32_t changes_seen;
    struct keyed_request *prev, *next;
};

static void digest_request(const struct api_request *request, char text[RECORD_ID_BYTES]) {
    char *query = must_have(cJSON_PrintUnformatted(request->query));
    char *body =
        must_have(strndup(request->body_length ? request->body : "", request->body_length));
    secret_format(digest_of_texts((const char *[]){request->path, query, body, NULL}).bytes, text);
    free(query);
    free(body);
}

static void forget(struct keyed_request *keyed) {
    HASH_DEL(keyed->api->keyed, keyed);
    request_free(&keyed->request);
    free(keyed->record.bytes);
    free(keyed);
}

static void answer_waiters(struct keyed_request *keyed, unsigned status, const char *json,
                           size_t length) {
    for (struct waiter *waiter; (waiter = keyed->waiters); free(waiter)) {
        keyed->waiters = waiter->next;
        waiter->reply.done(waiter->reply.context, status, json, length);
    }
}

static void finish(void *context, unsigned status, const char *json, size_t length) {
    answer_waiters(context, status, json, length);
    forget(context);
}

static void refuse_reuse(struct api_reply reply) {
    api_fail(reply, 422, "key_reused", "This Idempotency-Key was used for another request.");
}

static void give_answer(const struct request_key *key, struct api_reply reply) {
    reply.done(reply.context, (unsigned)key->status, key->answer, strlen(key->answer));
}

/* ---- Keeping the answer ---- */

static bool note_answer(struct keyed_request *keyed, unsigned status, const char *json,
                        size_t length) {
    if (status == 429 || status >= 500 || length >= sizeof keyed->key.answer) return false;
    keyed->key = (struct request_key){.status = (int32_t)status};
    DG_TEXT_COPY(keyed->key.request, keyed->digest);
    memcpy(keyed->key.answer, json, length);
    free(keyed->record.bytes);
    keyed->record = request_key_record(keyed->id, &keyed->key);
    return true;
}

const struct record *idempotency_record(const struct api_request *request, const char *json,
                                        size_t length) {
    struct keyed_request *keyed = request->keyed;
    return keyed && note_answer(keyed, 200, json, length) ? &keyed->record : NULL;
}

static void save(const struct transaction *transaction, void *context) {
    const struct keyed_request *keyed = context;
    records_add(transaction, &keyed->record);
}

static void on_saved(void *context, const struct dg_problem *failure) {
    struct keyed_request *keyed = context;
    struct api *api = keyed->api;
    answer_waiters(keyed, (unsigned)keyed->key.status, keyed->key.answer,
                   strlen(keyed->key.answer));
    keyed->answered_ms = server_runtime(api->server)->now_ms;
    if (!failure) {
        forget(keyed);
    } else if (HASH_COUNT(api->keyed) > UNSAVED_MAX) {
        struct keyed_request *oldest = api->keyed;
        while (oldest->waiters) oldest = oldest->hh.next;
        forget(oldest);
    }
}

static void on_answer(void *context, unsigned status, const char *json, size_t length) {
    struct keyed_request *keyed = context;
    if (keyed->api->tasks && note_answer(keyed, status, json, length))
        tasks_start(keyed->api->tasks, (struct store_work){save, keyed, .writes = true}, on_saved);
    else
        finish(keyed, status, json, length);
}

/* ---- Looking the key up ---- */

static void look_up(const struct transaction *transaction, void *context) {
    struct keyed_request *keyed = context;
    keyed->key = (struct request_key){0};
    request_key_find(transaction, keyed->id, &keyed->key);
}

static void on_looked_up(void *context, const struct dg_problem *failure) {
    struct keyed_request *keyed = context;
    struct api_reply last = {finish, keyed};
    if (failure)
        response_refuse(last, DG_STORAGE_FAILED, failure->text);
    else if (keyed->key.request[0] && strcmp(keyed->key.request, keyed->digest) != 0)
        refuse_reuse(last);
    else if (keyed->key.status)
        give_answer(&keyed->key, last);
    else if (server_runtime(keyed->api->server)->stopping)
        response_refuse(last, DG_SHUTTING_DOWN, NULL);
    else if (keyed->claim_ends_ms && !keyed->key.is_placed)
        DL_APPEND(keyed->api->claiming, keyed);
    else
        keyed->run(keyed->api, &keyed->request, (struct api_reply){on_answer, keyed});
}

static void start_lookup(struct keyed_request *keyed) {
    struct api *api = keyed->api;
    if (api->cluster) keyed->changes_seen = cluster_stream_changes(api->cluster, STREAM_KEYS);
    tasks_start(api->tasks, (struct store_work){look_up, keyed}, on_looked_up);
}

/* ---- Claims ---- */

const char *idempotency_claimed_node(const struct api_request *request) {
    return request->keyed && request->keyed->key.is_placed ? request->keyed->key.node : NULL;
}

static void propose(const struct transaction *transaction, void *context) {
    save(transaction, context);
    look_up(transaction, context);
}

void idempotency_claim(const struct api_request *request, const char *node) {
    struct keyed_request *keyed = request->keyed;
    struct request_key claim = {0};
    DG_TEXT_COPY(claim.request, keyed->digest);
    DG_TEXT_COPY(claim.node, node);
    keyed->record = request_key_record(keyed->id, &claim);
    keyed->claim_ends_ms = server_runtime(keyed->api->server)->now_ms + CLAIM_WAIT_MS;
    tasks_start(keyed->api->tasks, (struct store_work){propose, keyed, .writes = true},
                on_looked_up);
}

int64_t idempotency_advance(struct api *api) {
    int64_t now_ms = server_runtime(api->server)->now_ms, due_ms = NEVER;
    struct keyed_request *keyed, *next;
    DL_FOREACH_SAFE(api->claiming, keyed, next) {
        if (now_ms >= keyed->claim_ends_ms) {
            DL_DELETE(api->claiming, keyed);
            api_fail((struct api_reply){finish, keyed}, 503, "broker_unavailable",
                     "The nodes cannot agree on this Idempotency-Key while JetStream is away, so "
                     "nothing was done. Try again, or name a node and use a new key.");
        } else if (keyed->changes_seen != cluster_stream_changes(api->cluster, STREAM_KEYS)) {
            DL_DELETE(api->claiming, keyed);
            start_lookup(keyed);
        } else {
            due_ms = earliest(due_ms, keyed->claim_ends_ms);
        }
    }
    return due_ms;
}

/* ---- Requests ---- */

static bool is_valid(const char *key) {
    size_t length = 0;
    while (isascii(key[length]) && isprint(key[length])) length++;
    return length > 0 && length <= IDEMPOTENCY_KEY_LENGTH_MAX && !key[length];
}

static struct keyed_request *find(struct api *api, const char *id) {
    struct keyed_request *keyed;
    HASH_FIND_STR(api->keyed, id, keyed);
    if (!keyed || keyed->waiters ||
        server_runtime(api->server)->now_ms - keyed->answered_ms < REQUEST_KEY_KEPT_MS)
        return keyed;
    forget(keyed);
    return NULL;
}

static void add_waiter(struct keyed_request *keyed, struct api_reply reply) {
    struct waiter *waiter = must_allocate(sizeof *waiter);
    waiter->reply = reply;
    LL_PREPEND(keyed->waiters, waiter);
}

void idempotency_run(struct api *api, const struct api_request *request, const char *scope,
                     request_runner *run, struct api_reply reply) {
    if (!request->key) {
        run(api, request, reply);
        return;
    }
    char id[RECORD_ID_BYTES], digest[RECORD_ID_BYTES];
    secret_format(digest_of_texts((const char *[]){request->key, scope, NULL}).bytes, id);
    digest_request(request, digest);
    struct keyed_request *keyed = find(api, id);
    if (!is_valid(request->key)) {
        response_refuse(reply, DG_BAD_MESSAGE,
                        "Idempotency-Key: must be 1 to 255 printable ASCII characters");
    } else if (keyed && strcmp(keyed->digest, digest) != 0) {
        refuse_reuse(reply);
    } else if (keyed && !keyed->waiters) {
        give_answer(&keyed->key, reply);
    } else if (keyed) {
        add_waiter(keyed, reply);
    } else {
        keyed = must_allocate(sizeof *keyed);
        *keyed = (struct keyed_request){.api = api, request_copy(request), run};
        keyed->request.keyed = keyed;
        DG_TEXT_COPY(keyed->id, id);
        DG_TEXT_COPY(keyed->digest, digest);
        HASH_ADD_STR(api->keyed, id, keyed);
        add_waiter(keyed, reply);
        start_lookup(keyed);
    }
}

bool idempotency_is_busy(const struct api *api) {
    const struct keyed_request *keyed = api->keyed;
    while (keyed && !keyed->waiters) keyed = keyed->hh.next;
    return keyed != NULL;
}

void idempotency_free(struct api *api) {
    while (api->keyed)
        response_refuse((struct api_reply){finish, api->keyed}, DG_SHUTTING_DOWN, NULL);
}
