/* The banned addresses, kept in the data folder. */
#ifndef DG_SERVER_BANS_H
#define DG_SERVER_BANS_H

#include "server/session/server.h"

enum { BANS_MAX = 1024 };

struct ban {
    char address[ADDRESS_TEXT_BYTES]; /* Or a range. */
    char reason[DG_DATA_BYTES];
    int64_t since_s;
};

struct bans {
    const char *folder;
    int32_t count;
    struct ban items[BANS_MAX];
    struct ip_range ranges[BANS_MAX];
};

extern const struct dg_schema ban_schema, bans_schema;

/* A folder with no file has no bans. `folder` must outlive `bans`. */
bool bans_load(struct bans *bans, const char *folder, struct dg_problem *problem);
bool bans_save(const struct bans *bans, struct dg_problem *problem);
/* Replaces any ban on the same range. */
bool bans_add(struct bans *bans, const struct ban *ban, struct dg_problem *problem);
bool bans_remove(struct bans *bans, const char *address, struct dg_problem *problem);
/* Makes the server refuse these addresses. Call it again after each change. */
void bans_enforce(const struct bans *bans, struct server *server);

#endif
