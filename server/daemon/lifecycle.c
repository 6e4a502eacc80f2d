/* Reloading, draining and stopping. */
#include "server/daemon/lifecycle.h"

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/daemon/addresses.h"
#include "server/daemon/process.h"

#include <unistd.h>

/* How long clients have to acknowledge the news that the server is stopping. */
enum { STOP_GRACE_MS = 1000, EXIT_MARGIN_S = 30 };

static void on_grace_over(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static void stop(struct daemon *daemon, const char *why) {
    if (daemon->stage == DAEMON_STOPPING) return;
    daemon->stage = DAEMON_STOPPING;
    log_line(LOG_LEVEL_INFO, "stopping", 0, 0, "stopping, because %s; %d rooms stay stored", why,
             server_runtime(daemon->api.server)->stats.rooms);
    process_notify("STOPPING=1");
    server_stop(daemon->api.server);
    uv_timer_start(&daemon->stage_deadline, on_grace_over, STOP_GRACE_MS, 0);
    event_loop_wake(&daemon->events);
}

static void on_drain_over(uv_timer_t *timer) {
    struct daemon *daemon = timer->data;
    event_loop_catch_up(&daemon->events);
    stop(daemon, "the drain reached its deadline");
}

static void drain(void *context) {
    struct daemon *daemon = context;
    if (daemon->stage != DAEMON_SERVING) return;
    daemon->stage = DAEMON_DRAINING;
    int32_t drain_s = daemon->config->drain_s;
    log_line(LOG_LEVEL_INFO, "draining", 0, 0, "draining: waiting up to %d s for %d matches to end",
             drain_s, server_runtime(daemon->api.server)->stats.matches_running);
    server_drain(daemon->api.server, 1000 * (int64_t)drain_s);
    uv_timer_start(&daemon->stage_deadline, on_drain_over, 1000 * (uint64_t)drain_s, 0);
}

/* The machine's address can change while the server runs, or come only after it has started. */
static void renew_addresses(struct daemon *daemon, int64_t now_ms) {
    enum { RENEW_EVERY_MS = 2000 };
    if (now_ms < daemon->addresses_due_ms) return;
    daemon->addresses_due_ms = now_ms + RENEW_EVERY_MS;
    addresses_web_url(daemon->config, daemon->web_url);
    if (!daemon->cluster) return;
    addresses_game(daemon->config, daemon->game_address);
    cluster_set_address(daemon->cluster, daemon->game_address, daemon->key.public_key);
}

static int64_t before_turn(void *context, int64_t now_ms) {
    struct daemon *daemon = context;
    renew_addresses(daemon, now_ms);
    history_collect(daemon->api.history);
    return daemon->cluster ? cluster_advance(daemon->cluster) : NEVER;
}

static void after_turn(void *context, bool is_settled) {
    struct daemon *daemon = context;
    if (daemon->stage == DAEMON_SERVING || !is_settled) return;
    const struct server *server = daemon->api.server;
    if (daemon->stage == DAEMON_DRAINING) {
        if (server_runtime(server)->stats.matches_running == 0) stop(daemon, "no match is running");
    } else if (daemon->api.net->links == 0 && daemon->api.viewers == 0) {
        uv_stop(&daemon->loop);
    }
}

/* The settings are read again only for their lists of parks and rules. */
static bool reload(void *context, struct dg_problem *problem) {
    struct daemon *daemon = context;
    struct config *fresh = must_allocate(sizeof *fresh);
    enum config_action action;
    struct catalog *catalog = NULL;
    if (config_read(fresh, &action, daemon->argc, daemon->argv, environ, problem))
        catalog = config_read_catalog(fresh, problem);
    free(fresh);
    daemon->api.reload_failed = !catalog;
    if (!catalog) {
        log_line(LOG_LEVEL_ERROR, "reload_failed", 0, 0, "nothing was reloaded: %s", problem->text);
        return false;
    }
    rooms_set_catalog(server_rooms(daemon->api.server), catalog);
    catalog_destroy(daemon->catalog);
    daemon->api.catalog = daemon->catalog = catalog;
    log_line(LOG_LEVEL_INFO, "reloaded", 0, 0, "reloaded the parks and rules, for new matches");
    return true;
}

static void bans_changed(void *context) {
    struct daemon *daemon = context;
    streams_drop_banned(daemon->api.streams);
}

static void terminate(struct daemon *daemon) {
    daemon->was_terminated = true;
    char state[64];
    snprintf(state, sizeof state, "STOPPING=1\nEXTEND_TIMEOUT_USEC=%d000000",
             daemon->config->drain_s + EXIT_MARGIN_S);
    process_notify(state);
    drain(daemon);
}

static void on_signal(uv_signal_t *handle, int number) {
    struct daemon *daemon = handle->data;
    event_loop_catch_up(&daemon->events);
    struct dg_problem logged;
    if (number == SIGHUP)
        reload(daemon, &logged);
    else if (number == SIGTERM && !daemon->was_terminated)
        terminate(daemon);
    else
        stop(daemon, number == SIGINT ? "of an interrupt" : "of a second signal");
}

static void watch_signal(struct daemon *daemon, uv_signal_t *handle, int number) {
    uv_signal_init(&daemon->loop, handle);
    handle->data = daemon;
    uv_signal_start(handle, on_signal, number);
}

void lifecycle_begin(struct daemon *daemon) {
    daemon->api.context = daemon;
    daemon->api.drain = drain;
    daemon->api.reload = reload;
    daemon->api.bans_changed = bans_changed;
    uv_timer_init(&daemon->loop, &daemon->stage_deadline);
    daemon->stage_deadline.data = daemon;
    watch_signal(daemon, &daemon->terminate, SIGTERM);
    watch_signal(daemon, &daemon->interrupt, SIGINT);
    watch_signal(daemon, &daemon->hang_up, SIGHUP);

    daemon->events.server = daemon->api.server;
    daemon->events.before_turn = before_turn;
    daemon->events.after_turn = after_turn;
    daemon->events.context = daemon;
    event_loop_start(&daemon->events);
}
