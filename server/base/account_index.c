#include "server/base/account_index.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"

#include <uthash.h>
#include <utlist.h>

struct indexed_account {
    int64_t key;
    struct account_index *index;
    struct account_link *links; /* Never empty. */
    UT_hash_handle hh;
};

static struct indexed_account *find(const struct account_index *index, int64_t key) {
    struct indexed_account *account;
    HASH_FIND(hh, index->table, &key, sizeof key, account);
    return account;
}

void account_index_put(struct account_index *index, struct account_link *link, int64_t key) {
    account_index_remove(link);
    if (!key) return;
    struct indexed_account *account = find(index, key);
    if (!account) {
        account = must_allocate(sizeof *account);
        *account = (struct indexed_account){key, index};
        HASH_ADD(hh, index->table, key, sizeof key, account);
    }
    link->account = account;
    DL_APPEND(account->links, link);
}

void account_index_remove(struct account_link *link) {
    struct indexed_account *account = link->account;
    if (!account) return;
    DL_DELETE(account->links, link);
    link->account = NULL;
    if (account->links) return;
    assert(account->index->table);
    HASH_DEL(account->index->table, account);
    free(account);
}

struct account_link *account_index_find(const struct account_index *index, int64_t key) {
    const struct indexed_account *account = find(index, key);
    return account ? account->links : NULL;
}
