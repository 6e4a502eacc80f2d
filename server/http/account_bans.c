#include "server/http/account_bans.h"

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/cluster/cluster.h"
#include "server/http/response.h"
#include "server/store/board_rows.h"
#include "server/store/records.h"
#include "server/store/tasks.h"

enum { RETRY_MS = 1000, CHANGES_A_LOAD = 256 };

struct account_bans {
    struct api *api;
    int64_t last_number; /* Of the last change that was loaded. */
    int64_t next_end_s, retry_ms;
    uint32_t stream_changes;
    bool is_outdated, is_loading;
    bool has_moving_rows; /* Each load takes some off the boards, or puts some back. */
    /* A load's own, until it is done. */
    struct load {
        int64_t unix_s, next_end_s;
        bool may_expire, has_expired, moves_rows, has_moving_rows;
        struct account_ban expired;
        int32_t count;
        struct account_ban changes[CHANGES_A_LOAD];
    } load;
};

static int64_t unix_ms(const struct api *api) {
    return runtime_unix_ms(server_runtime(api->server));
}

static void enforce(struct api *api, const struct account_ban *ban) {
    bool holds = ban->holds && (!ban->until_s || unix_ms(api) / 1000 < ban->until_s);
    admission_set_banned(server_admission(api->server), account_key_of_digest(ban->digest), holds);
}

/* ---- Following the store ---- */

static void load(const struct transaction *transaction, void *context) {
    struct account_bans *bans = context;
    struct load *load = &bans->load;
    load->has_expired =
        load->may_expire && account_bans_expire(transaction, load->unix_s, &load->expired);
    if (load->moves_rows) board_rows_move_some(transaction);
    load->has_moving_rows = board_rows_are_moving(transaction->database);
    load->count = account_bans_changed(transaction->database, bans->last_number, load->changes,
                                       CHANGES_A_LOAD);
    load->next_end_s = account_bans_next_end_s(transaction->database);
}

static int64_t end_in_ms(const struct account_bans *bans) {
    return bans->next_end_s ? bans->next_end_s * 1000 - unix_ms(bans->api) : NEVER;
}

static struct store_work begin_load(struct account_bans *bans) {
    const struct cluster *cluster = bans->api->cluster;
    struct load *next = &bans->load;
    if (cluster) bans->stream_changes = cluster_stream_changes(cluster, STREAM_MODERATION);
    next->unix_s = unix_ms(bans->api) / 1000;
    next->may_expire = end_in_ms(bans) <= 0;
    next->moves_rows = bans->has_moving_rows;
    bans->is_outdated = false;
    bans->is_loading = true;
    return (struct store_work){load, bans, .writes = next->may_expire || next->moves_rows};
}

static void on_loaded(void *context, const struct dg_problem *failure) {
    struct account_bans *bans = context;
    const struct load *load = &bans->load;
    bans->is_loading = false;
    bans->is_outdated |= failure || load->count == CHANGES_A_LOAD;
    /* After a failure the next load only reads, so that bans still arrive on a full disk. */
    bans->has_moving_rows = !failure && load->has_moving_rows;
    if (failure) {
        bans->retry_ms = server_runtime(bans->api->server)->now_ms + RETRY_MS;
        return;
    }
    bans->next_end_s = load->next_end_s;
    if (load->has_expired)
        log_line(LOG_LEVEL_INFO, "ban_ended", 0, 0,
                 "the ban on the account with digest %s has run out", load->expired.digest);
    for (int32_t i = 0; i < load->count; i++) {
        enforce(bans->api, &load->changes[i]);
        bans->last_number = load->changes[i].number;
    }
}

int64_t account_bans_advance(struct account_bans *bans) {
    const struct api *api = bans->api;
    int64_t now_ms = server_runtime(api->server)->now_ms;
    if (bans->is_loading) return NEVER;
    if (now_ms < bans->retry_ms) return bans->retry_ms;
    bans->is_outdated |=
        api->cluster &&
        bans->stream_changes != cluster_stream_changes(api->cluster, STREAM_MODERATION);
    if (!bans->is_outdated && !bans->has_moving_rows && end_in_ms(bans) > 0)
        return bans->next_end_s ? now_ms + end_in_ms(bans) : NEVER;
    tasks_start(api->tasks, begin_load(bans), on_loaded);
    return NEVER;
}

/* ---- Changes ---- */

struct change {
    struct account_bans *bans;
    struct account_ban ban;
    struct api_reply reply;
    int64_t unix_ms;
    bool is_needless; /* It lifts a ban that does not hold. */
    bool has_moving_rows;
};

static void save(const struct transaction *transaction, void *context) {
    struct change *change = context;
    struct account_ban held;
    change->is_needless =
        change->is_needless &&
        !(account_ban_find(transaction->database, change->ban.digest, &held) && held.holds);
    if (change->is_needless) return;
    struct record record = account_ban_record(transaction->database, change->ban, change->unix_ms);
    records_add(transaction, &record);
    free(record.bytes);
    change->has_moving_rows = !change->ban.lifted && board_rows_are_moving(transaction->database);
}

static void move_rows(const struct transaction *transaction, void *context) {
    struct change *change = context;
    board_rows_move_some(transaction);
    change->has_moving_rows = board_rows_are_moving(transaction->database);
}

/* A ban is answered once its rows have left the boards. */
static void on_saved(void *context, const struct dg_problem *failure) {
    struct change *change = context;
    if (!failure && change->has_moving_rows) {
        tasks_start(change->bans->api->tasks,
                    (struct store_work){move_rows, change, .writes = true}, on_saved);
        return;
    }
    change->bans->is_outdated = true;
    if (failure) {
        struct dg_problem problem = *failure;
        dg_problem_in_source(&problem,
                             "the change holds on this server, but is not saved; send it again");
        response_refuse(change->reply, DG_STORAGE_FAILED, problem.text);
    } else if (change->is_needless) {
        api_fail(change->reply, 404, "not_found", "No ban is on this account.");
    } else {
        response_send_ok(change->reply);
    }
    free(change);
}

/* The change holds even if it cannot be saved, since a full disk must not shield a cheat. */
void account_bans_change(struct account_bans *bans, struct account_ban ban,
                         struct api_reply reply) {
    struct api *api = bans->api;
    account_digest(ban.account, ban.digest);
    ban.holds = !ban.lifted;
    bool was_banned =
        banned_accounts_have(&server_admission(api->server)->banned, account_key(ban.account));
    if (!ban.lifted)
        log_line(LOG_LEVEL_INFO, "admin_ban", 0, 0, "an admin banned the account with digest %s",
                 ban.digest);
    else if (was_banned)
        log_line(LOG_LEVEL_INFO, "admin_unban", 0, 0,
                 "an admin lifted the ban on the account with digest %s", ban.digest);
    if (ban.lifted) ban.account[0] = '\0';
    struct change *change = must_allocate(sizeof *change);
    *change = (struct change){bans, ban, reply, unix_ms(api), ban.lifted && !was_banned};
    tasks_start(api->tasks, (struct store_work){save, change, .writes = true}, on_saved);
    enforce(api, &ban);
}

/* ---- Opening and closing ---- */

struct account_bans *account_bans_open(struct api *api, struct dg_problem *problem) {
    struct account_bans *bans = must_allocate(sizeof *bans);
    bans->api = api;
    do {
        if (!store_transact(api->store, begin_load(bans), problem)) {
            free(bans);
            return NULL;
        }
        on_loaded(bans, NULL);
    } while (bans->is_outdated || end_in_ms(bans) <= 0);
    return bans;
}

void account_bans_close(struct account_bans *bans) {
    free(bans);
}
