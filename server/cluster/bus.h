/* The NATS connection for all that is live. libnats may block in any call while a broker is slow,
 * so a thread of ours makes the calls, and the loop only touches two bounded queues. Delivery is at
 * most once. */
#ifndef DG_SERVER_CLUSTER_BUS_H
#define DG_SERVER_CLUSTER_BUS_H

#include "server/cluster/broker.h"

enum { BUS_SUBJECT_BYTES = 48, BUS_MESSAGE_BYTES_MAX = 64 * 1024 };

struct bus;

struct bus_options {
    struct broker_settings broker;
    void (*wake)(void *context); /* Called on another thread when there is something to take. */
    void *context;
};

struct bus_message {
    struct bus_message *prev, *next;
    int action; /* The bus's own. */
    char subject[BUS_SUBJECT_BYTES];
    size_t length;
    uint8_t bytes[];
};

/* NULL if a setting is wrong or the broker refuses us. One that is merely away is tried again. */
struct bus *bus_open(const struct bus_options *options, struct dg_problem *problem);
/* Sends what is queued first, if the broker takes it. */
void bus_close(struct bus *bus);

/* These take effect in the order of the calls. While the broker is away, messages are dropped. */
void bus_subscribe(struct bus *bus, const char *subject);
void bus_unsubscribe(struct bus *bus, const char *subject);
void bus_publish(struct bus *bus, const char *subject, const void *head, size_t head_length,
                 const void *body, size_t body_length);

/* The oldest message received, which the caller frees; or NULL. */
struct bus_message *bus_take(struct bus *bus);

/* Counts and logs a message that makes no sense. */
void bus_refuse(struct bus *bus, const char *what);
uint64_t bus_refusals(const struct bus *bus);

/* Whether what is published now would wait behind much else. */
bool bus_is_behind(const struct bus *bus);
bool bus_is_connected(const struct bus *bus);
/* Rises whenever messages may have been lost in either direction. */
uint32_t bus_losses(const struct bus *bus);

#endif
