/* Delivers the outbox of webhooks, on a thread of its own. Every function is for the loop, and
 * only opening and closing can block. */
#ifndef DG_SERVER_WEBHOOK_SENDER_H
#define DG_SERVER_WEBHOOK_SENDER_H

#include "server/store/store.h"
#include "server/webhook/endpoint.h"

struct sender;

/* Open it after the store and close it before. The endpoint is copied. NULL on failure. */
struct sender *sender_open(struct store *store, const struct endpoint *endpoint,
                           struct dg_problem *problem);
/* Abandons the requests in flight, and logs how many webhooks are left. */
void sender_close(struct sender *self);

/* Call it after commits are collected. Cheap when none has changed history. */
void sender_advance(struct sender *self);
/* Ends every back-off, and sends to this endpoint from now on. */
void sender_retry(struct sender *self, const struct endpoint *endpoint);

struct sender_stats {
    int64_t pending, oldest_age_ms;
    uint64_t delivered, failures, dropped;
    bool is_idle; /* All that has been committed so far is delivered. */
};
struct sender_stats sender_stats(struct sender *self);

#endif
