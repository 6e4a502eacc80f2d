/* The set of accounts that are banned now, by their keys. All zero is empty. */
#ifndef DG_SERVER_BANNED_ACCOUNTS_H
#define DG_SERVER_BANNED_ACCOUNTS_H

#include <stdbool.h>
#include <stdint.h>

struct banned_accounts {
    struct banned_account *table;
};

bool banned_accounts_have(const struct banned_accounts *banned, int64_t key);
/* Returns whether that changed the set. */
bool banned_accounts_set(struct banned_accounts *banned, int64_t key, bool is_banned);
void banned_accounts_clear(struct banned_accounts *banned);

#endif
