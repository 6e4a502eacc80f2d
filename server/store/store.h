/* Durable rooms and history in SQLite. The loop submits work and collects it when done; threads of
 * the store's own do everything that waits for the disk. */
#ifndef DG_SERVER_STORE_H
#define DG_SERVER_STORE_H

#include "proto/problem.h"
#include "proto/ticket.h"
#include "server/store/credits.h"
#include "server/store/event_rows.h"
#include "server/store/record.h"

enum { STORE_EVENTS_MAX = 2, STORE_ACCOUNT_BYTES = DG_TICKET_CLAIM_BYTES };

struct store;

/* One change to a room, stored whole or not at all. The submitter owns it and all that it points
 * to, and must not touch any of it until it is collected. A room has at most one in flight. */
struct store_commit {
    int64_t room_id;
    int64_t unix_ms; /* The wall clock, by which history is dated. Events have the server's own. */
    int32_t event_count;
    struct store_event events[STORE_EVENTS_MAX];
    /* What the one result among them adds to the stats. Without it, that result is read again. */
    struct credit credit;
    int32_t team_score;
    /* If not NULL, replaces the room's snapshot, which includes events up to `snapshot_seq`. */
    const uint8_t *snapshot;
    size_t snapshot_length;
    int64_t snapshot_seq;
    bool closes; /* The room is gone: its snapshot is deleted, and its matches stay. */
    /* Facts for history, read when an event is a `started`. */
    bool is_public, ranked, load;
    const char *room_data, *board; /* Either may be NULL. */
    /* If not 0, the player whose ticket named `account`. */
    int32_t account_player;
    char account[STORE_ACCOUNT_BYTES];
    /* If not 0, a player whose account is erased. They have no seat after this commit, and neither
     * its events nor its snapshot name them. */
    int32_t erased_player;
    const struct record *record; /* If not NULL, it is added together with the change. */

    bool stored; /* The outcome. */
    struct store_commit *prev, *next;
};

struct store_options {
    const char *folder;
    int64_t reserve_bytes;
    int32_t retention_days; /* 0 keeps everything but load tests' matches. */
    /* Called on a store thread when it has something to collect, or a failure begins or ends. It
     * is NULL on a simulated network. The store then starts no threads and never syncs: store_flush
     * does all the writing, and only store_delete_expired deletes anything. */
    void (*wake)(void *context);
    void *context;
    bool is_clustered; /* Records go into the outbox, and the stream gives matches their order. */
    bool has_webhook;  /* Ended matches and closed rooms go into the outbox of webhooks. */
};

/* Makes the folder and the database if need be, locks them, and durably begins a new epoch. If the
 * database has lost data that was synced, a store with threads logs that and notes it in `damage`.
 * The options are copied. Returns NULL on failure. */
struct store *store_open(const struct store_options *options, struct dg_problem *problem);
/* Finishes what was submitted, and syncs. */
void store_close(struct store *store);

struct store_info {
    /* An epoch names one run of the server. It is random and positive; compare epochs only for
     * equality. */
    int32_t epoch;
    int32_t previous_epoch; /* The run that last wrote to this store before it was opened, or 0. */
    int64_t first_free_room_id; /* Above every id, live or in history, when the store was opened. */
    char prefix[3]; /* The two characters that begin this node's codes; empty until set. */
};
const struct store_info *store_info(const struct store *store);
/* Start-up only; may block. */
bool store_set_node_prefix(struct store *store, const char *prefix, struct dg_problem *problem);

/* Start-up only. For each live room it calls `room`, and then `event` for the room's latest events,
 * oldest first. Those always include the last event and all that came after the snapshot. Earlier
 * ones are added while they are within `events_ms` of the last, up to `events_max` in all.
 *
 * Bytes last only until the callback returns. A callback that fails fills in the problem. That room
 * alone is then set aside: it is logged, its data is kept, and its match ends as closed. */
struct store_recovery {
    void *context;
    int32_t events_max, events_ms;
    bool (*room)(void *context, int64_t room_id, const uint8_t *snapshot, size_t length,
                 struct dg_problem *problem);
    bool (*event)(void *context, const struct store_event *event, struct dg_problem *problem);
    /* If not NULL, called last for each room, with `whole` false if anything failed. It returns
     * whether the room is live. If not, it must have undone the other callbacks' work. */
    bool (*end)(void *context, bool whole, struct dg_problem *problem);
};
bool store_recover(struct store *store, const struct store_recovery *recovery,
                   struct dg_problem *problem);

/* Queues only; store_flush hands the queue over, so one turn of the loop is one transaction. */
void store_submit(struct store *store, struct store_commit *commit);
/* Always collect after this: it writes a small batch itself, at less cost than waking a thread, and
 * does not call `wake` for it. */
void store_flush(struct store *store);
/* The finished commits in order, linked by `next`, or NULL. Cheap when there are none. */
struct store_commit *store_collect(struct store *store);

/* Work on the tables that belongs to no room. Commits wait while it runs, so keep it short. */
struct store_work {
    void (*run)(const struct transaction *transaction, void *context);
    void *context;
    bool writes; /* Work that only reads is done even while the store is failing. */
};
/* Does it as one transaction. It blocks, so the loop goes through tasks.h instead. */
bool store_transact(struct store *store, struct store_work work, struct dg_problem *problem);
/* For any thread. The first rises after each commit that may have added to the outbox. */
uint32_t store_history_changes(const struct store *store);
int64_t store_running_ms(const struct store *store);
const char *store_folder(const struct store *store);

enum store_health {
    STORE_HEALTHY,
    STORE_LOW_ON_SPACE, /* Below the reserve: commits work, but no room should be made. */
    STORE_FAILING,      /* The store probes by itself, and wakes the loop when it clears. */
};
/* For the loop's thread. Already STORE_FAILING when a failed commit is collected. It looks
 * at the disk, at most five times a second, so it also notices faults while the store is idle. */
enum store_health store_health(struct store *store);

/* Has the write-ahead log copied and cut to nothing, so that no earlier state of a page is left in
 * either file. That waits for any long read to end. The loop is woken when it is done. For a store
 * with threads, and one request at a time. */
uint32_t store_empty_log(struct store *store);
bool store_has_emptied_log(const struct store *store, uint32_t request);

/* For a store without threads: deletes all that is due by `now_ms`, on the clock of its commits'
 * `unix_ms`. A store with threads deletes by itself, and by a clock of its own. */
void store_delete_expired(struct store *store, int64_t now_ms);

#endif
