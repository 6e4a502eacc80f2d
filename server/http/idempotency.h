/* Runs a request that has an Idempotency-Key once, and gives each repeat the first answer. */
#ifndef DG_SERVER_IDEMPOTENCY_H
#define DG_SERVER_IDEMPOTENCY_H

#include "server/http/api.h"

enum { IDEMPOTENCY_KEY_LENGTH_MAX = 255 };

/* Answers exactly once, now or later. */
typedef void request_runner(struct api *api, const struct api_request *request,
                            struct api_reply reply);

/* Calls `run`, now or later, unless the request is a repeat. An answer of 429, or 500 and above, is
 * not kept, so that a retry can succeed. `scope` is empty, or the prefix of this node if the
 * request is its part of one that every node runs. */
void idempotency_run(struct api *api, const struct api_request *request, const char *scope,
                     request_runner *run, struct api_reply reply);
/* For a handler that will answer with 200 and this JSON once its change is stored: the record to
 * store with that change, which lasts until the request is answered. NULL if it has no key. */
const struct record *idempotency_record(const struct api_request *request, const char *json,
                                        size_t length);

/* In a cluster, a request that any node could run needs the nodes to agree on one. This gives that
 * node's prefix, or NULL if they have not yet. */
const char *idempotency_claimed_node(const struct api_request *request);
/* Proposes a node, in place of answering. Once the stream has decided, the runner is called again,
 * with the same reply. If that takes too long, the request is refused. */
void idempotency_claim(const struct api_request *request, const char *node);
/* Call it in each turn of the loop. Returns when it next has work. */
int64_t idempotency_advance(struct api *api);

/* Whether any request with a key has yet to be answered. */
bool idempotency_is_busy(const struct api *api);
/* After every request has been answered, but for those that await a claim. */
void idempotency_free(struct api *api);

#endif
