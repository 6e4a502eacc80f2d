/* Edits the list of bans, and reads and writes its file. */
#include "server/http/bans.h"

#include "proto/json.h"
#include "server/base/memory.h"
#include "server/base/paths.h"
#include "server/config/values.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct dg_field ban_fields[] = {
    {DG_TEXT(struct ban, address, "address"), .min = 1},
    {DG_TEXT(struct ban, reason, "reason"), .flags = DG_DEFAULTED},
    {DG_INT(struct ban, since_s, "since_s", 0, DG_INT_MAX), .flags = DG_DEFAULTED},
};
const struct dg_schema ban_schema = {DG_SCHEMA("ban", ban_fields)};

static const struct dg_field bans_fields[] = {
    {DG_LIST(struct bans, items, count, "bans", ban_schema, 0)},
};
const struct dg_schema bans_schema = {DG_SCHEMA("bans", bans_fields)};

bool bans_load(struct bans *bans, const char *folder, struct dg_problem *problem) {
    bans->folder = folder;
    bans->count = 0;
    char path[PATH_MAX];
    if (!paths_join(folder, PATHS_BANS, path, problem)) return false;
    if (access(path, F_OK) != 0 && errno == ENOENT) return true;
    if (!dg_json_read_file(&bans_schema, bans, path, DG_KEYS_LENIENT, problem)) return false;
    for (int32_t i = 0; i < bans->count; i++)
        if (!value_parse_range(bans->items[i].address, &bans->ranges[i], problem))
            return dg_problem_in_source(problem, path);
    return true;
}

bool bans_save(const struct bans *bans, struct dg_problem *problem) {
    struct dg_buffer out = {must_allocate(DG_JSON_FILE_BYTES_MAX), DG_JSON_FILE_BYTES_MAX};
    _Static_assert(3 * sizeof bans->items < DG_JSON_FILE_BYTES_MAX, "a full list must fit");
    dg_json_write(&bans_schema, bans, 0, &out);
    dg_put_byte(&out, '\n');
    bool saved = paths_write_file(bans->folder, PATHS_BANS, out.bytes, out.length, problem);
    free(out.bytes);
    return saved;
}

/* The ban's index, or `count` if there is no such ban. */
static int32_t find(const struct bans *bans, const struct ip_range *range) {
    int32_t i = 0;
    while (i < bans->count && !(bans->ranges[i].prefix_bits == range->prefix_bits &&
                                ip_ranges_contain(&bans->ranges[i], 1, &range->first)))
        i++;
    return i;
}

bool bans_add(struct bans *bans, const struct ban *ban, struct dg_problem *problem) {
    struct ip_range range;
    if (!value_parse_range(ban->address, &range, problem)) return false;
    int32_t i = find(bans, &range);
    if (i == BANS_MAX)
        return dg_problem_set(problem, "there are already %d bans; lift one first", BANS_MAX);
    bans->items[i] = *ban;
    bans->ranges[i] = range;
    if (i == bans->count) bans->count++;
    return true;
}

bool bans_remove(struct bans *bans, const char *address, struct dg_problem *problem) {
    struct ip_range range;
    if (!value_parse_range(address, &range, problem)) return false;
    int32_t i = find(bans, &range);
    if (i == bans->count) return dg_problem_set(problem, "no ban is on exactly %s", address);
    size_t later = (size_t)(--bans->count - i);
    memmove(&bans->items[i], &bans->items[i + 1], later * sizeof *bans->items);
    memmove(&bans->ranges[i], &bans->ranges[i + 1], later * sizeof *bans->ranges);
    return true;
}

void bans_enforce(const struct bans *bans, struct server *server) {
    sessions_set_bans(server_sessions(server), bans->ranges, (size_t)bans->count);
}
