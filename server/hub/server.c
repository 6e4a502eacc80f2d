/* The server's start, each turn of its loop, and its end. */
#include "proto/text.h"
#include "server/hub/audience.h"
#include "server/hub/orders.h"
#include "server/hub/post.h"
#include "server/hub/record.h"
#include "server/hub/session.h"
#include "server/hub/venue.h"
#include "server/log.h"
#include "server/net/reliable.h"

#include <sodium.h>

/* Links past the limit on members, so that a newcomer can be told and a player can resume. */
enum { SPARE_LINKS = 8192 };
/* Waking this late is a stall, after which the socket gets as long again to be read. */
enum { STALL_MS = 20 };

struct server_options server_options_default(void) {
    enum { MINUTE_MS = 60000 };
    return (struct server_options){.limits = {.members_max = 250000,
                                              .rooms_max = 100000,
                                              .backlog_bytes_max = 512 * 1024,
                                              .absent_ms = 25000,
                                              .seat_hold_ms = 2 * MINUTE_MS,
                                              .empty_room_ms = 10 * MINUTE_MS,
                                              .messages = {50, 200},
                                              .emotes = {1, 5},
                                              .address_connections_max = 2048,
                                              .room_bytes = {267, 65536},
                                              .address_handshakes = {200, 8192},
                                              .address_messages = {2000, 20000},
                                              .address_rooms = {10, 600},
                                              .address_events = {500, 20000},
                                              .address_bytes = {32000, 256000000},
                                              .address_guesses = {1, 20},
                                              .rules_max = {.outs = 100,
                                                            .turns_max = 1000,
                                                            .seats = DG_SEATS_MAX,
                                                            .turn_ms = 10 * MINUTE_MS,
                                                            .pause_ms = 10 * MINUTE_MS,
                                                            .show_ms = 10 * MINUTE_MS}},
                                   .web_url = "http://127.0.0.1:7420"};
}

static bool take_prefix(struct server *server, struct dg_problem *problem) {
    DG_TEXT_COPY(server->prefix, store_node_prefix(server->store));
    if (*server->prefix) return true;
    code_draw(server->prefix, CODE_PREFIX_LENGTH);
    return store_set_node_prefix(server->store, server->prefix, problem);
}

static bool open_net(struct server *server, struct net_output output, struct dg_problem *problem) {
    if (!reliable_check_version(problem)) return false;
    const struct server_limits *limits = &server->options.limits;
    struct net_options options = {.links_max = limits->members_max + SPARE_LINKS,
                                  .silence_ms_max = limits->absent_ms};
    randombytes_buf(options.secret, sizeof options.secret);
    server->net = net_create(&options, session_handler(server), output, server->now_ms);
    return server->net ||
           dg_problem_set(problem, "ENet does not reach this program's sendmsg and recvmsg; "
                                   "link it without -fvisibility=hidden or --wrap");
}

struct server *server_create(const struct server_options *options, const struct catalog *catalog,
                             struct store *store, struct net_output output, int64_t now_ms,
                             struct dg_problem *problem) {
    if (sodium_init() < 0) {
        dg_problem_set(problem, "libsodium could not start");
        return NULL;
    }
    struct server *server = must_allocate(sizeof *server);
    server->options = *options;
    server->catalog = catalog;
    server->store = store;
    server->now_ms = server->due_ms = now_ms;
    server->next_room_id = store_first_free_room_id(store);
    dg_key_from_secret(&server->keys, options->secret_key);
    randombytes_buf(server->digest_key, sizeof server->digest_key);
    if (open_net(server, output, problem) && take_prefix(server, problem) &&
        record_recover(server, problem)) {
        return server;
    }
    server_destroy(server);
    return NULL;
}

static void dismiss_everyone(struct server *server) {
    for (struct venue *closed = venue_first(server, VENUES_CLOSED); closed;
         closed = venue_after(closed, VENUES_CLOSED)) {
        audience_close(closed, DG_ROOM_CLOSED);
    }
    for (struct venue *venue = server->venues; venue; venue = venue->hh.next) {
        audience_close(venue, DG_SHUTTING_DOWN);
    }
    for (int list = 0; list < SESSION_LIST_COUNT; list++) {
        while (server->sessions[list]) session_dismiss(server->sessions[list], DG_SHUTTING_DOWN);
    }
}

void server_destroy(struct server *server) {
    if (!server) return;
    server->destroying = true;
    dismiss_everyone(server);
    while (server->venues) venue_destroy(server->venues, DG_SHUTTING_DOWN);
    for (struct venue *closed; (closed = venue_first(server, VENUES_CLOSED));) {
        venue_destroy(closed, DG_ROOM_CLOSED);
    }
    if (server->net) net_destroy(server->net);
    guards_free(&server->guards);
    deadlines_free(&server->deadlines);
    free(server->bans);
    sodium_memzero(&server->keys, sizeof server->keys);
    free(server);
}

/* A swing that waited in the socket during a stall may have come before a deadline that passed
 * meanwhile, so that deadline waits until the socket has been read. */
void server_set_time(struct server *server, int64_t now_ms) {
    if (now_ms - STALL_MS > server->due_ms && now_ms >= server->caught_up_ms) {
        server->stalled_ms = server->due_ms - 1;
        server->caught_up_ms = now_ms + STALL_MS;
    }
    server->now_ms = now_ms;
}

void server_receive(struct server *server, struct datagram *datagrams, size_t count,
                    int64_t now_ms) {
    server_set_time(server, now_ms);
    net_receive(server->net, datagrams, count, now_ms);
}

int64_t server_advance(struct server *server, int64_t now_ms) {
    server_set_time(server, now_ms);
    orders_run(server);
    int64_t due_ms = earliest(audience_fan_out(server), sessions_expire(server));
    due_ms = earliest(due_ms, net_advance(server->net, now_ms));
    due_ms = earliest(due_ms, deadlines_next_ms(&server->deadlines));
    return server->due_ms = venue_first(server, VENUES_DUE) ? now_ms : latest(due_ms, now_ms);
}

void server_set_wall_clock(struct server *server, int64_t now_ms, int64_t unix_ms) {
    server->wall_offset_ms = unix_ms - now_ms;
}

void server_set_catalog(struct server *server, const struct catalog *catalog) {
    server->catalog = catalog;
}

void server_set_overloaded(struct server *server, bool overloaded) {
    if (overloaded && !server->overloaded) {
        log_line(LOG_LEVEL_WARNING, "overloaded", 0, 0,
                 "one core no longer keeps up with %d members, so newcomers get server_full",
                 hub_members(server));
    }
    server->overloaded = overloaded;
}

bool server_is_overloaded(const struct server *server) {
    return server->overloaded;
}

void server_drain(struct server *server, int64_t within_ms) {
    server->draining = true;
    server->drain_ends_ms = server->now_ms + within_ms;
    for (struct venue *venue = server->venues; venue; venue = venue->hh.next) {
        audience_tell(venue, post_of_drain_notice(server));
    }
}

bool server_is_draining(const struct server *server) {
    return server->draining || server->stopping;
}

void server_stop(struct server *server) {
    server->stopping = true;
    dismiss_everyone(server);
}

const struct server_stats *server_stats(const struct server *server) {
    return &server->stats;
}

const struct net_stats *server_net_stats(const struct server *server) {
    return net_stats(server->net);
}
