#include "server/cluster/follower.h"

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/base/timers.h"
#include "server/store/board_backlog.h"
#include "server/store/database.h"
#include "server/store/outbox.h"
#include "server/store/records.h"

enum {
    BATCH_RECORDS = 64, /* Commits wait while a batch is stored. */
    REFILL_PAUSE_MS = 1,
    /* With more summaries than this to read, it leaves the boards until it has them all. */
    FAR_BEHIND_RECORDS = 256,
    /* A larger cache is slower, since many a commit makes SQLite walk through all of it. */
    CATCH_UP_CACHE_KB = 8 * 1024,
    USUAL_CACHE_KB = 2000, /* SQLite's default. */
    LOOK_EVERY_MS = 1000,
    ADJUST_EVERY_MS = 20000,
    CURRENT_FOR_MS = 3000,
    /* If two clients make one stream at once, a cluster of nats-server 2.9 can split it into two
     * that never join. So the nodes take turns, each longer than a request may take. */
    CREATION_TURN_MS = 3000,
    /* A new leader may report an old state for a moment. */
    LOOKS_TO_BE_SURE = 3,
    /* So a new generation begins above every position of the one before, and stays below 10^15. */
    POSITIONS_A_MS = 100,
};

struct follower {
    struct follower_options options;
    struct publisher *publisher;
    struct thread thread;

    /* For other threads to read. The times are when it last had the whole stream. */
    _Atomic int64_t current_unix_ms, current_steady_ms;
    _Atomic int64_t whole_position;
    atomic_uint changes;
    atomic_int outbox;

    /* The rest are its thread's. */
    bool is_read;            /* Whether any of the stream's kinds is applied. */
    struct stream_mark mark; /* As it is stored. */
    bool has_caught_up;      /* In this generation and this run. */
    bool has_backlog;        /* Some matches may not be on the boards yet. */
    bool has_new_gap;        /* Since the last look. */
    natsSubscription *subscription;
    uint64_t deliveries;
    int64_t passed, passed_at_look; /* It has every record up to this sequence number. */
    struct goal {
        int64_t sequence, unix_ms, steady_ms;
    } goal; /* The stream's end at the last look. Its times are 0 once it is reached. */
    int32_t looks_short; /* Looks in a row that found the stream shorter than it was. */
    int64_t look_ms, adjust_ms;
    int64_t missing_ms; /* Since when it has waited for its turn to make the stream, or 0. */
};

/* Returns false if it is time to stop. */
static bool pause_for(struct follower *follower, int64_t pause_ms) {
    return thread_pause(&follower->thread, pause_ms);
}

static void unsubscribe(struct follower *follower) {
    natsSubscription_Destroy(follower->subscription);
    follower->subscription = NULL;
    follower->deliveries = 0;
}

/* ---- Storing ---- */

static void size_cache(const struct transaction *transaction, void *context) {
    const struct follower *follower = context;
    database_set_pragma(transaction->database, "cache_size",
                        follower->has_backlog ? -CATCH_UP_CACHE_KB : -USUAL_CACHE_KB);
}

static void look_at_backlog(const struct transaction *transaction, void *context) {
    struct follower *follower = context;
    bool is_empty = board_backlog_is_empty(transaction->database);
    if (database_ok(transaction->database)) follower->has_backlog = !is_empty;
    size_cache(transaction, follower);
}

/* Returns false if it has failed, or it is time to stop. */
static bool clear_backlog(struct follower *follower) {
    struct store *store = follower->options.store;
    struct dg_problem problem = {""};
    bool works = true;
    while (works && follower->has_backlog) {
        struct board_slice *slice = board_slice_create(BOARD_SLICE_ENTRIES, BOARD_SLICE_STEP_MS);
        struct store_work step = {board_slice_step, slice, .writes = true};
        while (works && board_slice_prepare(slice))
            works = pause_for(follower, 0) && store_transact(store, step, &problem);
        board_slice_destroy(slice);
        works = works &&
                store_transact(store, (struct store_work){look_at_backlog, follower}, &problem);
    }
    if (problem.text[0])
        log_line(LOG_LEVEL_WARNING, "stream_not_stored", 0, 0,
                 "some matches wait to be put on the boards: %s", problem.text);
    return works;
}

struct batch {
    enum record_stream stream;
    struct stream_mark mark;
    int32_t count, malformed;
    bool is_far_behind;
    natsMsg *messages[BATCH_RECORDS];
    int64_t sequences[BATCH_RECORDS];
};

static void apply_batch(const struct transaction *transaction, void *context) {
    struct batch *batch = context;
    struct transaction own = *transaction;
    own.is_catching_up = batch->is_far_behind;
    for (int32_t i = 0; i < batch->count; i++) {
        struct record record;
        bool is_known = jetstream_read_record(batch->messages[i], batch->stream, &record);
        record.position = batch->mark.generation + batch->sequences[i];
        batch->malformed += !is_known || !records_receive(&own, &record);
    }
    stream_mark_write(transaction->database, batch->stream, &batch->mark);
}

/* The records and the mark are stored together. */
static bool store_batch(struct follower *follower, struct batch *batch) {
    struct dg_problem problem;
    batch->stream = follower->options.stream;
    batch->mark.current_ms = follower->current_unix_ms;
    batch->is_far_behind = batch->stream == STREAM_MATCHES && batch->count &&
                           follower->goal.sequence - batch->mark.sequence > FAR_BEHIND_RECORDS;
    if (batch->is_far_behind && !follower->has_backlog) {
        follower->has_backlog = true;
        store_transact(follower->options.store, (struct store_work){size_cache, follower},
                       &problem);
    }
    if (!store_transact(follower->options.store,
                        (struct store_work){apply_batch, batch, .writes = true}, &problem)) {
        log_line(LOG_LEVEL_WARNING, "stream_not_stored", 0, 0, "%s waits to be stored: %s",
                 jetstream_name(batch->stream), problem.text);
        return false;
    }
    if (batch->malformed)
        log_line(LOG_LEVEL_WARNING, "nats_bad_message", 0, 0,
                 "skipped %d unknown or malformed records of %s", batch->malformed,
                 jetstream_name(batch->stream));
    follower->mark = batch->mark;
    return true;
}

static void count(const struct transaction *transaction, void *context) {
    struct follower *follower = context;
    follower->outbox = outbox_count(transaction->database, follower->options.stream);
    if (!follower->is_read)
        follower->mark = stream_mark_read(transaction->database, follower->options.stream);
}

static void count_outbox(struct follower *follower) {
    struct dg_problem problem;
    store_transact(follower->options.store, (struct store_work){count, follower}, &problem);
}

static bool has_what_others_have(const struct follower *follower) {
    int64_t position = follower->options.others_position ? *follower->options.others_position : 0;
    return !position || (position >= follower->mark.generation &&
                         position <= follower->mark.generation + follower->passed);
}

/* A node publishes only once it has caught up, so it leaves out what others have sent already. */
static void note_progress(struct follower *follower, int64_t sequence) {
    follower->passed = latest(follower->passed, sequence);
    if (follower->goal.steady_ms && follower->passed >= follower->goal.sequence &&
        clear_backlog(follower)) {
        bool is_first = !follower->current_unix_ms && has_what_others_have(follower);
        if (is_first || follower->current_unix_ms) {
            if (!follower->outbox)
                follower->whole_position = follower->mark.generation + follower->passed;
            follower->current_unix_ms = follower->goal.unix_ms;
            follower->current_steady_ms = follower->goal.steady_ms;
        }
        follower->goal.steady_ms = 0;
        struct stream_mark mark = follower->mark;
        /* A record is rewritten before its old copy is erased, so it was within the goal. */
        if (!follower->has_new_gap) mark.gap = 0;
        if (!follower->has_caught_up || is_first || mark.gap != follower->mark.gap)
            follower->has_caught_up |= store_batch(follower, &(struct batch){.mark = mark});
    }
    const struct follower *awaited = follower->options.awaited;
    if (follower->has_caught_up && (!awaited || awaited->current_steady_ms))
        publisher_allow(follower->publisher, follower->is_read ? follower->passed : INT64_MAX);
}

/* ---- A new generation ---- */

struct refill {
    enum record_kind kind;
    int64_t key;
    bool has_more;
};

static void refill_step(const struct transaction *transaction, void *context) {
    struct refill *refill = context;
    refill->has_more = records_publish_again(transaction->database, refill->kind, &refill->key);
}

static bool refill_outbox(struct follower *follower) {
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        struct refill refill = {kind, 0, record_kinds[kind].stream == follower->options.stream};
        struct store_work work = {refill_step, &refill, .writes = true};
        for (struct dg_problem problem; refill.has_more;) {
            if (!store_transact(follower->options.store, work, &problem) ||
                !pause_for(follower, REFILL_PAUSE_MS))
                return false;
        }
    }
    return true;
}

/* The generation is stored last, so that after a crash the outbox is filled again. */
static bool begin_generation(struct follower *follower, int64_t generation) {
    if (follower->mark.generation)
        log_line(LOG_LEVEL_WARNING, "stream_lost", 0, 0,
                 "%s has lost records; this node publishes what it has again",
                 jetstream_name(follower->options.stream));
    unsubscribe(follower);
    follower->has_caught_up = false;
    publisher_reset(follower->publisher);
    /* Records that were published again keep their positions, and may come after newer ones. */
    struct batch start = {.mark = {generation, .gap = 1}};
    if (!refill_outbox(follower) || !store_batch(follower, &start)) return false;
    follower->passed = follower->looks_short = 0;
    count_outbox(follower);
    return true;
}

/* ---- Reading ---- */

/* Returns false if the subscription has failed. The first record that it gets is the last one that
 * was stored. If that has changed, the stream has lost its end and grown again. */
static bool add_message(struct follower *follower, struct batch *batch, natsMsg *message) {
    jsMsgMetaData *facts = NULL;
    bool follows = natsMsg_GetMetaData(&facts, message) == NATS_OK &&
                   facts->Sequence.Consumer == ++follower->deliveries;
    int64_t sequence = follows ? (int64_t)facts->Sequence.Stream : 0;
    if (sequence > batch->mark.sequence + 1) {
        follower->has_new_gap = true;
        if (!batch->mark.gap) batch->mark.gap = batch->mark.sequence + 1;
    }
    if (sequence > batch->mark.sequence) {
        batch->messages[batch->count] = message;
        batch->sequences[batch->count++] = batch->mark.sequence = sequence;
        batch->mark.stamp_ns = facts->Timestamp;
    } else {
        natsMsg_Destroy(message);
        if (follows && sequence == batch->mark.sequence &&
            facts->Timestamp != batch->mark.stamp_ns) {
            follower->looks_short = LOOKS_TO_BE_SURE;
            follows = false;
        }
    }
    jsMsgMetaData_Destroy(facts);
    return follows;
}

static bool has_waiting(const struct follower *follower) {
    int waiting = 0;
    natsSubscription_GetPending(follower->subscription, &waiting, NULL);
    return waiting > 0;
}

static void read_batch(struct follower *follower, int64_t wait_ms) {
    struct batch batch = {.mark = follower->mark};
    bool works = true;
    do {
        natsMsg *message = NULL;
        natsStatus status =
            natsSubscription_NextMsg(&message, follower->subscription, batch.count ? 1 : wait_ms);
        if (status == NATS_TIMEOUT) break;
        works = !status && add_message(follower, &batch, message);
    } while (works && batch.count < BATCH_RECORDS && has_waiting(follower));

    if (batch.count && store_batch(follower, &batch)) {
        note_progress(follower, batch.mark.sequence);
        follower->changes++;
        if (follower->options.wake) follower->options.wake(follower->options.context);
    } else if (batch.count) {
        works = false;
    }
    for (int32_t i = 0; i < batch.count; i++) natsMsg_Destroy(batch.messages[i]);
    if (!works) unsubscribe(follower);
}

/* Nothing has come since the last look, though the stream was longer. Either its last records were
 * deleted, or the subscription has died with its broker, or is on a replica that has fallen
 * behind. */
static void mend_stall(struct follower *follower) {
    jsConsumerInfo *info = NULL;
    if (jetstream_has_deleted(follower->options.jetstream, follower->options.stream,
                              follower->goal.sequence) &&
        !natsSubscription_GetConsumerInfo(&info, follower->subscription, NULL, NULL) &&
        info->NumPending == 0 && info->Delivered.Consumer == follower->deliveries)
        note_progress(follower, follower->goal.sequence);
    else
        unsubscribe(follower);
    jsConsumerInfo_Destroy(info);
}

/* ---- Looking at the stream ---- */

static bool ask_state(struct follower *follower, const struct goal *now,
                      struct stream_state *state) {
    int64_t waited_ms = follower->missing_ms ? now->steady_ms - follower->missing_ms : 0;
    struct stream_wishes wishes = {
        latest(now->unix_ms * POSITIONS_A_MS, follower->mark.generation + follower->passed + 1),
        waited_ms >= (int64_t)*follower->options.rank * CREATION_TURN_MS,
        follower->looks_short >= LOOKS_TO_BE_SURE, now->steady_ms >= follower->adjust_ms};
    struct dg_problem problem;
    bool answered = jetstream_look(follower->options.jetstream, follower->options.stream, &wishes,
                                   state, &problem);
    if (problem.text[0])
        log_line(LOG_LEVEL_ERROR, "stream_failed", 0, 0, "cannot use %s: %s",
                 jetstream_name(follower->options.stream), problem.text);
    if (answered)
        follower->missing_ms = 0;
    else if (state->was_missing && wishes.is_created)
        follower->missing_ms = now->steady_ms + CREATION_TURN_MS;
    else if (state->was_missing && !follower->missing_ms)
        follower->missing_ms = now->steady_ms;
    if (wishes.is_adjusted && (answered || problem.text[0]))
        follower->adjust_ms = now->steady_ms + ADJUST_EVERY_MS;
    return answered;
}

/* Subscribes, and makes sure that it was to the generation that the mark is for. */
static bool subscribe(struct follower *follower, const struct goal *now) {
    struct stream_state state;
    follower->subscription = jetstream_subscribe(
        follower->options.jetstream, follower->options.stream, latest(follower->mark.sequence, 1));
    if (follower->subscription && ask_state(follower, now, &state) &&
        state.generation == follower->mark.generation)
        return true;
    unsubscribe(follower);
    return false;
}

/* A stream that is not read may have lost its end and grown again between two looks. Then another
 * record has the place of the last one that this node published. */
static bool has_own_record(struct follower *follower, const struct stream_state *state) {
    if (!follower->mark.sequence || (follower->has_caught_up && !follower->looks_short &&
                                     state->last_sequence == follower->passed))
        return true;
    bool is_replaced;
    if (!jetstream_check(follower->options.jetstream, follower->options.stream,
                         follower->mark.sequence, follower->mark.id_stamp, &is_replaced))
        return false;
    if (is_replaced) follower->looks_short = LOOKS_TO_BE_SURE;
    return !is_replaced;
}

static bool look(struct follower *follower) {
    count_outbox(follower);
    if (follower->subscription && follower->goal.steady_ms &&
        follower->passed == follower->passed_at_look && !has_waiting(follower))
        mend_stall(follower);
    follower->passed_at_look = follower->passed;

    int64_t known = latest(follower->passed, publisher_acknowledged(follower->publisher));
    struct goal now = {0, clock_read_ms(CLOCK_REALTIME), clock_read_ms(CLOCK_MONOTONIC)};
    struct stream_state state;
    if (!ask_state(follower, &now, &state)) return false;
    if (state.generation != follower->mark.generation) {
        if (!begin_generation(follower, state.generation)) return false;
    } else if (state.last_sequence < known) {
        follower->looks_short++;
        unsubscribe(follower);
        publisher_hold(follower->publisher);
        return true;
    } else if (!follower->is_read && !has_own_record(follower, &state)) {
        return false;
    }
    follower->looks_short = 0;
    if (follower->is_read && !follower->subscription && !subscribe(follower, &now)) return false;
    follower->goal = now;
    follower->has_new_gap = false;
    follower->goal.sequence = state.last_sequence;
    note_progress(follower, follower->is_read && !state.is_empty ? 0 : state.last_sequence);
    return true;
}

static void *run(void *context) {
    struct follower *follower = context;
    while (pause_for(follower, 0)) {
        int64_t wait_ms = follower->look_ms - clock_read_ms(CLOCK_MONOTONIC);
        if (wait_ms <= 0) {
            bool has_looked = look(follower);
            /* What it published next would move the mark that has yet to be checked. */
            if (!has_looked && !follower->is_read) publisher_hold(follower->publisher);
            /* The boards must not wait for a broker that is gone. */
            if (!has_looked) clear_backlog(follower);
            int64_t next_in_ms = has_looked ? LOOK_EVERY_MS : BROKER_RETRY_MS;
            follower->look_ms = clock_read_ms(CLOCK_MONOTONIC) + next_in_ms;
            /* What has arrived is read between any two looks, however long they take. */
            wait_ms = next_in_ms;
        }
        if (follower->subscription)
            read_batch(follower, wait_ms);
        else
            pause_for(follower, wait_ms);
    }
    unsubscribe(follower);
    return NULL;
}

static void read_mark(const struct transaction *transaction, void *context) {
    struct follower *follower = context;
    follower->mark = stream_mark_read(transaction->database, follower->options.stream);
    if (follower->options.stream == STREAM_MATCHES) look_at_backlog(transaction, follower);
}

struct follower *follower_start(const struct follower_options *options,
                                struct dg_problem *problem) {
    struct follower *follower = must_allocate(sizeof *follower);
    follower->options = *options;
    if (store_transact(options->store, (struct store_work){read_mark, follower}, problem))
        follower->publisher =
            publisher_start(options->jetstream, options->store, options->stream, problem);
    if (!follower->publisher) {
        free(follower);
        return NULL;
    }
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        follower->is_read |=
            record_kinds[kind].stream == options->stream && record_kinds[kind].apply;
    follower->passed = follower->mark.sequence;
    follower->current_unix_ms = follower->mark.current_ms;
    follower->thread = THREAD_UNSTARTED;
    thread_start(&follower->thread, "stream-follow", run, follower);
    return follower;
}

void follower_stop(struct follower *follower) {
    if (!follower) return;
    thread_stop(&follower->thread);
    publisher_stop(follower->publisher);
    free(follower);
}

struct follower_status follower_status(const struct follower *follower) {
    int64_t steady_ms = follower->current_steady_ms, unix_ms = follower->current_unix_ms;
    int64_t age_ms = steady_ms ? clock_read_ms(CLOCK_MONOTONIC) - steady_ms
                               : latest(clock_read_ms(CLOCK_REALTIME) - unix_ms, 1);
    bool is_current = steady_ms && age_ms < CURRENT_FOR_MS;
    return (struct follower_status){unix_ms != 0, is_current, is_current ? 0 : age_ms,
                                    follower->outbox,
                                    latest(follower->whole_position, unix_ms != 0)};
}

uint32_t follower_changes(const struct follower *follower) {
    return follower->changes;
}

struct publisher *follower_publisher(const struct follower *follower) {
    return follower->publisher;
}
