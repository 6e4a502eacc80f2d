#include "server/cluster/bus.h"

#include "proto/text.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"

#include <nats/nats.h>
#include <stdatomic.h>
#include <uthash.h>
#include <utlist.h>

enum { QUEUE_BYTES_MAX = 64 << 20 };

enum action { ACTION_PUBLISH, ACTION_SUBSCRIBE, ACTION_UNSUBSCRIBE };

struct queue {
    struct bus_message *messages;
    atomic_size_t bytes;
};

struct subscription {
    char subject[BUS_SUBJECT_BYTES];
    natsSubscription *handle; /* NULL until there is a connection. */
    UT_hash_handle hh;
};

struct bus {
    void (*wake)(void *context);
    void *context;
    atomic_bool connected;
    atomic_uint losses;
    uint64_t refusals;          /* The loop's own. */
    atomic_int deliveries_open; /* Subscriptions that libnats has not finished with. */

    struct thread sender; /* Its lock guards the queues. */
    struct queue outgoing, incoming;

    /* The sender thread's. */
    natsOptions *options;
    natsConnection *connection;
    struct subscription *subscriptions;
};

static struct bus_message *message_create(const char *subject, size_t length) {
    struct bus_message *message = must_have(malloc(sizeof *message + length));
    *message = (struct bus_message){.length = length};
    DG_TEXT_COPY(message->subject, subject);
    return message;
}

/* Subscriptions are bounded by the rooms that are watched, so only messages are ever dropped. */
static void push(struct bus *bus, struct queue *queue, struct bus_message *message) {
    if (message->action == ACTION_PUBLISH && queue->bytes > QUEUE_BYTES_MAX) {
        bus->losses++;
        free(message);
        return;
    }
    pthread_mutex_lock(&bus->sender.lock);
    DL_APPEND(queue->messages, message);
    queue->bytes += sizeof *message + message->length;
    pthread_mutex_unlock(&bus->sender.lock);
}

/* The caller holds the lock. */
static struct bus_message *pop(struct queue *queue) {
    struct bus_message *message = queue->messages;
    if (!message) return NULL;
    DL_DELETE(queue->messages, message);
    queue->bytes -= sizeof *message + message->length;
    return message;
}

/* ---- On libnats's threads ---- */

static void on_message(natsConnection *connection, natsSubscription *subscription,
                       natsMsg *received, void *context) {
    (void)connection, (void)subscription;
    struct bus *bus = context;
    size_t length = (size_t)natsMsg_GetDataLength(received);
    if (length && length <= BUS_MESSAGE_BYTES_MAX) {
        struct bus_message *message = message_create(natsMsg_GetSubject(received), length);
        memcpy(message->bytes, natsMsg_GetData(received), length);
        push(bus, &bus->incoming, message);
        bus->wake(bus->context);
    }
    natsMsg_Destroy(received);
}

static void on_subscription_done(void *context) {
    struct bus *bus = context;
    bus->deliveries_open--;
}

static void set_connected(struct bus *bus, bool connected) {
    bus->connected = connected;
    bus->losses++;
    bus->wake(bus->context);
}

static void on_disconnected(natsConnection *connection, void *context) {
    if (!natsConnection_IsClosed(connection)) {
        log_line(LOG_LEVEL_WARNING, "nats_lost", 0, 0, "NATS is away; this node's rooms play on");
    }
    set_connected(context, false);
}

static void on_reconnected(natsConnection *connection, void *context) {
    (void)connection;
    log_line(LOG_LEVEL_INFO, "nats_back", 0, 0, "connected to NATS");
    set_connected(context, true);
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *context) {
    (void)subscription;
    struct bus *bus = context;
    struct dg_problem problem;
    if (status == NATS_NOT_PERMITTED && !broker_has_permitted(connection, &problem))
        log_line(LOG_LEVEL_ERROR, "nats_refused", 0, 0, "%s", problem.text);
    else
        log_line(LOG_LEVEL_WARNING, "nats_error", 0, 0, "NATS: %s", natsStatus_GetText(status));
    bus->losses++;
}

/* ---- On the sender thread ---- */

static void subscribe(struct bus *bus, struct subscription *subscription) {
    subscription->handle = NULL;
    if (!bus->connection) return;
    natsStatus status = natsConnection_Subscribe(&subscription->handle, bus->connection,
                                                 subscription->subject, on_message, bus);
    if (!status)
        status = natsSubscription_SetOnCompleteCB(subscription->handle, on_subscription_done, bus);
    if (status) on_error(NULL, NULL, status, bus);
    bus->deliveries_open += !status;
}

static void forget(struct subscription *subscription) {
    natsSubscription_Destroy(subscription->handle);
    free(subscription);
}

/* libnats reconnects by itself, and subscribes again. This is for when it never was connected, or
 * has given up, as it does when a broker refuses its credentials twice. */
static void connect_again(struct bus *bus) {
    if (bus->connection && !natsConnection_IsClosed(bus->connection)) return;
    natsConnection_Destroy(bus->connection);
    bus->connection = NULL;
    natsStatus status = natsConnection_Connect(&bus->connection, bus->options);
    for (struct subscription *each = bus->subscriptions; each; each = each->hh.next) {
        natsSubscription_Destroy(each->handle);
        subscribe(bus, each);
    }
    struct dg_problem problem;
    if (status == NATS_OK)
        on_reconnected(NULL, bus);
    else if (!broker_has_accepted(status, &problem))
        log_line(LOG_LEVEL_ERROR, "nats_refused", 0, 0, "%s", problem.text);
}

static void perform(struct bus *bus, const struct bus_message *message) {
    if (message->action == ACTION_PUBLISH) {
        /* Not left to libnats's reconnect buffer: a command must not run long after its sender was
         * told that nobody answered. */
        if (!bus->connected) return;
        natsStatus status = natsConnection_Publish(bus->connection, message->subject,
                                                   message->bytes, (int)message->length);
        if (status != NATS_OK) on_error(NULL, NULL, status, bus);
        return;
    }
    struct subscription *subscription;
    HASH_FIND_STR(bus->subscriptions, message->subject, subscription);
    if (subscription && message->action == ACTION_UNSUBSCRIBE) {
        HASH_DEL(bus->subscriptions, subscription);
        forget(subscription);
        return;
    }
    if (subscription || message->action == ACTION_UNSUBSCRIBE) return;
    subscription = must_allocate(sizeof *subscription);
    DG_TEXT_COPY(subscription->subject, message->subject);
    HASH_ADD_STR(bus->subscriptions, subject, subscription);
    subscribe(bus, subscription);
}

/* It needs no timer: a node publishes its heartbeat every second, and that is when it tries again.
 */
static void *send_until_closed(void *context) {
    struct bus *bus = context;
    int64_t retry_ms = 0, give_up_ms = INT64_MAX;
    for (;;) {
        pthread_mutex_lock(&bus->sender.lock);
        while (!bus->outgoing.messages && !bus->sender.stops) thread_wait(&bus->sender, INT64_MAX);
        struct bus_message *message = pop(&bus->outgoing);
        bool closing = bus->sender.stops;
        pthread_mutex_unlock(&bus->sender.lock);
        if (!message) break;
        if (closing && give_up_ms == INT64_MAX)
            give_up_ms = clock_read_ms(CLOCK_MONOTONIC) + BROKER_PATIENCE_MS;
        if (!closing && !bus->connected && clock_read_ms(CLOCK_MONOTONIC) >= retry_ms) {
            connect_again(bus);
            retry_ms = clock_read_ms(CLOCK_MONOTONIC) + BROKER_RETRY_MS;
        }
        if (!closing || clock_read_ms(CLOCK_MONOTONIC) < give_up_ms) perform(bus, message);
        free(message);
    }
    nats_ReleaseThreadMemory();
    return NULL;
}

/* ---- On the loop ---- */

static bool configure(struct bus *bus, const struct broker_settings *settings,
                      struct dg_problem *problem) {
    natsOptions *options = bus->options = broker_options(settings, problem);
    if (!options) return false;
    natsOptions_SetNoEcho(options, true);
    /* Otherwise each subscription, and so each watched room, would have a thread. */
    natsOptions_UseGlobalMessageDelivery(options, true);
    natsOptions_SetDisconnectedCB(options, on_disconnected, bus);
    natsOptions_SetReconnectedCB(options, on_reconnected, bus);
    natsOptions_SetErrorHandler(options, on_error, bus);
    return true;
}

static void release(struct bus *bus) {
    struct subscription *all = bus->subscriptions, *subscription, *next;
    HASH_CLEAR(hh, bus->subscriptions);
    HASH_ITER(hh, all, subscription, next) forget(subscription);
    /* libnats leaks what its delivery thread still holds when the library is closed. */
    for (int waited_ms = 0; bus->deliveries_open > 0 && waited_ms < BROKER_PATIENCE_MS;
         waited_ms++) {
        nats_Sleep(1);
    }
    natsConnection_Destroy(bus->connection);
    natsOptions_Destroy(bus->options);
    /* Its threads call back with `bus` until they are gone. */
    nats_CloseAndWait(0);
    for (struct bus_message *message; (message = pop(&bus->incoming));) free(message);
    free(bus);
}

struct bus *bus_open(const struct bus_options *options, struct dg_problem *problem) {
    struct bus *bus = must_allocate(sizeof *bus);
    bus->wake = options->wake;
    bus->context = options->context;
    bus->sender = THREAD_UNSTARTED;
    if (!broker_check(&options->broker, problem) || !configure(bus, &options->broker, problem)) {
        release(bus);
        return NULL;
    }
    bus->connected = natsConnection_Connect(&bus->connection, bus->options) == NATS_OK;
    thread_start(&bus->sender, "nats-sender", send_until_closed, bus);
    return bus;
}

void bus_close(struct bus *bus) {
    thread_stop(&bus->sender);
    release(bus);
}

static void hand_over(struct bus *bus, struct bus_message *message, enum action action) {
    message->action = (int)action;
    push(bus, &bus->outgoing, message);
    pthread_cond_signal(&bus->sender.called);
}

void bus_subscribe(struct bus *bus, const char *subject) {
    hand_over(bus, message_create(subject, 0), ACTION_SUBSCRIBE);
}

void bus_unsubscribe(struct bus *bus, const char *subject) {
    hand_over(bus, message_create(subject, 0), ACTION_UNSUBSCRIBE);
}

void bus_publish(struct bus *bus, const char *subject, const void *head, size_t head_length,
                 const void *body, size_t body_length) {
    struct bus_message *message = message_create(subject, head_length + body_length);
    memcpy(message->bytes, head, head_length);
    if (body_length) memcpy(message->bytes + head_length, body, body_length);
    hand_over(bus, message, ACTION_PUBLISH);
}

struct bus_message *bus_take(struct bus *bus) {
    if (!bus->incoming.bytes) return NULL;
    pthread_mutex_lock(&bus->sender.lock);
    struct bus_message *message = pop(&bus->incoming);
    pthread_mutex_unlock(&bus->sender.lock);
    return message;
}

bool bus_is_behind(const struct bus *bus) {
    return bus->outgoing.bytes > QUEUE_BYTES_MAX / 1024;
}

bool bus_is_connected(const struct bus *bus) {
    return bus->connected;
}

uint32_t bus_losses(const struct bus *bus) {
    return bus->losses;
}

void bus_refuse(struct bus *bus, const char *what) {
    bus->refusals++;
    log_line(LOG_LEVEL_WARNING, "nats_bad_message", 0, 0, "dropped a malformed %s from NATS", what);
}

uint64_t bus_refusals(const struct bus *bus) {
    return bus->refusals;
}
