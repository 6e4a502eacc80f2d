/* Keeps one question open for each path and query, however many ask.
 *
 * Whoever comes while it is open waits for the next. So no answer is older than its request, as a
 * cached one would be, and a viewer's history always reaches the start of its stream.
 *
 * Each question is paid for by one of its addresses, which opens no other until it has the answer
 * and has rested. A request that waits holds little more than its connection. */
#include "server/http/single_flight.h"

#include "server/base/memory.h"
#include "server/http/across.h"
#include "server/http/listener.h"

#include "server/base/assertion.h"
#include <cjson/cJSON.h>
#include <ctype.h>
#include <uthash.h>
#include <utlist.h>

enum {
    /* This bounds the answers that are being built, here and on other nodes. */
    QUESTIONS_OPEN_MAX = 8,
    /* An address rests for as long as its question took, and in proportion to the answer. The
     * first part has a limit, since a silent node is not the asker's doing. */
    REST_FOR_TIME_MS_MAX = 250,
    REST_BYTES_PER_MS = 8192,
};

struct waiter {
    struct exchange *exchange;
    struct asker *asker;
    struct crowd *crowd;
    struct waiter *prev, *next; /* Among its asker's. */
    struct waiter *prev_in_crowd, *next_in_crowd;
};

struct asker {
    struct ip subscriber;
    bool is_trusted;
    struct waiter *waiters;
    int32_t waiter_count, questions_open;
    uint64_t rests_until_ms;
    UT_hash_handle hh;
};

struct crowd {
    struct crowds *crowds;
    struct api *api;
    char *key, *path;
    cJSON *query;
    struct waiter *waiters;
    size_t count, asked; /* The first `asked` await the open question. */
    struct asker *payer; /* NULL unless a question is open. */
    uint64_t asked_ms;
    UT_hash_handle hh;
};

struct crowds {
    uv_loop_t *loop;
    const struct config *config;
    struct crowd *by_key;
    struct asker *askers; /* In the order of their turns. */
    int32_t questions_open;
};

static struct exchange *take_first_waiter(struct crowd *crowd) {
    struct waiter *waiter = crowd->waiters;
    struct exchange *exchange = waiter->exchange;
    DL_DELETE2(crowd->waiters, waiter, prev_in_crowd, next_in_crowd);
    DL_DELETE(waiter->asker->waiters, waiter);
    waiter->asker->waiter_count--;
    crowd->count--;
    free(waiter);
    return exchange;
}

static void free_crowd(struct crowds *crowds, struct crowd *crowd) {
    while (crowd->waiters) take_first_waiter(crowd);
    HASH_DEL(crowds->by_key, crowd);
    cJSON_Delete(crowd->query);
    free(crowd->path);
    free(crowd->key);
    free(crowd);
}

static void charge_payer(struct crowd *crowd, size_t answer_bytes) {
    uint64_t now_ms = uv_now(crowd->crowds->loop), took_ms = now_ms - crowd->asked_ms;
    if (took_ms > REST_FOR_TIME_MS_MAX) took_ms = REST_FOR_TIME_MS_MAX;
    if (!crowd->payer->is_trusted)
        crowd->payer->rests_until_ms = now_ms + took_ms + answer_bytes / REST_BYTES_PER_MS;
    crowd->payer->questions_open--;
    crowd->crowds->questions_open--;
    crowd->payer = NULL;
}

static void on_answer(void *context, unsigned status, const char *json, size_t length) {
    struct crowd *crowd = context;
    charge_payer(crowd, length);
    struct exchange **exchanges = must_allocate(crowd->asked * sizeof(struct exchange *));
    for (size_t i = 0; i < crowd->asked; i++) exchanges[i] = take_first_waiter(crowd);
    exchange_answer_all(exchanges, crowd->asked, status, json, length);
    free(exchanges);
    if (!crowd->waiters) free_crowd(crowd->crowds, crowd);
}

/* The answer may come, and free the crowd, while the request is still being read. */
static void open_question(struct crowd *crowd, struct asker *payer) {
    char *path = must_have(strdup(crowd->path));
    cJSON *query = must_have(cJSON_Duplicate(crowd->query, true));
    crowd->asked = crowd->count;
    crowd->asked_ms = uv_now(crowd->crowds->loop);
    crowd->payer = payer;
    payer->questions_open++;
    crowd->crowds->questions_open++;
    across_answer(crowd->api, &(struct api_request){.method = "GET", .path = path, .query = query},
                  (struct api_reply){on_answer, crowd});
    cJSON_Delete(query);
    free(path);
}

/* NULL if the asker may open none, whether or not it has rested. */
static struct crowd *next_question(const struct asker *asker) {
    if (asker->questions_open && !asker->is_trusted) return NULL;
    for (const struct waiter *waiter = asker->waiters; waiter; waiter = waiter->next)
        if (!waiter->crowd->payer) return waiter->crowd;
    return NULL;
}

uint64_t crowds_advance(struct crowds *crowds) {
    uint64_t now_ms = uv_now(crowds->loop), due_ms = UINT64_MAX;
    struct asker *asker = crowds->askers;
    for (unsigned left = HASH_COUNT(crowds->askers);
         asker && left > 0 && crowds->questions_open < QUESTIONS_OPEN_MAX; left--) {
        assert((asker == crowds->askers) == !asker->hh.prev);
        struct asker *next = asker->hh.next;
        struct crowd *crowd = next_question(asker);
        bool has_rested = asker->rests_until_ms <= now_ms;
        if (has_rested && !asker->waiters) {
            HASH_DEL(crowds->askers, asker);
            free(asker);
        } else if (has_rested && crowd) {
            HASH_DEL(crowds->askers, asker);
            HASH_ADD(hh, crowds->askers, subscriber, sizeof asker->subscriber, asker);
            open_question(crowd, asker);
        } else if (crowd && asker->rests_until_ms < due_ms) {
            due_ms = asker->rests_until_ms;
        }
        asker = next;
    }
    return due_ms;
}

static struct asker *find_asker(struct crowds *crowds, const struct ip *client) {
    struct ip subscriber = ip_subscriber(client);
    struct asker *asker;
    HASH_FIND(hh, crowds->askers, &subscriber, sizeof subscriber, asker);
    if (asker) return asker;
    asker = must_allocate(sizeof *asker);
    asker->subscriber = subscriber;
    asker->is_trusted = config_ranges_contain(&crowds->config->trusted, client);
    HASH_ADD(hh, crowds->askers, subscriber, sizeof asker->subscriber, asker);
    return asker;
}

/* The query goes first, because its JSON shows where it ends. No id or value depends on its letter
 * case. */
static char *key_of(const char *path, const cJSON *query) {
    char *json = must_have(cJSON_PrintUnformatted(query)), *key;
    int length = asprintf(&key, "%s%s", json, path);
    free(json);
    for (int i = 0; i < length; i++) key[i] = (char)tolower((unsigned char)key[i]);
    return must_have(length < 0 ? NULL : key);
}

static struct crowd *find_crowd(struct crowds *crowds, struct api *api, const char *path,
                                const cJSON *query) {
    char *key = key_of(path, query);
    struct crowd *crowd;
    HASH_FIND_STR(crowds->by_key, key, crowd);
    if (crowd) {
        free(key);
        return crowd;
    }
    crowd = must_allocate(sizeof *crowd);
    *crowd = (struct crowd){crowds, api, key, must_have(strdup(path)),
                            must_have(cJSON_Duplicate(query, true))};
    HASH_ADD_KEYPTR(hh, crowds->by_key, key, strlen(key), crowd);
    return crowd;
}

static void add_waiter(struct crowd *crowd, struct asker *asker, struct exchange *exchange) {
    struct waiter *waiter = must_allocate(sizeof *waiter);
    *waiter = (struct waiter){exchange, asker, crowd};
    DL_APPEND(asker->waiters, waiter);
    DL_APPEND2(crowd->waiters, waiter, prev_in_crowd, next_in_crowd);
    asker->waiter_count++;
    crowd->count++;
}

void crowds_ask(struct crowds *crowds, struct api *api, struct exchange *exchange,
                const struct api_request *request) {
    cJSON *query = api_costly_query(request);
    if (!query) {
        api_answer(api, &(struct api_request){.method = "GET", .path = request->path},
                   exchange_reply(exchange));
        return;
    }
    struct ip client = exchange_client(exchange);
    struct asker *asker = find_asker(crowds, &client);
    /* The limit on an address's connections does not reach a client behind a proxy. */
    if (asker->is_trusted || asker->waiter_count < crowds->config->http_address_connections_max)
        add_waiter(find_crowd(crowds, api, request->path, query), asker, exchange);
    else
        api_fail(exchange_reply(exchange), 429, dg_error_name(DG_RATE_LIMITED),
                 "Too many requests from this address are waiting.");
    cJSON_Delete(query);
}

struct crowds *crowds_create(uv_loop_t *loop, const struct config *config) {
    struct crowds *crowds = must_allocate(sizeof *crowds);
    *crowds = (struct crowds){loop, config};
    return crowds;
}

void crowds_destroy(struct crowds *crowds) {
    while (crowds->by_key) {
        assert(!crowds->by_key->payer && !crowds->by_key->hh.prev);
        free_crowd(crowds, crowds->by_key);
    }
    struct asker *asker = crowds->askers;
    HASH_CLEAR(hh, crowds->askers);
    while (asker) {
        struct asker *next = asker->hh.next;
        free(asker);
        asker = next;
    }
    free(crowds);
}
