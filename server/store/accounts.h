/* Reads what the store knows of accounts. Each function writes a JSON object without its closing
 * brace, as reader.h's do. */
#ifndef DG_SERVER_STORE_ACCOUNTS_H
#define DG_SERVER_STORE_ACCOUNTS_H

#include "server/store/reader.h"

/* The fields of an item of `games`, and of `accounts`. */
extern const struct dg_schema account_game_schema, account_share_schema;

/* Its totals and bests, and its newest `limit` matches that ended before `before_ms`, unless that
 * is 0. Writes nothing and returns false if no stored match has the account. */
bool accounts_begin_one(struct database *database, const char *account, int64_t before_ms,
                        int32_t limit, FILE *out);
/* The accounts with the highest share of perfect swings in 100 or more ranked turns. */
void accounts_begin_most_perfect(struct database *database, int64_t after, int32_t limit,
                                 FILE *out);

#endif
