/* How this node's two NATS connections are made, and whether the broker will do. */
#ifndef DG_SERVER_CLUSTER_BROKER_H
#define DG_SERVER_CLUSTER_BROKER_H

#include "proto/problem.h"

#include <nats/nats.h>

/* The NATS subjects. The number is the version of what travels on them, whose schemas only grow at
 * their ends. */
#define SUBJECT_ROOT "dinger.1."
#define SUBJECT_HEARTBEATS SUBJECT_ROOT "cards"
#define SUBJECT_NODE SUBJECT_ROOT "node."
#define SUBJECT_ROOM SUBJECT_ROOT "room."

enum {
    BROKER_RETRY_MS = 250,
    BROKER_PATIENCE_MS = 2000, /* For a connection, a write, a request and the gap between pings. */
};

/* Files that are not used are empty strings. */
struct broker_settings {
    const char *url; /* Or several, with commas between. */
    const char *credentials_file, *ca_file, *certificate_file, *key_file;
};

/* Options to which the caller adds its callbacks, and which it destroys. NULL on failure. */
natsOptions *broker_options(const struct broker_settings *settings, struct dg_problem *problem);
/* Connects for a moment. Returns false, and says what to change, if the broker refuses this node or
 * lacks something that it needs. A broker that is merely away passes. */
bool broker_check(const struct broker_settings *settings, struct dg_problem *problem);

/* These return false if that is why a call failed, and say what to change. The first takes the
 * outcome of connecting. */
bool broker_has_accepted(natsStatus status, struct dg_problem *problem);
bool broker_has_permitted(natsConnection *connection, struct dg_problem *problem);
bool broker_has_jetstream(natsStatus status, jsErrCode code, struct dg_problem *problem);

#endif
