/* The web and admin APIs as plain functions, which any transport can carry: a method, a path, a
 * query and a body go in, and a status and JSON come out, now or later. */
#ifndef DG_SERVER_API_H
#define DG_SERVER_API_H

#include "server/session/server.h"

struct account_bans;
struct bans;
struct cJSON;
struct cluster;
struct erasures;
struct history;
struct keyed_request;
struct net_stats;
struct sender;
struct sockets;
struct streams;
struct tasks;
struct udp;
struct websockets_stats;

/* Everything here must outlive the calls that use it. */
struct api {
    struct server *server;
    struct store *store;
    struct history *history;
    struct history *replays; /* In a cluster: fetches other nodes' matches, apart from the rest. */
    struct tasks *tasks;     /* NULL once the server has stopped. */
    struct keyed_request *keyed, *claiming; /* These belong to idempotency.c. */
    struct cluster *cluster;                /* NULL for a server on its own. */
    struct sender *webhooks;                /* NULL without --webhook. */
    struct bans *bans;
    struct account_bans *account_bans;
    struct erasures *erasures;
    struct streams *streams;
    struct sockets *sockets;
    int32_t connections_max;  /* On each transport. */
    int32_t kept_sockets_max; /* Event streams and WebSockets together, by the open-file limit. */
    const struct catalog *catalog;
    const char *web_url;
    char *openapi; /* Written when it is first asked for. The daemon frees it. */

    /* Whether a backend has read the feed of matches, and how many had ended by its last page. */
    bool feed_is_read;
    uint64_t matches_collected;

    /* For the metrics. */
    const struct udp *udp;
    const struct net_stats *net;
    const struct websockets_stats *websockets;
    const struct histogram *loop_lag;
    int64_t started_s;
    int32_t viewers;
    bool reload_failed;

    void *context;
    void (*drain)(void *context);
    bool (*reload)(void *context, struct dg_problem *problem);
    void (*bans_added)(void *context, const struct ip_range *ranges, size_t count);
};

/* Needed only until the function that is given it returns. */
struct api_request {
    bool is_admin; /* The transport has checked the token. */
    const char *method, *path;
    const struct cJSON *query; /* An object of strings, or NULL. */
    const char *body;
    size_t body_length;
    const char *key;             /* An admin POST's Idempotency-Key, or NULL. */
    struct keyed_request *keyed; /* Set once the key is known to be new. */
    /* These are set if it came from another node. */
    bool is_to_all;     /* Every node is asked, so this one answers only for itself. */
    int64_t expires_ms; /* For rpc_has_expired. */
};

/* Called exactly once. The JSON lasts until it returns; a failure's is {"code", "message"}. */
struct api_reply {
    void (*done)(void *context, unsigned status, const char *json, size_t length);
    void *context;
};

#endif
