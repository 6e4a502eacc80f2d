/* Turns commits into rows, and rows back into live rooms. For one thread at a time. */
#ifndef DG_SERVER_STORE_JOURNAL_H
#define DG_SERVER_STORE_JOURNAL_H

#include "server/store/database.h"
#include "server/store/store.h"

/* How many of the newest events a start-up scans. It is part of the format: it may only grow. */
enum { JOURNAL_TAIL_EVENTS = 100000 };
/* A running match's figures are brought up to date this often, so its end counts no more. */
enum { JOURNAL_EVENTS_BETWEEN_COUNTS = 128 };

struct journal {
    struct database *database;
    int64_t last_event, last_finish;
    int64_t running_offset_ms;    /* The running clock of retention.h, less the monotonic one. */
    bool is_simulated;            /* Each commit's `unix_ms` stands in for the running clock. */
    struct journal_head *heads;   /* Each live room's last event. */
    struct journal_head *unsaved; /* Those that `rooms` lacks, oldest first. */
};

/* Reads where each room stands. Needed at the start, and after any failed write. */
bool journal_load(struct journal *journal, struct dg_problem *problem);
void journal_unload(struct journal *journal);
/* Counts the matches that were running when the format was brought up to date, however long. */
bool journal_count_backlog(struct journal *journal, struct dg_problem *problem);
int64_t journal_running_ms(const struct journal *journal);

/* Whether the commit starts, counts or ends a match or a room, which touches history's tables. */
bool journal_makes_history(const struct store_commit *commit);

enum journal_outcome {
    JOURNAL_STORED,
    JOURNAL_LOCKED_OUT, /* Another program holds the write lock. Nothing has changed. */
    JOURNAL_FAILED,
};
/* Writes a list of commits as one transaction. */
enum journal_outcome journal_write(struct journal *journal, const struct store_commit *commits,
                                   struct dg_problem *problem);
bool journal_recover(struct journal *journal, const struct store_recovery *recovery,
                     struct dg_problem *problem);

#endif
