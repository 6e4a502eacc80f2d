/* A flight is all the requests for one path and query, and has at most one query running.
 *
 * A request that comes while the query runs waits for the next one. So no answer is older than its
 * request, as a cached one would be, and a viewer's history always reaches the start of its stream.
 *
 * Each query is charged to one waiting address, the payer, which may start no other until it has
 * the answer and a delay has passed. A request that waits holds little more than its connection. */
#include "server/http/single_flight.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/http/forward.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <uthash.h>
#include <utlist.h>

enum {
    /* This bounds the answers that are being built, here and on other nodes. */
    QUERIES_OPEN_MAX = 8,
    /* The payer's delay is the time that its query took, plus a time for each byte of the answer.
     * The first part has a limit, since a silent node is not the payer's fault. */
    DELAY_FOR_TIME_MS_MAX = 250,
    DELAY_BYTES_PER_MS = 8192,
};

struct waiter {
    struct exchange *exchange;
    struct requester *requester;
    struct flight *flight;
    struct waiter *prev, *next; /* Among its requester's. */
    struct waiter *prev_in_flight, *next_in_flight;
};

struct requester {
    struct ip subscriber;
    bool is_trusted;
    struct waiter *waiters;
    int32_t waiter_count, queries_open;
    uint64_t ready_ms;
    UT_hash_handle hh;
};

struct flight {
    struct single_flight *group;
    char *key, *path;
    cJSON *query;
    struct waiter *waiters;
    size_t count, asked;     /* The first `asked` await the open query. */
    struct requester *payer; /* NULL unless a query is open. */
    uint64_t asked_ms;
    UT_hash_handle hh;
};

struct single_flight {
    uv_loop_t *loop;
    struct api *api;
    const struct config *config;
    struct flight *by_key;
    struct requester *requesters; /* In the order of their turns. */
    int32_t queries_open;
};

static struct exchange *take_first_waiter(struct flight *flight) {
    struct waiter *waiter = flight->waiters;
    struct exchange *exchange = waiter->exchange;
    DL_DELETE2(flight->waiters, waiter, prev_in_flight, next_in_flight);
    DL_DELETE(waiter->requester->waiters, waiter);
    waiter->requester->waiter_count--;
    flight->count--;
    free(waiter);
    return exchange;
}

static void free_flight(struct single_flight *group, struct flight *flight) {
    while (flight->waiters) take_first_waiter(flight);
    HASH_DEL(group->by_key, flight);
    cJSON_Delete(flight->query);
    free(flight->path);
    free(flight->key);
    free(flight);
}

static void charge_payer(struct flight *flight, size_t answer_bytes) {
    uint64_t now_ms = uv_now(flight->group->loop), took_ms = now_ms - flight->asked_ms;
    if (took_ms > DELAY_FOR_TIME_MS_MAX) took_ms = DELAY_FOR_TIME_MS_MAX;
    if (!flight->payer->is_trusted)
        flight->payer->ready_ms = now_ms + took_ms + answer_bytes / DELAY_BYTES_PER_MS;
    flight->payer->queries_open--;
    flight->group->queries_open--;
    flight->payer = NULL;
}

static void on_answer(void *context, unsigned status, const char *json, size_t length) {
    struct flight *flight = context;
    assert(flight->payer && flight->asked <= flight->count);
    charge_payer(flight, length);
    struct exchange **exchanges = must_allocate(flight->asked * sizeof(struct exchange *));
    for (size_t i = 0; i < flight->asked; i++) exchanges[i] = take_first_waiter(flight);
    exchange_answer_all(exchanges, flight->asked, status, json, length);
    free(exchanges);
    if (!flight->waiters) free_flight(flight->group, flight);
}

/* The answer may come, and free the flight, while the request is still being read. */
static void start_query(struct flight *flight, struct requester *payer) {
    char *path = must_have(strdup(flight->path));
    cJSON *query = must_have(cJSON_Duplicate(flight->query, true));
    flight->asked = flight->count;
    flight->asked_ms = uv_now(flight->group->loop);
    flight->payer = payer;
    payer->queries_open++;
    flight->group->queries_open++;
    forward_request(flight->group->api,
                    &(struct api_request){.method = "GET", .path = path, .query = query},
                    (struct api_reply){on_answer, flight});
    cJSON_Delete(query);
    free(path);
}

/* The flight whose query the requester would start once its delay has passed, or NULL. */
static struct flight *next_flight(const struct requester *requester) {
    if (requester->queries_open && !requester->is_trusted) return NULL;
    for (const struct waiter *waiter = requester->waiters; waiter; waiter = waiter->next)
        if (!waiter->flight->payer) return waiter->flight;
    return NULL;
}

uint64_t single_flight_advance(struct single_flight *group) {
    uint64_t now_ms = uv_now(group->loop), due_ms = UINT64_MAX;
    struct requester *requester = group->requesters;
    for (unsigned left = HASH_COUNT(group->requesters);
         requester && left > 0 && group->queries_open < QUERIES_OPEN_MAX; left--) {
        assert((requester == group->requesters) == !requester->hh.prev);
        struct requester *next = requester->hh.next;
        struct flight *flight = next_flight(requester);
        bool is_ready = requester->ready_ms <= now_ms;
        if (is_ready && !requester->waiters) {
            HASH_DEL(group->requesters, requester);
            free(requester);
        } else if (is_ready && flight) {
            HASH_DEL(group->requesters, requester);
            HASH_ADD(hh, group->requesters, subscriber, sizeof requester->subscriber, requester);
            start_query(flight, requester);
        } else if (flight && requester->ready_ms < due_ms) {
            due_ms = requester->ready_ms;
        }
        requester = next;
    }
    return due_ms;
}

static struct requester *find_requester(struct single_flight *group, const struct ip *client) {
    struct ip subscriber = ip_subscriber(client);
    struct requester *requester;
    HASH_FIND(hh, group->requesters, &subscriber, sizeof subscriber, requester);
    if (requester) return requester;
    requester = must_allocate(sizeof *requester);
    requester->subscriber = subscriber;
    requester->is_trusted = config_ranges_contain(&group->config->trusted, client);
    HASH_ADD(hh, group->requesters, subscriber, sizeof requester->subscriber, requester);
    return requester;
}

/* The query goes first, because its JSON shows where it ends. A match's id may be in any letter
 * case, but a tag may not. */
static char *key_of(const char *path, const cJSON *query) {
    char *json = must_have(cJSON_PrintUnformatted(query)), *key;
    int length = asprintf(&key, "%s%s", json, path);
    int path_offset = (int)strlen(json);
    free(json);
    for (int i = path_offset; i < length; i++) key[i] = (char)tolower((unsigned char)key[i]);
    return must_have(length < 0 ? NULL : key);
}

static struct flight *find_flight(struct single_flight *group, const char *path,
                                  const cJSON *query) {
    char *key = key_of(path, query);
    struct flight *flight;
    HASH_FIND_STR(group->by_key, key, flight);
    if (flight) {
        free(key);
        return flight;
    }
    flight = must_allocate(sizeof *flight);
    *flight = (struct flight){group, key, must_have(strdup(path)),
                              must_have(cJSON_Duplicate(query, true))};
    HASH_ADD_KEYPTR(hh, group->by_key, key, strlen(key), flight);
    return flight;
}

static void add_waiter(struct flight *flight, struct requester *requester,
                       struct exchange *exchange) {
    struct waiter *waiter = must_allocate(sizeof *waiter);
    *waiter = (struct waiter){exchange, requester, flight};
    DL_APPEND(requester->waiters, waiter);
    DL_APPEND2(flight->waiters, waiter, prev_in_flight, next_in_flight);
    requester->waiter_count++;
    flight->count++;
}

static cJSON *keep_described(const cJSON *query, const struct dg_schema *schema) {
    cJSON *kept = must_have(cJSON_CreateObject());
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->fields[i].name, *last = NULL;
        const cJSON *parameter;
        cJSON_ArrayForEach(parameter, query) {
            if (dg_text_equal_caseless(name, parameter->string) && parameter->valuestring[0])
                last = parameter->valuestring;
        }
        if (last) cJSON_AddStringToObject(kept, name, last);
    }
    return kept;
}

void single_flight_request(struct single_flight *group, struct exchange *exchange,
                           const struct api_request *request, const struct dg_schema *parameters) {
    cJSON *query = keep_described(request->query, parameters);
    struct ip client = exchange_client(exchange);
    struct requester *requester = find_requester(group, &client);
    /* The limit on an address's connections does not reach a client behind a proxy. */
    if (requester->is_trusted ||
        requester->waiter_count < group->config->http_address_connections_max)
        add_waiter(find_flight(group, request->path, query), requester, exchange);
    else
        api_fail(exchange_reply(exchange), 429, dg_error_name(DG_RATE_LIMITED),
                 "Too many requests from this address are waiting.");
    cJSON_Delete(query);
}

struct single_flight *single_flight_create(uv_loop_t *loop, struct api *api,
                                           const struct config *config) {
    struct single_flight *group = must_allocate(sizeof *group);
    *group = (struct single_flight){loop, api, config};
    return group;
}

void single_flight_destroy(struct single_flight *group) {
    if (!group) return;
    while (group->by_key) {
        assert(!group->by_key->payer && !group->by_key->hh.prev);
        free_flight(group, group->by_key);
    }
    struct requester *requester = group->requesters;
    HASH_CLEAR(hh, group->requesters);
    while (requester) {
        struct requester *next = requester->hh.next;
        free(requester);
        requester = next;
    }
    free(group);
}
