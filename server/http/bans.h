/* The banned addresses, as the loop enforces them. The store is their record, and this follows it.
 */
#ifndef DG_SERVER_BANS_H
#define DG_SERVER_BANS_H

#include "server/http/api.h"
#include "server/store/ban_records.h"

enum { BANS_MAX = 1024 };

struct bans;

struct ban_list {
    int32_t count;
    struct ban items[BANS_MAX];
};

extern const struct dg_schema ban_schema, ban_list_schema;

/* Start-up only; it blocks. Adds those of the folder's bans.json, if there is one, and enforces
 * them all. NULL on failure. */
struct bans *bans_open(struct api *api, struct dg_problem *problem);
/* After the store's tasks are closed. */
void bans_close(struct bans *bans);
/* Call it in each turn of the loop. Returns when it next has work. */
int64_t bans_advance(struct bans *bans);

const struct ban_list *bans_list(const struct bans *bans);
/* False for a node that has never had its cluster's bans. */
bool bans_are_known(const struct bans *bans);
/* Bans a range, in place of any ban on the same one, or lifts its ban. That holds at once, and
 * `reply` is answered when it is stored. Returns false if it was refused. */
bool bans_change(struct bans *bans, struct ban ban, struct api_reply reply);

#endif
