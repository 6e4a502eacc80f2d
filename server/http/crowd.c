/* Keeps one question open for each path and query, however many ask.
 *
 * Whoever comes while it is open waits for the next. So no answer is older than its request, as a
 * cached one would be, and a viewer's history always reaches the start of its stream. */
#include "server/http/crowd.h"

#include "server/api/across.h"
#include "server/memory.h"

#include <cjson/cJSON.h>
#include <uthash.h>

struct crowd {
    struct crowd **table;
    struct api *api;
    char *key, *path;
    cJSON *query;
    /* The first `asked` await the open question. The port's limit on connections bounds them. */
    struct exchange **exchanges;
    size_t count, asked;
    UT_hash_handle hh;
};

static void ask(struct crowd *crowd);

static void on_answer(void *context, unsigned status, const char *json, size_t length) {
    struct crowd *crowd = context;
    exchange_answer_all(crowd->exchanges, crowd->asked, status, json, length);
    crowd->count -= crowd->asked;
    if (crowd->count) {
        memmove(crowd->exchanges, crowd->exchanges + crowd->asked,
                crowd->count * sizeof(struct exchange *));
        ask(crowd);
        return;
    }
    HASH_DEL(*crowd->table, crowd);
    cJSON_Delete(crowd->query);
    free(crowd->exchanges);
    free(crowd->path);
    free(crowd->key);
    free(crowd);
}

/* The answer may come, and free the crowd, while the request is still being read. */
static void ask(struct crowd *crowd) {
    char *path = must_have(strdup(crowd->path));
    cJSON *query = must_have(cJSON_Duplicate(crowd->query, true));
    crowd->asked = crowd->count;
    across_answer(crowd->api, &(struct api_request){.method = "GET", .path = path, .query = query},
                  (struct api_reply){on_answer, crowd});
    cJSON_Delete(query);
    free(path);
}

/* The query goes first, because its JSON shows where it ends. */
static char *key_of(const struct api_request *request) {
    char *query = must_have(cJSON_PrintUnformatted(request->query)), *key;
    int length = asprintf(&key, "%s%s", query, request->path);
    free(query);
    return must_have(length < 0 ? NULL : key);
}

void crowd_ask(struct crowd **table, struct api *api, struct exchange *exchange,
               const struct api_request *request) {
    char *key = key_of(request);
    struct crowd *crowd;
    HASH_FIND_STR(*table, key, crowd);
    if (crowd) {
        free(key);
    } else {
        crowd = must_allocate(sizeof *crowd);
        *crowd = (struct crowd){table, api, key, must_have(strdup(request->path)),
                                must_have(cJSON_Duplicate(request->query, true))};
        HASH_ADD_KEYPTR(hh, *table, key, strlen(key), crowd);
    }
    crowd->exchanges =
        must_resize(crowd->exchanges, (crowd->count + 1) * sizeof(struct exchange *));
    crowd->exchanges[crowd->count++] = exchange;
    if (!crowd->asked) ask(crowd);
}
