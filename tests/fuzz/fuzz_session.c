/* Both dialects through the real server and its store. The input is a script of requests from a
 * few clients, with pauses, disconnects and restarts. This file stands in for the transport, which
 * has a target of its own. */
#include "proto/channel.h"
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/session/server.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/samples.h"

#include <dirent.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

/* In a request, this and SAMPLE_CODE and SAMPLE_TOKEN stand for the latest that were issued. */
#define SAMPLE_WATCH_CODE "00WATCHING"

enum step { REQUEST, UNSEALED, PAUSE, HANG_UP, RESTART, STEP_COUNT };
enum { CLIENTS = 4, RESTARTS_MAX = 2, ADVANCES_MAX = 10000 };

/* The even clients speak the binary dialect. */
struct link {
    struct connection connection;
    bool is_open, is_greeting, is_encrypted;
    bool sent_hello; /* The script's own, whose secret we lack. */
    void *owner;
    struct address address;
    struct dg_greeting greeting;
    struct dg_channel channel;
};

static char folder[] = "/dev/shm/dinger-fuzz-XXXXXX";
static struct catalog *catalog;
static struct world {
    struct store *store;
    struct server *server;
    struct connection_handler handler;
    int64_t now_ms;
    uint64_t draws;
    int32_t restarts, results;
    struct link links[CLIENTS];
    char code[DG_CODE_BYTES], watch_code[DG_CODE_BYTES], token[DG_TOKEN_BYTES];
} world;

/* ---- The transport ---- */

static const struct address *link_address(const struct connection *connection) {
    return &((const struct link *)connection)->address;
}

static size_t link_backlog_bytes(const struct connection *connection) {
    FUZZ_CHECK(((const struct link *)connection)->is_open);
    return 0;
}

static bool link_takes_droppable(struct connection *connection) {
    FUZZ_CHECK(((const struct link *)connection)->is_open);
    return true;
}

static bool link_send_text_unreliably(struct connection *connection, const uint8_t *bytes,
                                      size_t length) {
    (void)connection, (void)bytes, (void)length;
    return false;
}

static void link_close(struct connection *connection, enum dg_error reason) {
    struct link *link = (struct link *)connection;
    FUZZ_CHECK(link->is_open && reason != DG_OK);
    *link = (struct link){0};
}

static void read_reply(enum dg_dialect dialect, const uint8_t *bytes, size_t length) {
    static struct dg_reply reply;
    struct dg_problem problem;
    if (!dg_reply_read(&reply, dialect, bytes, length, &problem)) {
        fuzz_fail(problem.text, __FILE__, __LINE__);
    }
    world.results += reply.type == DG_EVENT_RESULT;
    if (reply.type != DG_REPLY_JOINED) return;
    const struct dg_joined *joined = &reply.as.joined;
    if (joined->role == DG_ROLE_SPECTATOR) {
        FUZZ_CHECK(!joined->code[0] && !joined->token[0]);
        return;
    }
    memcpy(world.code, joined->code, sizeof world.code);
    memcpy(world.watch_code, joined->watch_code, sizeof world.watch_code);
    memcpy(world.token, joined->token, sizeof world.token);
}

static uint8_t plain[DG_REPLY_BYTES_MAX];

static void link_send(struct connection *connection, const uint8_t *bytes, size_t length) {
    struct link *link = (struct link *)connection;
    FUZZ_CHECK(link->is_open);
    if (link->is_greeting) {
        FUZZ_CHECK(dg_channel_finish(&link->channel, &link->greeting, bytes, length, plain));
        link->is_greeting = false;
        link->is_encrypted = true;
    } else if (link->is_encrypted) {
        FUZZ_CHECK(dg_channel_open(&link->channel, bytes, length, plain));
        read_reply(DG_DIALECT_BINARY, plain, length - DG_SEAL_OVERHEAD_BYTES);
    } else if (!link->sent_hello) {
        read_reply(DG_DIALECT_JSON, bytes, length);
    }
}

static void link_send_unreliably(struct connection *connection, const uint8_t *bytes,
                                 size_t length) {
    struct link *link = (struct link *)connection;
    FUZZ_CHECK(link->is_open &&
               length + DG_UNRELIABLE_PREFIX_BYTES <= CONNECTION_MESSAGE_BYTES_MAX);
    if (dg_channel_open_relay(&link->channel, bytes, length, plain)) {
        read_reply(DG_DIALECT_BINARY, plain, length - DG_RELAY_OVERHEAD_BYTES);
        return;
    }
    FUZZ_CHECK(dg_channel_open_unreliable(&link->channel, bytes, length, plain));
    read_reply(DG_DIALECT_BINARY, plain, length - DG_UNRELIABLE_OVERHEAD_BYTES);
}

/* ---- The script ---- */

/* The same draws on every run, so that a finding repeats. */
static void draw_bytes(void *bytes, size_t length) {
    uint64_t seed[randombytes_SEEDBYTES / 8] = {world.draws++};
    randombytes_buf_deterministic(bytes, length, (const uint8_t *)seed);
}

static uint32_t draw_word(void) {
    uint32_t word;
    draw_bytes(&word, sizeof word);
    return word;
}

static void start_server(void) {
    struct dg_problem problem;
    struct server_options options = server_options_default();
    options.limits.members_max = CLIENTS + 1;
    world.store = must_have(store_open(&(struct store_options){folder}, &problem));
    world.server = server_create(&options, catalog, world.store, world.now_ms, &problem);
    if (!world.server) fuzz_fail(problem.text, __FILE__, __LINE__);
    world.handler = sessions_handler(server_sessions(world.server));
}

static void stop_server(void) {
    store_close(world.store);
    server_destroy(world.server);
    memset(world.links, 0, sizeof world.links);
}

static void connect_client(struct link *link, bool encrypts) {
    static const struct connection_kind kind = {link_send,
                                                link_send_unreliably,
                                                link_backlog_bytes,
                                                link_close,
                                                link_address,
                                                .takes_droppable = link_takes_droppable,
                                                link_send_text_unreliably};
    *link = (struct link){{&kind}, .is_open = true, .is_greeting = encrypts};
    ip_parse("127.0.0.1", &link->address.ip);
    link->owner = world.handler.opened(world.handler.context, &link->connection);
    if (!encrypts) return;
    uint8_t hello[DG_HELLO_BYTES];
    dg_channel_greet(&link->greeting, DG_PROTOCOL, (uint8_t[DG_KEY_BYTES]){0}, hello);
    world.handler.received(link->owner, hello, sizeof hello);
}

static void substitute(uint8_t *bytes, size_t length, const char *sample, const char *issued) {
    uint8_t *found = memmem(bytes, length, sample, strlen(sample));
    if (found && *issued) memcpy(found, issued, strlen(sample));
}

static void send_chunk(struct link *link, struct dg_cursor *in, bool seals) {
    size_t length;
    uint8_t *bytes = fuzz_take_chunk(in, &length), sealed[CONNECTION_MESSAGE_BYTES_MAX];
    substitute(bytes, length, SAMPLE_CODE, world.code);
    substitute(bytes, length, SAMPLE_WATCH_CODE, world.watch_code);
    substitute(bytes, length, SAMPLE_TOKEN, world.token);
    link->sent_hello |= dg_hello_version(bytes, length) >= 0;
    if (length > DG_REQUEST_BYTES_MAX) {
        world.handler.oversized(link->owner);
    } else if (seals && link->is_encrypted) {
        length = dg_channel_seal(&link->channel, bytes, length, sealed);
        world.handler.received(link->owner, sealed, length);
    } else {
        world.handler.received(link->owner, bytes, length);
    }
    free(bytes);
}

/* The top bit of `who` holds the server back, so that several requests meet in one turn. */
static void take_step(struct dg_cursor *in) {
    uint8_t step = dg_take_byte(in) % STEP_COUNT, who = dg_take_byte(in);
    struct link *link = &world.links[who % CLIENTS];
    if (step <= UNSEALED && !link->is_open) connect_client(link, who % 2 == 0);
    if (step <= UNSEALED && link->is_open) send_chunk(link, in, step == REQUEST);
    if (step == PAUSE) world.now_ms += 4 * who * who;
    if (step == HANG_UP && link->is_open) {
        link->is_open = false;
        world.handler.closed(link->owner, who & 4 ? DG_LEFT : DG_TIMED_OUT);
    }
    if (step == RESTART && world.restarts++ < RESTARTS_MAX) {
        stop_server();
        start_server();
    }
    server_set_time(world.server, world.now_ms, world.now_ms);
    if (who & 0x80 && step != PAUSE) return;
    for (int i = 0; server_advance(world.server) <= world.now_ms; i++) {
        FUZZ_CHECK(i < ADVANCES_MAX);
    }
}

static void empty_folder(void) {
    DIR *listing = must_have(opendir(folder));
    for (struct dirent *entry; (entry = readdir(listing));) {
        unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}

static void remove_folder(void) {
    rmdir(folder);
}

void fuzz_one(struct dg_cursor *in) {
    world = (struct world){.now_ms = INT64_C(1800000000000)};
    start_server();
    while (in->left && !in->overran) take_step(in);
    stop_server();
    empty_folder();
}

/* ---- Seeds ---- */

static void put_request(struct dg_buffer *seed, uint8_t who, int32_t game, int32_t type) {
    struct dg_request request;
    sample_request(game, type - DG_REQUEST_CREATE, &request);
    if (type == DG_REQUEST_JOIN && who == 2) DG_TEXT_COPY(request.as.join.code, SAMPLE_WATCH_CODE);
    uint8_t bytes[DG_REQUEST_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_request_write(&request, who % 2 ? DG_DIALECT_JSON : DG_DIALECT_BINARY, &out);
    dg_put_bytes(seed, (uint8_t[]){REQUEST, who}, 2);
    fuzz_put_chunk(seed, bytes, out.length);
}

/* Two players and a spectator see one play. Then comes one more step, and one more request. */
static void add_seed(int32_t game, uint8_t host, enum step step, int32_t last_type) {
    uint8_t script[4096];
    struct dg_buffer seed = DG_BUFFER_ON(script);
    put_request(&seed, host, game, DG_REQUEST_CREATE);
    put_request(&seed, 1 - host, game, DG_REQUEST_JOIN);
    put_request(&seed, 2, game, DG_REQUEST_JOIN);
    put_request(&seed, host, game, DG_REQUEST_START);
    dg_put_bytes(&seed, (uint8_t[]){PAUSE, 32}, 2);
    put_request(&seed, host, game, DG_REQUEST_INPUT);
    dg_put_bytes(&seed, (uint8_t[]){step, 1 - host}, 2);
    put_request(&seed, step == PAUSE ? host : 1 - host, game, last_type);
    fuzz_one(&(struct dg_cursor){seed.bytes, seed.length});
    FUZZ_CHECK(world.results >= 3);
    fuzz_add_seed(&seed);
}

void fuzz_prepare(void) {
    static randombytes_implementation repeatable = {.random = draw_word, .buf = draw_bytes};
    randombytes_set_implementation(&repeatable);
    FUZZ_CHECK(mkdtemp(folder) && atexit(remove_folder) == 0);
    catalog = catalog_create();
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        for (uint8_t host = 0; host < 2; host++) {
            add_seed(game, host, RESTART, DG_REQUEST_RESUME);
            add_seed(game, host, HANG_UP, DG_REQUEST_QUICK_JOIN);
            for (int32_t type = DG_REQUEST_LIST; type <= DG_REQUEST_SET_DATA; type++) {
                add_seed(game, host, PAUSE, type);
            }
        }
    }
}
