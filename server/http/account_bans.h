/* The banned accounts, as the loop enforces them. The store is their record, and this follows it.
 */
#ifndef DG_SERVER_ACCOUNT_BANS_H
#define DG_SERVER_ACCOUNT_BANS_H

#include "server/http/api.h"
#include "server/store/account_ban_records.h"

struct account_bans;

/* Start-up only; it blocks. Ends the bans that have run out, and enforces the rest. NULL on
 * failure. */
struct account_bans *account_bans_open(struct api *api, struct dg_problem *problem);
/* After the store's tasks are closed. */
void account_bans_close(struct account_bans *bans);
/* Call it in each turn of the loop. Returns when it next has work. */
int64_t account_bans_advance(struct account_bans *bans);

/* Bans an account, in place of any ban that it has, or lifts its ban. That holds at once, and
 * `reply` is answered when it is stored. `ban` needs no digest or version. */
void account_bans_change(struct account_bans *bans, struct account_ban ban, struct api_reply reply);

#endif
