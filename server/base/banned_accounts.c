#include "server/base/banned_accounts.h"

#include "server/base/memory.h"

#include <uthash.h>

struct banned_account {
    int64_t key;
    UT_hash_handle hh;
};

static struct banned_account *find(const struct banned_accounts *banned, int64_t key) {
    struct banned_account *account;
    HASH_FIND(hh, banned->table, &key, sizeof key, account);
    return account;
}

bool banned_accounts_have(const struct banned_accounts *banned, int64_t key) {
    return find(banned, key) != NULL;
}

bool banned_accounts_set(struct banned_accounts *banned, int64_t key, bool is_banned) {
    struct banned_account *account = find(banned, key);
    if ((account != NULL) == is_banned) return false;
    if (account) {
        HASH_DEL(banned->table, account);
        free(account);
    } else {
        account = must_allocate(sizeof *account);
        account->key = key;
        HASH_ADD(hh, banned->table, key, sizeof key, account);
    }
    return true;
}

void banned_accounts_clear(struct banned_accounts *banned) {
    struct banned_account *account = banned->table;
    HASH_CLEAR(hh, banned->table);
    while (account) {
        struct banned_account *next = account->hh.next;
        free(account);
        account = next;
    }
}
