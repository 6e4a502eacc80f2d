/* Finds what an account has, such as its seats, by the account's key. */
#ifndef DG_SERVER_ACCOUNT_INDEX_H
#define DG_SERVER_ACCOUNT_INDEX_H

#include <stdint.h>

/* All zero is empty. An empty one holds no memory. */
struct account_index {
    struct indexed_account *table;
};

/* Lives inside what is to be found. All zero is in no index. */
struct account_link {
    struct indexed_account *account;
    struct account_link *prev, *next;
};

/* Files the link under this key alone. The key 0 is no account, and files it under none. */
void account_index_put(struct account_index *index, struct account_link *link, int64_t key);
/* Does nothing if it is in no index. */
void account_index_remove(struct account_link *link);
/* The first of the account's links, from which `next` leads to the rest; or NULL. */
struct account_link *account_index_find(const struct account_index *index, int64_t key);

#endif
