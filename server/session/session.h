/* One game client's connection: its dialect, its encryption, its rate and its requests. */
#ifndef DG_SERVER_SESSION_H
#define DG_SERVER_SESSION_H

#include "proto/key.h"
#include "server/session/admission.h"
#include "server/transport/connection.h"

struct sessions;

/* What it points to must outlive the sessions. */
struct sessions_options {
    struct admission *admission;
    struct limiters *limiters;
    const struct dg_key_pair *keys;
    bool allow_json; /* Beyond loopback. */
};

struct sessions *sessions_create(const struct sessions_options *options);
/* Sends nothing and closes no connection, like a crash. */
void sessions_destroy(struct sessions *sessions);
struct connection_handler sessions_handler(struct sessions *sessions);

/* Dismisses those who have stayed outside any room too long. Returns when the next one is due. */
int64_t sessions_expire(struct sessions *sessions);
void sessions_dismiss_all(struct sessions *sessions, enum dg_error reason);
/* Replaces the banned ranges with a copy of these. They keep new connections out. */
void sessions_set_bans(struct sessions *sessions, const struct ip_range *ranges, size_t count);
/* Looks at every session, and dismisses those within these ranges. */
void sessions_dismiss_banned(struct sessions *sessions, const struct ip_range *ranges,
                             size_t count);
bool sessions_is_banned(const struct sessions *sessions, const struct ip *ip);

struct history;
/* Lets clients ask for leaderboards. Close the history before the sessions are destroyed. */
void sessions_set_history(struct sessions *sessions, struct history *history);

#endif
