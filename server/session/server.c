#include "server/session/server.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timers.h"

#include <sodium.h>

enum {
    TRANSPORTS_MAX = 2,
    /* Waking this late is a stall, after which the sockets get as long again to be read. */
    STALL_MS = 20,
    MINUTE_MS = 60000,
};

struct server {
    struct runtime runtime;
    int64_t due_ms; /* When it last asked to be advanced. */
    char prefix[CODE_PREFIX_LENGTH + 1];
    struct dg_key_pair keys;
    struct limiters *limiters;
    struct admission admission;
    struct sessions *sessions;
    int32_t transport_count;
    struct transport transports[TRANSPORTS_MAX];
};

static uint64_t no_clock_ns(void) {
    return 0;
}

struct server_options server_options_default(void) {
    return (struct server_options){.limits = {.members_max = 250000,
                                              .rooms_max = 100000,
                                              .backlog_bytes_max = 512 * 1024,
                                              .absent_ms = 25000,
                                              .seat_hold_ms = 2 * MINUTE_MS,
                                              .empty_room_ms = 10 * MINUTE_MS,
                                              .messages = {50, 200},
                                              .emotes = {1, 5},
                                              .relays = {40, 60},
                                              .room_relays = {2000, 200},
                                              .audience_relays = {50000, 5000},
                                              .room_bytes = {267, 65536},
                                              .address_connections_max = 2048,
                                              .address_handshakes = {200, 8192},
                                              .address_messages = {2000, 20000},
                                              .address_rooms = {10, 600},
                                              .address_events = {500, 20000},
                                              .address_bytes = {32000, 256000000},
                                              .address_guesses = {1, 20},
                                              .address_deliveries = {20000, 200000},
                                              .address_relays = {20000, 20000},
                                              .rules_max = {.outs = 100,
                                                            .turns_max = 1000,
                                                            .seats = DG_SEATS_MAX,
                                                            .turn_ms = 10 * MINUTE_MS,
                                                            .pause_ms = 10 * MINUTE_MS,
                                                            .show_ms = 10 * MINUTE_MS,
                                                            .seat_hold_ms = 15 * MINUTE_MS}},
                                   .web_url = "http://127.0.0.1:7420",
                                   .clock_ns = no_clock_ns};
}

static bool take_prefix(struct server *server, struct store *store, struct dg_problem *problem) {
    DG_TEXT_COPY(server->prefix, store_info(store)->prefix);
    if (*server->prefix) return true;
    code_draw(server->prefix, CODE_PREFIX_LENGTH);
    return store_set_node_prefix(store, server->prefix, problem);
}

struct server *server_create(const struct server_options *options, const struct catalog *catalog,
                             struct store *store, int64_t now_ms, struct dg_problem *problem) {
    if (sodium_init() < 0) {
        dg_problem_set(problem, "libsodium could not start");
        return NULL;
    }
    struct server *server = must_allocate(sizeof *server);
    struct runtime *runtime = &server->runtime;
    runtime->now_ms = runtime->arrival_ms = server->due_ms = now_ms;
    runtime->clock_ns = options->clock_ns;
    runtime->limits = options->limits;
    randombytes_buf(runtime->digest_key, sizeof runtime->digest_key);
    dg_key_from_secret(&server->keys, options->secret_key);
    server->limiters = limiters_create(runtime, options->trusted, options->trusted_count);
    struct directory *directory = directory_create((struct rooms_options){
        runtime, store, server->prefix, options->web_url, options->has_play_page, catalog});
    server->admission = (struct admission){runtime, directory, server->prefix,
                                           options->ticket_secret, options->ticket_secret_length};
    server->sessions = sessions_create(&(struct sessions_options){
        &server->admission, server->limiters, &server->keys, options->allow_json});
    if (take_prefix(server, store, problem) && rooms_recover(server_rooms(server), problem))
        return server;
    server_destroy(server);
    return NULL;
}

void server_destroy(struct server *server) {
    sessions_destroy(server->sessions);
    directory_destroy(server->admission.directory);
    banned_accounts_clear(&server->admission.banned);
    limiters_destroy(server->limiters);
    sodium_memzero(&server->keys, sizeof server->keys);
    free(server);
}

void server_add_transport(struct server *server, struct transport transport) {
    assert(server->transport_count < TRANSPORTS_MAX);
    server->transports[server->transport_count++] = transport;
}

/* A swing that waited in a socket during a stall may have come before a deadline that passed
 * meanwhile, so that deadline waits until the sockets have been read. */
void server_set_time(struct server *server, int64_t now_ms, int64_t unix_ms) {
    struct runtime *runtime = &server->runtime;
    if (now_ms >= runtime->caught_up_ms) {
        bool has_stalled = now_ms - STALL_MS > server->due_ms;
        runtime->arrival_ms = has_stalled ? server->due_ms - 1 : now_ms;
        if (has_stalled) runtime->caught_up_ms = now_ms + STALL_MS;
    }
    runtime->now_ms = now_ms;
    runtime->wall_offset_ms = unix_ms - now_ms;
}

int64_t server_advance(struct server *server) {
    const struct transport *each, *end = server->transports + server->transport_count;
    int64_t now_ms = server->runtime.now_ms;
    bool is_congested = false;
    for (each = server->transports; each < end; each++)
        is_congested |= each->is_congested(each->context);
    rooms_advance(server_rooms(server), is_congested);
    int64_t due_ms = sessions_expire(server->sessions);
    for (each = server->transports; each < end; each++)
        due_ms = earliest(due_ms, each->advance(each->context, now_ms));
    return server->due_ms = latest(earliest(due_ms, rooms_due_ms(server_rooms(server))), now_ms);
}

void server_set_overloaded(struct server *server, bool overloaded) {
    if (overloaded && !server->runtime.overloaded) {
        log_line(LOG_LEVEL_WARNING, "overloaded", 0, 0,
                 "one core no longer keeps up with %d members, so newcomers get server_full",
                 runtime_members(&server->runtime));
    }
    server->runtime.overloaded = overloaded;
}

void server_drain(struct server *server, int64_t within_ms) {
    server->runtime.draining = true;
    server->runtime.drain_ends_ms = server->runtime.now_ms + within_ms;
    rooms_announce_drain(server_rooms(server));
}

void server_stop(struct server *server) {
    server->runtime.draining = server->runtime.stopping = true;
    rooms_dismiss_spectators(server_rooms(server));
    sessions_dismiss_all(server->sessions, DG_SHUTTING_DOWN);
}

const struct runtime *server_runtime(const struct server *server) {
    return &server->runtime;
}

struct limiters *server_limiters(const struct server *server) {
    return server->limiters;
}

struct rooms *server_rooms(const struct server *server) {
    return directory_rooms(server->admission.directory);
}

struct directory *server_directory(const struct server *server) {
    return server->admission.directory;
}

struct admission *server_admission(struct server *server) {
    return &server->admission;
}

struct sessions *server_sessions(const struct server *server) {
    return server->sessions;
}
