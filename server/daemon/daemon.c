/* Opens the parts of the server in order, obeys signals and admins, and closes the parts again. */
#include "server/daemon/daemon.h"

#include "server/base/key_file.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/process.h"
#include "server/base/timers.h"
#include "server/cluster/cluster.h"
#include "server/daemon/addresses.h"
#include "server/daemon/drain.h"
#include "server/daemon/event_loop.h"
#include "server/http/account_bans.h"
#include "server/http/bans.h"
#include "server/http/erasures.h"
#include "server/http/forward.h"
#include "server/http/idempotency.h"
#include "server/http/ports.h"
#include "server/http/stream.h"
#include "server/store/history.h"
#include "server/store/tasks.h"
#include "server/transport/websocket/sockets.h"
#include "server/webhook/sender.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Descriptors kept back from the web port, so that many viewers cannot starve the store. */
enum { ADMIN_CONNECTIONS_MAX = 256, FILES_RESERVED = ADMIN_CONNECTIONS_MAX + 64 };

/* How long clients have to acknowledge the news that the server is stopping. */
enum { STOP_GRACE_MS = 1000, EXIT_MARGIN_S = 30 };

struct daemon {
    struct config *config;
    struct catalog *catalog;
    int argc;
    char **argv;

    uv_loop_t loop;
    struct event_loop events;
    struct cluster *cluster;
    struct listener *web, *admin;
    struct ports ports;
    struct api api; /* Holds the server, the store and the history. */
    struct server_options options;
    struct dg_key_pair key;
    char web_url[DG_URL_BYTES];
    int64_t addresses_due_ms;
    bool owns_folder;

    enum { DAEMON_SERVING, DAEMON_DRAINING, DAEMON_STOPPING } stage;
    bool was_terminated;
    uv_signal_t terminate, interrupt, hang_up;
    uv_timer_t stage_deadline;
    struct drain drain;
    uv_timer_t drain_timer;
};

/* ---- Reloading, draining and stopping ---- */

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
    drain_begin(&daemon->drain, &daemon->api);
    if (daemon->api.webhooks) sender_retry(daemon->api.webhooks, &daemon->config->webhook);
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
    struct dg_node_address node = addresses_node(daemon->config, daemon->key.public_key);
    cluster_set_address(daemon->cluster, &node);
}

static int64_t before_turn(void *context, int64_t now_ms) {
    struct daemon *daemon = context;
    renew_addresses(daemon, now_ms);
    history_collect(daemon->api.history);
    tasks_collect(daemon->api.tasks);
    if (daemon->api.replays) history_collect(daemon->api.replays);
    int64_t due_ms = daemon->cluster ? cluster_advance(daemon->cluster) : NEVER;
    due_ms = earliest(due_ms, bans_advance(daemon->api.bans));
    due_ms = earliest(due_ms, account_bans_advance(daemon->api.account_bans));
    due_ms = earliest(due_ms, erasures_advance(daemon->api.erasures));
    return earliest(due_ms, idempotency_advance(&daemon->api));
}

static void on_drain_due(uv_timer_t *timer) {
    event_loop_wake(timer->data);
}

static void continue_drain(struct daemon *daemon) {
    int64_t due_ms = drain_advance(&daemon->drain);
    int64_t wait_ms = due_ms - server_runtime(daemon->api.server)->now_ms;
    if (due_ms == 0)
        stop(daemon, "no match is running");
    else if (due_ms != NEVER)
        uv_timer_start(&daemon->drain_timer, on_drain_due, (uint64_t)wait_ms, 0);
}

static void after_turn(void *context, bool is_settled) {
    struct daemon *daemon = context;
    if (daemon->api.webhooks) sender_advance(daemon->api.webhooks);
    if (daemon->stage == DAEMON_SERVING || !is_settled) return;
    if (daemon->stage == DAEMON_DRAINING) {
        continue_drain(daemon);
    } else if (daemon->api.net->links == 0 && daemon->api.viewers == 0 &&
               daemon->api.websockets->open == 0 && !idempotency_is_busy(&daemon->api) &&
               !listener_is_busy(daemon->admin)) {
        uv_stop(&daemon->loop);
    }
}

static void reload_webhook(struct daemon *daemon, const struct endpoint *endpoint) {
    if (daemon->api.webhooks && endpoint->url[0]) {
        daemon->config->webhook = *endpoint;
        sender_retry(daemon->api.webhooks, endpoint);
    } else if (daemon->api.webhooks || endpoint->url[0]) {
        log_line(LOG_LEVEL_WARNING, "restart_needed", 0, 0,
                 "only a restart switches webhooks on or off");
    }
}

/* The settings are read again only for their lists of parks and rules, and for the webhook. */
static bool reload(void *context, struct dg_problem *problem) {
    struct daemon *daemon = context;
    struct config *fresh = must_allocate(sizeof *fresh);
    enum config_action action;
    struct catalog *catalog = NULL;
    if (config_read(fresh, &action, daemon->argc, daemon->argv, environ, problem))
        catalog = config_read_catalog(fresh, problem);
    if (catalog) reload_webhook(daemon, &fresh->webhook);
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

static void bans_added(void *context, const struct ip_range *ranges, size_t count) {
    struct daemon *daemon = context;
    streams_drop_banned(daemon->api.streams, ranges, count);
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

/* libuv's loop returns once the server has stopped. */
static void begin_serving(struct daemon *daemon) {
    daemon->api.context = daemon;
    daemon->api.drain = drain;
    daemon->api.reload = reload;
    daemon->api.bans_added = bans_added;
    uv_timer_init(&daemon->loop, &daemon->stage_deadline);
    daemon->stage_deadline.data = daemon;
    uv_timer_init(&daemon->loop, &daemon->drain_timer);
    daemon->drain_timer.data = &daemon->events;
    watch_signal(daemon, &daemon->terminate, SIGTERM);
    watch_signal(daemon, &daemon->interrupt, SIGINT);
    watch_signal(daemon, &daemon->hang_up, SIGHUP);

    daemon->events.server = daemon->api.server;
    daemon->events.before_turn = before_turn;
    daemon->events.after_turn = after_turn;
    daemon->events.context = daemon;
    event_loop_start(&daemon->events);
}

/* ---- Opening and closing ---- */

static bool open_storage(struct daemon *daemon, struct dg_problem *problem) {
    const struct config *config = daemon->config;
    struct store_options options = {
        .folder = config->data,
        .reserve_bytes = (int64_t)config->reserve_mb << 20,
        .retention_days = config->retention_days,
        .wake = event_loop_wake,
        .context = &daemon->events,
        .is_clustered = config->cluster.url[0] != '\0',
        .has_webhook = config->webhook.url[0] != '\0',
    };
    struct api *api = &daemon->api;
    api->store = store_open(&options, problem);
    if (!api->store) return false;
    api->tasks = tasks_open(api->store, event_loop_wake, &daemon->events);
    api->history = history_open(config->data, event_loop_wake, &daemon->events, problem);
    return api->history != NULL;
}

static bool load_key(struct daemon *daemon, struct dg_problem *problem) {
    const struct config *config = daemon->config;
    if (config->key_file[0]) return key_file_read(config->key_file, &daemon->key, problem);
    char path[PATH_MAX];
    return paths_join(config->data, PATHS_KEY, path, problem) &&
           key_file_read_or_create(path, &daemon->key, problem);
}

static bool load_admin_token(struct config *config, struct dg_problem *problem) {
    if (config->admin_token[0]) return true;
    char path[PATH_MAX];
    if (!paths_join(config->data, PATHS_ADMIN_TOKEN, path, problem)) return false;
    if (access(path, F_OK) != 0) {
        uint8_t random[32];
        char line[2 * sizeof random + 1];
        randombytes_buf(random, sizeof random);
        sodium_bin2hex(line, sizeof line, random, sizeof random);
        line[sizeof line - 1] = '\n';
        if (!paths_write_file(config->data, PATHS_ADMIN_TOKEN, line, sizeof line, problem))
            return false;
    }
    return paths_read_secret(path, config->admin_token, problem);
}

static bool open_game_port(struct daemon *daemon, struct dg_problem *problem) {
    struct address *address = &daemon->config->listen.address;
    struct udp_receiver receiver = {&daemon->events, event_loop_receive};
    daemon->events.udp = udp_open(&daemon->loop, address, receiver, problem);
    if (!daemon->events.udp) return dg_problem_in_source(problem, "--listen");
    const struct udp_status *status = udp_status(daemon->events.udp);
    address->port = status->bound.port;
    if (earliest(status->receive_buffer_bytes, status->send_buffer_bytes) < UDP_BUFFER_BYTES_WANTED)
        log_line(LOG_LEVEL_WARNING, "buffers_capped", 0, 0,
                 "the kernel capped the socket's buffers at %d bytes in and %d out; for over a "
                 "thousand members, raise net.core.rmem_max and net.core.wmem_max to %d",
                 status->receive_buffer_bytes, status->send_buffer_bytes, UDP_BUFFER_BYTES_WANTED);
    return true;
}

/* libmicrohttpd could bind the port, but would not say why it failed. If the operator chose only
 * the game's port, a TCP port that is derived from it may belong to another server. A free port is
 * then taken instead. */
static int bind_port(const struct config *config, struct config_endpoint *endpoint,
                     const char *flag, struct dg_problem *problem) {
    char text[ADDRESS_TEXT_BYTES];
    address_format(&endpoint->address, text);
    int family;
    int socket = address_bind(&endpoint->address, SOCK_STREAM, &family);
    if (socket < 0 && errno == EADDRINUSE && !endpoint->given &&
        config->listen.address.port != CONFIG_GAME_PORT) {
        log_line(LOG_LEVEL_WARNING, "port_moved", 0, 0,
                 "TCP %s is in use, so a free port is taken; %s fixes one", text, flag);
        endpoint->address.port = 0;
        socket = address_bind(&endpoint->address, SOCK_STREAM, &family);
    }
    if (socket < 0)
        dg_problem_set(problem, "%s: cannot listen on TCP %s: %s", flag, text, strerror(errno));
    return socket;
}

static struct listener *open_port(struct daemon *daemon, struct config_endpoint *endpoint,
                                  const char *flag, struct listener_options options,
                                  struct dg_problem *problem) {
    options.socket = bind_port(daemon->config, endpoint, flag, problem);
    if (options.socket < 0) return NULL;
    /* Otherwise the kernel takes megabytes for each client that does not read. */
    int unsent_bytes_max = 65536;
    setsockopt(options.socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_bytes_max, sizeof(int));
    options.is_loopback = ip_is_loopback(&endpoint->address.ip);
    options.config = daemon->config;
    options.context = &daemon->ports;
    options.waking = event_loop_catch_up;
    options.waking_context = &daemon->events;
    struct listener *listener = listener_open(&daemon->loop, &options);
    if (!listener) dg_problem_set(problem, "%s: libmicrohttpd did not start", flag);
    return listener;
}

static bool open_http_ports(struct daemon *daemon, struct dg_problem *problem) {
    struct config *config = daemon->config;
    int64_t files = process_raise_file_limit(), spare = files - earliest(FILES_RESERVED, files / 2);
    int32_t connections_max = (int32_t)earliest(config->http_connections_max, spare / 4);
    int32_t kept_max = daemon->api.kept_sockets_max = (int32_t)(spare - connections_max);
    int32_t viewers_max = (int32_t)earliest(config->viewers_max, kept_max);
    if (viewers_max < config->viewers_max)
        log_line(LOG_LEVEL_INFO, "viewers_capped", 0, 0,
                 "the open-file limit allows %d web viewers and WebSockets", viewers_max);

    daemon->api.streams = streams_create(&daemon->loop, &daemon->api, config, viewers_max);
    daemon->ports = (struct ports){config, &daemon->api,
                                   single_flight_create(&daemon->loop, &daemon->api, config),
                                   ports_content_policy(config)};
    struct listener_options web = {
        .serve = ports_serve_web, .connections_max = connections_max, .advance = ports_advance_web};
    struct listener_options admin = {.serve = ports_serve_admin,
                                     .connections_max = ADMIN_CONNECTIONS_MAX};
    daemon->web = open_port(daemon, &config->http, "--http", web, problem);
    if (daemon->web) daemon->admin = open_port(daemon, &config->admin, "--admin", admin, problem);
    return daemon->admin != NULL;
}

static bool open_transport(struct daemon *daemon, struct dg_problem *problem) {
    /* Links past the limit on members, so that a newcomer can be told and a player can resume. */
    enum { SPARE_LINKS = 8192 };
    const struct server_limits *limits = &daemon->config->limits;
    struct server *server = daemon->api.server;
    struct net_options options = {limits->members_max + SPARE_LINKS, limits->absent_ms};
    randombytes_buf(options.secret, sizeof options.secret);
    struct net *net = daemon->events.net =
        net_create(&options, sessions_handler(server_sessions(server)),
                   udp_output(daemon->events.udp), event_loop_now_ms(&daemon->events), problem);
    if (!net) return false;
    server_add_transport(server, net_transport(net));
    daemon->api.net = net_stats(net);
    daemon->api.connections_max = options.links_max;
    return true;
}

static int64_t wake_for_websockets(void *events) {
    event_loop_catch_up(events);
    return event_loop_now_ms(events);
}

static bool open_websockets(struct daemon *daemon, struct dg_problem *problem) {
    const struct server_limits *limits = &daemon->config->limits;
    struct api *api = &daemon->api;
    struct websockets_options options = {limits->absent_ms, limits->backlog_bytes_max};
    api->sockets = daemon->events.sockets =
        sockets_create(&daemon->loop, &options, sessions_handler(server_sessions(api->server)),
                       (struct sockets_clock){&daemon->events, wake_for_websockets});
    if (!api->sockets)
        return dg_problem_set(problem, "cannot watch WebSockets: %s", strerror(errno));
    server_add_transport(api->server, websockets_transport(sockets_websockets(api->sockets)));
    api->websockets = websockets_stats(sockets_websockets(api->sockets));
    if (addresses_web_is_hidden(daemon->config))
        log_line(LOG_LEVEL_INFO, "websocket_hidden", 0, 0,
                 "the web port is on loopback, so browsers and players without UDP cannot join "
                 "from other machines; --http opens it, and --public-url names a proxy");
    return true;
}

static bool create_server(struct daemon *daemon, struct dg_problem *problem) {
    const struct config *config = daemon->config;
    addresses_web_url(config, daemon->web_url);
    struct server_options *options = &daemon->options;
    *options = server_options_default();
    options->limits = config->limits;
    memcpy(options->secret_key, daemon->key.secret, sizeof options->secret_key);
    options->allow_json = config->allow_json;
    options->ticket_secret_length = strlen(config->ticket_secret);
    if (config->ticket_secret[0]) options->ticket_secret = (const uint8_t *)config->ticket_secret;
    options->trusted = config->trusted.items;
    options->trusted_count = (size_t)config->trusted.count;
    options->web_url = daemon->web_url;
    options->has_play_page = config->play_page;
    options->clock_ns = uv_hrtime;

    uv_update_time(&daemon->loop);
    struct api *api = &daemon->api;
    api->server = server_create(options, daemon->catalog, api->store,
                                event_loop_now_ms(&daemon->events), problem);
    if (!api->server || !open_transport(daemon, problem) || !open_websockets(daemon, problem))
        return false;
    api->catalog = daemon->catalog;
    api->web_url = daemon->web_url;
    api->udp = daemon->events.udp;
    api->loop_lag = &daemon->events.lag;
    api->started_s = time(NULL);
    return true;
}

static bool open_cluster(struct daemon *daemon, struct dg_problem *problem) {
    const struct config_cluster *settings = &daemon->config->cluster;
    if (!settings->url[0]) return true;
    struct bus_options options = {
        {settings->url, settings->credentials_file, settings->ca_file, settings->certificate_file,
         settings->key_file},
        event_loop_wake,
        &daemon->events,
    };
    struct api *api = &daemon->api;
    daemon->cluster = cluster_open(&options, api->store, daemon->config->retention_days, problem);
    if (!daemon->cluster) return dg_problem_in_source(problem, "--nats");
    api->replays = history_open(daemon->config->data, event_loop_wake, &daemon->events, problem);
    if (api->replays)
        history_set_fetcher(api->replays, replication_fetch_events,
                            cluster_replication(daemon->cluster));
    return api->replays != NULL;
}

static void join_cluster(struct daemon *daemon) {
    struct dg_node_address node = addresses_node(daemon->config, daemon->key.public_key);
    cluster_set_address(daemon->cluster, &node);
    cluster_join(daemon->cluster, server_admission(daemon->api.server));
    daemon->api.cluster = daemon->cluster;
    forward_serve(&daemon->api);
}

static bool start(struct daemon *daemon, struct dg_problem *problem) {
    struct config *config = daemon->config;
    if (!open_storage(daemon, problem)) return false;
    /* The folder is now ours, so any server.json in it is a dead server's. */
    daemon->owns_folder = true;
    paths_remove_server_info(config->data);
    if (!load_key(daemon, problem) || !load_admin_token(config, problem) ||
        !open_game_port(daemon, problem) || !open_http_ports(daemon, problem) ||
        !open_cluster(daemon, problem) || !create_server(daemon, problem))
        return false;
    sessions_set_history(server_sessions(daemon->api.server), daemon->api.history);
    if (daemon->cluster) join_cluster(daemon);
    daemon->api.bans = bans_open(&daemon->api, problem);
    if (!daemon->api.bans) return false;
    daemon->api.account_bans = account_bans_open(&daemon->api, problem);
    if (!daemon->api.account_bans) return false;
    daemon->api.erasures = erasures_open(&daemon->api);
    if (config->webhook.url[0]) {
        daemon->api.webhooks = sender_open(daemon->api.store, &config->webhook, problem);
        if (!daemon->api.webhooks) return false;
    }
    begin_serving(daemon);
    return addresses_publish(config, daemon->key.public_key, problem);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

/* The listeners go last, since the parts before them may still give the answers that they owe. */
static void finish(struct daemon *daemon) {
    struct api *api = &daemon->api;
    if (daemon->owns_folder) paths_remove_server_info(daemon->config->data);
    streams_destroy(daemon->api.streams);
    bool has_joined = api->cluster != NULL;
    api->cluster = NULL;
    if (has_joined) server_stop(api->server);
    if (has_joined) cluster_leave(daemon->cluster);
    if (daemon->cluster) replication_stop(cluster_replication(daemon->cluster));
    history_close(api->history);
    history_close(api->replays);
    tasks_close(api->tasks);
    api->tasks = NULL;
    if (has_joined) drain_report_outbox(api->store);
    sender_close(api->webhooks);
    api->webhooks = NULL;
    bans_close(api->bans);
    account_bans_close(api->account_bans);
    if (api->store) store_close(api->store);
    if (api->server) server_destroy(api->server);
    erasures_close(api->erasures);
    if (daemon->events.net) net_destroy(daemon->events.net);
    sockets_destroy(api->sockets);
    if (daemon->cluster) cluster_destroy(daemon->cluster);
    idempotency_free(api);
    free(api->openapi);
    single_flight_destroy(daemon->ports.single_flight);
    listener_close(daemon->web);
    listener_close(daemon->admin);
    if (daemon->events.udp) udp_close(daemon->events.udp);
    uv_walk(&daemon->loop, close_handle, NULL);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    event_loop_free(&daemon->events);
    free(daemon->ports.content_policy);
    catalog_destroy(daemon->catalog);
}

bool daemon_run(struct config *config, struct catalog *catalog, int argc, char **argv,
                struct dg_problem *problem) {
    struct daemon *daemon = must_allocate(sizeof *daemon);
    daemon->config = config;
    daemon->catalog = catalog;
    daemon->argc = argc;
    daemon->argv = argv;
    process_ignore_write_signals();
    if (uv_loop_init(&daemon->loop) != 0) abort();
    event_loop_init(&daemon->events, &daemon->loop);

    bool started = start(daemon, problem);
    if (started) {
        process_notify("READY=1");
        uv_run(&daemon->loop, UV_RUN_DEFAULT);
        log_line(LOG_LEVEL_INFO, "stopped", 0, 0, "stopped");
    }
    finish(daemon);
    free(daemon);
    return started;
}
