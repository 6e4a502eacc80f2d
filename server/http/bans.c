#include "server/http/bans.h"

#include "proto/json.h"
#include "server/base/memory.h"
#include "server/base/paths.h"
#include "server/base/timers.h"
#include "server/cluster/cluster.h"
#include "server/config/values.h"
#include "server/http/response.h"
#include "server/store/records.h"
#include "server/store/tasks.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

enum { RETRY_MS = 1000 };

static const struct dg_field ban_fields[] = {
    {DG_TEXT(struct ban, address, "address"), .min = 1},
    {DG_TEXT(struct ban, reason, "reason"), .flags = DG_DEFAULTED},
    {DG_INT(struct ban, since_s, "since_s", 0, DG_INT_MAX), .flags = DG_DEFAULTED},
};
const struct dg_schema ban_schema = {DG_SCHEMA("ban", ban_fields)};

static const struct dg_field list_fields[] = {
    {DG_LIST(struct ban_list, items, count, "bans", ban_schema, 0)},
};
const struct dg_schema ban_list_schema = {DG_SCHEMA("bans", list_fields)};

/* A change that is not stored yet. */
struct change {
    struct bans *bans;
    struct ban ban;
    struct api_reply reply; /* Until it is answered. */
    bool has_failed;
    struct change *prev, *next;
};

struct bans {
    struct api *api;
    struct ban_list list;
    struct ip_range ranges[BANS_MAX];   /* One for each in the list. */
    struct ip_range enforced[BANS_MAX]; /* Nobody who is connected is within these. */
    size_t enforced_count;
    int64_t newest_version, retry_ms;
    struct change *unsaved;
    uint32_t stream_changes;
    bool are_known, is_outdated, is_loading;
    /* A load's own, until it is done. */
    struct ban_list loaded;
    int64_t loaded_version;
    bool loads_all;
};

/* ---- The list ---- */

/* Its index, or `count` if it is not there. */
static size_t find_range(const struct ip_range *ranges, size_t count,
                         const struct ip_range *range) {
    size_t i = 0;
    while (i < count && !(ranges[i].prefix_bits == range->prefix_bits &&
                          ip_ranges_contain(&ranges[i], 1, &range->first)))
        i++;
    return i;
}

static int32_t find(const struct bans *bans, const struct ip_range *range) {
    return (int32_t)find_range(bans->ranges, (size_t)bans->list.count, range);
}

static void edit(struct bans *bans, const struct ban *ban) {
    struct ban_list *list = &bans->list;
    struct ip_range range;
    if (!ip_range_parse(ban->address, &range)) return;
    int32_t i = find(bans, &range);
    if (i < list->count) {
        size_t later = (size_t)(--list->count - i);
        memmove(&list->items[i], &list->items[i + 1], later * sizeof *list->items);
        memmove(&bans->ranges[i], &bans->ranges[i + 1], later * sizeof *bans->ranges);
    }
    if (ban->lifted || list->count == BANS_MAX) return;
    list->items[list->count] = *ban;
    bans->ranges[list->count++] = range;
}

/* The list keeps its order, so each search begins where the last one ended. */
static size_t find_unenforced(const struct bans *bans, struct ip_range *added) {
    size_t count = 0, from = 0;
    for (int32_t i = 0; i < bans->list.count; i++) {
        size_t at =
            from + find_range(bans->enforced + from, bans->enforced_count - from, &bans->ranges[i]);
        if (at == bans->enforced_count)
            added[count++] = bans->ranges[i];
        else
            from = at + 1;
    }
    return count;
}

/* Only a new ban is worth a look at everyone who is connected. */
static void enforce(struct bans *bans) {
    struct api *api = bans->api;
    struct ip_range added[BANS_MAX];
    size_t count = find_unenforced(bans, added);
    bans->enforced_count = (size_t)bans->list.count;
    memcpy(bans->enforced, bans->ranges, sizeof bans->enforced);
    sessions_set_bans(server_sessions(api->server), bans->enforced, bans->enforced_count);
    if (!count) return;
    sessions_dismiss_banned(server_sessions(api->server), added, count);
    if (api->bans_added && !server_runtime(api->server)->stopping)
        api->bans_added(api->context, added, count);
}

/* ---- Following the store ---- */

static void load(const struct transaction *transaction, void *context) {
    struct bans *bans = context;
    bans->loaded.count = ban_records_read(transaction->database, bans->loaded.items, BANS_MAX);
    bans->loaded_version = ban_records_newest_version(transaction->database);
}

static struct store_work begin_load(struct bans *bans) {
    const struct cluster *cluster = bans->api->cluster;
    bans->loads_all = !cluster || cluster_stream_status(cluster, STREAM_MODERATION).has_caught_up;
    if (cluster) bans->stream_changes = cluster_stream_changes(cluster, STREAM_MODERATION);
    bans->is_outdated = false;
    bans->is_loading = true;
    return (struct store_work){load, bans};
}

/* Tasks run in order, so a change is either in what was loaded or still among the unsaved. */
static void on_loaded(void *context, const struct dg_problem *failure) {
    struct bans *bans = context;
    bans->is_loading = false;
    if (failure) {
        bans->is_outdated = true;
        bans->retry_ms = server_runtime(bans->api->server)->now_ms + RETRY_MS;
        return;
    }
    bans->are_known = bans->loads_all;
    bans->newest_version = latest(bans->newest_version, bans->loaded_version);
    bans->list.count = 0;
    for (int32_t i = 0; i < bans->loaded.count; i++) {
        if (ip_range_parse(bans->loaded.items[i].address, &bans->ranges[bans->list.count]))
            bans->list.items[bans->list.count++] = bans->loaded.items[i];
    }
    for (const struct change *change = bans->unsaved; change; change = change->next)
        edit(bans, &change->ban);
    enforce(bans);
}

/* ---- Changes ---- */

static void add_record(const struct transaction *transaction, const struct ban *ban) {
    struct record record = ban_record(ban);
    records_add(transaction, &record);
    free(record.bytes);
}

static void save(const struct transaction *transaction, void *context) {
    const struct change *change = context;
    add_record(transaction, &change->ban);
}

/* The change holds even if it cannot be saved, since a full disk must not shield an abuser. */
static void on_saved(void *context, const struct dg_problem *failure) {
    struct change *change = context;
    struct bans *bans = change->bans;
    struct api_reply reply = change->reply;
    change->reply.done = NULL;
    if (failure) {
        change->has_failed = true;
        bans->retry_ms = server_runtime(bans->api->server)->now_ms + RETRY_MS;
        struct dg_problem problem = *failure;
        dg_problem_in_source(&problem, "the change holds on this server, but is not saved yet");
        if (reply.done) response_refuse(reply, DG_STORAGE_FAILED, problem.text);
        return;
    }
    DL_DELETE(bans->unsaved, change);
    free(change);
    bans->is_outdated = true;
    if (reply.done) response_send_ok(reply);
}

static void start_saving(struct change *change) {
    change->has_failed = false;
    tasks_start(change->bans->api->tasks, (struct store_work){save, change, .writes = true},
                on_saved);
}

bool bans_change(struct bans *bans, struct ban ban, struct api_reply reply) {
    struct ip_range range;
    struct dg_problem problem;
    bool is_valid = value_parse_range(ban.address, &range, &problem);
    if (is_valid && ban.lifted && find(bans, &range) == bans->list.count)
        is_valid = dg_problem_set(&problem, "no ban is on exactly %s", ban.address);
    if (is_valid && find(bans, &range) == BANS_MAX)
        is_valid = dg_problem_set(&problem, "there are already %d bans; lift one first", BANS_MAX);
    if (!is_valid) {
        api_fail(reply, ban.lifted ? 404 : 400,
                 ban.lifted ? "not_found" : dg_error_name(DG_BAD_MESSAGE), problem.text);
        return false;
    }
    ban.version = bans->newest_version =
        latest(bans->newest_version + 1, clock_read_ms(CLOCK_REALTIME));
    struct change *change = must_allocate(sizeof *change);
    *change = (struct change){bans, ban, reply};
    DL_APPEND(bans->unsaved, change);
    start_saving(change);
    edit(bans, &ban);
    enforce(bans);
    return true;
}

int64_t bans_advance(struct bans *bans) {
    const struct api *api = bans->api;
    if (server_runtime(api->server)->now_ms < bans->retry_ms) return bans->retry_ms;
    for (struct change *change = bans->unsaved; change; change = change->next)
        if (change->has_failed) start_saving(change);
    if (bans->is_loading) return NEVER;
    if (api->cluster) {
        bans->is_outdated |=
            bans->stream_changes != cluster_stream_changes(api->cluster, STREAM_MODERATION) ||
            (!bans->are_known &&
             cluster_stream_status(api->cluster, STREAM_MODERATION).has_caught_up);
    }
    if (bans->is_outdated) tasks_start(api->tasks, begin_load(bans), on_loaded);
    return NEVER;
}

/* ---- Opening and closing ---- */

static void add_loaded(const struct transaction *transaction, void *context) {
    const struct ban_list *list = context;
    for (int32_t i = 0; i < list->count; i++) add_record(transaction, &list->items[i]);
}

/* Storage format 1 kept the bans in this file. They have version 0, so any later change holds. */
static bool import_file(struct bans *bans, struct dg_problem *problem) {
    struct ban_list *list = &bans->loaded;
    char path[PATH_MAX];
    if (!paths_join(store_folder(bans->api->store), PATHS_BANS, path, problem)) return false;
    if (access(path, F_OK) != 0 && errno == ENOENT) return true;
    if (!dg_json_read_file(&ban_list_schema, list, path, DG_KEYS_LENIENT, problem)) return false;
    for (int32_t i = 0; i < list->count; i++)
        if (!value_parse_range(list->items[i].address, &bans->ranges[i], problem))
            return dg_problem_in_source(problem, path);
    return store_transact(bans->api->store, (struct store_work){add_loaded, list, .writes = true},
                          problem);
}

struct bans *bans_open(struct api *api, struct dg_problem *problem) {
    struct bans *bans = must_allocate(sizeof *bans);
    bans->api = api;
    if (!import_file(bans, problem) || !store_transact(api->store, begin_load(bans), problem)) {
        free(bans);
        return NULL;
    }
    on_loaded(bans, NULL);
    return bans;
}

void bans_close(struct bans *bans) {
    for (struct change *change = bans ? bans->unsaved : NULL, *next; change; change = next) {
        next = change->next;
        free(change);
    }
    free(bans);
}

const struct ban_list *bans_list(const struct bans *bans) {
    return &bans->list;
}

bool bans_are_known(const struct bans *bans) {
    return bans->are_known;
}
