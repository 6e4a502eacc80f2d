/* Who a player is, beyond their connection and their seat. Each key is a digest, and never 0. */
#ifndef DG_SERVER_IDENTITY_H
#define DG_SERVER_IDENTITY_H

#include "dinger/match.h"
#include "server/base/address.h"

struct identity {
    uint64_t person; /* Of their account, or with no ticket, of their name. */
    uint64_t origin; /* Of the address that they came from. */
    bool has_account;
};

uint64_t identity_of_account(const char *account);
/* `account` may be empty. `ip` is NULL if it is not known. Where `is_shared` says that the address
 * stands for many people, such as a proxy's, the name tells them apart. */
struct identity identity_create(const char *account, const char *name, const struct ip *ip,
                                bool is_shared);

/* Whether a name has a character that shows. */
bool name_is_visible(const char *name);
/* Whether two players' names, with their `namesake` numbers, differ only in letter case, in width,
 * or in characters that show nothing. */
bool names_look_alike(const struct dg_player *first, const struct dg_player *second);

#endif
