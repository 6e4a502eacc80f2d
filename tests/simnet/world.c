/* The virtual clock, and the wire that loses, delays and repeats datagrams. */
#include "tests/simnet/world.h"

#include "proto/channel.h"
#include "server/base/memory.h"
#include "shared/random.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sodium.h>
#include <stdarg.h>
#include <string.h>
#include <utlist.h>

enum { STRAGGLER_MS_MAX = 3000, STEPS_PER_INSTANT_MAX = 10000 };

/* libsodium's random source takes no context. */
static uint64_t sodium_state;

static const char *seeded_name(void) {
    return "seeded";
}

static uint32_t seeded_word(void) {
    return (uint32_t)dg_random_word(&sodium_state);
}

static void seeded_fill(void *const bytes, const size_t length) {
    for (size_t i = 0; i < length; i++) ((uint8_t *)bytes)[i] = (uint8_t)seeded_word();
}

static void seed_sodium(uint64_t seed) {
    static randombytes_implementation seeded = {
        .implementation_name = seeded_name, .random = seeded_word, .buf = seeded_fill};
    randombytes_set_implementation(&seeded);
    if (sodium_init() < 0) abort();
    sodium_state = seed;
}

int32_t world_draw(struct world *world, int32_t bound) {
    return (int32_t)(dg_random_word(&world->random) % (uint64_t)bound);
}

bool world_chance(struct world *world, int32_t percent) {
    return world_draw(world, 100) < percent;
}

uint64_t world_digest(const uint8_t *bytes, size_t length) {
    static const uint8_t key[crypto_shorthash_KEYBYTES];
    uint64_t digest;
    crypto_shorthash((uint8_t *)&digest, bytes, length, key);
    return digest;
}

bool world_fail(struct world *world, const char *format, ...) {
    if (world->failure.text[0]) return false;
    char cause[DG_PROBLEM_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return dg_problem_set(&world->failure, "seed %" PRIu64 ", at %" PRId64 " ms: %s", world->seed,
                          world->now_ms, cause);
}

static int by_due_time(const struct letter *a, const struct letter *b) {
    return a->due_ms > b->due_ms ? 1 : -1;
}

static void launch(struct world *world, const struct letter *head, const uint8_t *bytes) {
    const struct weather *weather = &world->weather;
    struct letter *letter = must_allocate(sizeof *letter + head->length);
    *letter = *head;
    memcpy(letter->bytes, bytes, head->length);
    if (world_chance(world, weather->loss_percent) ||
        (world->loses && world->loses(world, letter))) {
        free(letter);
        return;
    }
    letter->due_ms = world->now_ms + weather->delay_ms + world_draw(world, weather->jitter_ms + 1);
    if (world_chance(world, weather->straggler_percent)) {
        letter->due_ms += world_draw(world, STRAGGLER_MS_MAX);
    }
    DL_INSERT_INORDER(world->in_flight, letter, by_due_time);
}

static void post(struct world *world, const struct letter *head, const uint8_t *bytes) {
    if (head->length > NET_DATAGRAM_BYTES_MAX) {
        world_fail(world, "a datagram has %zu bytes", head->length);
    }
    world->trace = world->trace * 31 + (uint64_t)world->now_ms + world_digest(bytes, head->length);
    launch(world, head, bytes);
    if (world_chance(world, world->weather.duplicate_percent)) launch(world, head, bytes);
}

void world_send_down(struct world *world, int32_t station, const struct datagram *datagrams,
                     size_t count) {
    for (const struct datagram *datagram = datagrams; datagram < datagrams + count; datagram++) {
        struct letter head = {
            .client = datagram->remote, .station = station, .length = datagram->length};
        head.actor = actor_at(world, &datagram->remote);
        post(world, &head, datagram->bytes);
    }
}

/* libdinger's sockets are real, but nothing ever reaches them or leaves them. */
static ssize_t client_sends(void *context, int descriptor, const struct msghdr *message,
                            int flags) {
    (void)flags;
    struct world *world = context;
    struct actor *actor = world->running;
    uint8_t bytes[4096];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    for (size_t i = 0; i < message->msg_iovlen; i++) {
        dg_put_bytes(&out, message->msg_iov[i].iov_base, message->msg_iov[i].iov_len);
    }
    if (descriptor < 0) {
        errno = EBADF;
        return -1;
    }
    if (descriptor != actor->descriptor) {
        actor->descriptor = descriptor;
        actor_change_address(actor);
        actor_empty_inbox(actor);
    }
    struct letter head = {
        .is_upward = true,
        .actor = actor,
        .client = actor->address,
        .station = address_from_socket(message->msg_name).port - WORLD_FIRST_PORT,
        .length = out.length,
    };
    actor->datagrams_sent++;
    if (!actor->mute && !actor->blocks_udp && head.station >= 0 &&
        head.station < WORLD_STATIONS_MAX) {
        post(world, &head, bytes);
    }
    return (ssize_t)out.length;
}

static ssize_t client_reads(void *context, int descriptor, struct msghdr *message, int flags) {
    (void)descriptor, (void)flags;
    struct actor *actor = ((struct world *)context)->running;
    struct letter *letter = actor->inbox;
    if (!letter) {
        errno = EWOULDBLOCK;
        return -1;
    }
    DL_DELETE(actor->inbox, letter);
    *(struct sockaddr_in *)message->msg_name = (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
        .sin_port = htons((uint16_t)(WORLD_FIRST_PORT + letter->station)),
    };
    size_t length = letter->length;
    memcpy(message->msg_iov[0].iov_base, letter->bytes, length);
    message->msg_flags = 0;
    actor->loose_received +=
        memcmp(letter->bytes, DG_UNRELIABLE_PREFIX, DG_UNRELIABLE_PREFIX_BYTES) == 0;
    free(letter);
    return (ssize_t)length;
}

static void deliver(struct world *world, struct letter *letter) {
    struct actor *actor = actor_at(world, &letter->client);
    struct station *station = &world->stations[letter->station];
    if (letter->is_upward && station->receive) {
        struct datagram datagram = {
            .remote = letter->client, .bytes = letter->bytes, .length = letter->length};
        ip_parse("127.0.0.1", &datagram.local);
        station->receive(station->context, &datagram);
        station->due_ms = world->now_ms;
    }
    if (letter->is_upward || !actor || actor->deaf || actor->blocks_udp || actor->descriptor < 0) {
        free(letter);
        return;
    }
    DL_APPEND(actor->inbox, letter);
    actor->due_ms = world->now_ms;
}

static int64_t actor_wakes_ms(const struct actor *actor) {
    if (!actor->client) return INT64_MAX;
    return actor->due_ms > actor->frozen_until_ms ? actor->due_ms : actor->frozen_until_ms;
}

static int64_t next_instant_ms(const struct world *world) {
    int64_t due_ms = streams_due_ms(world);
    if (world->in_flight && world->in_flight->due_ms < due_ms) due_ms = world->in_flight->due_ms;
    for (int32_t i = 0; i < WORLD_STATIONS_MAX; i++) {
        const struct station *station = &world->stations[i];
        if (station->advance && station->due_ms < due_ms) due_ms = station->due_ms;
    }
    for (int32_t i = 0; i < world->actor_count; i++) {
        int64_t wakes_ms = actor_wakes_ms(world->actors[i]);
        if (wakes_ms < due_ms) due_ms = wakes_ms;
    }
    return due_ms;
}

/* Nobody runs unless it has input or asked to, so a deadline that is wrong shows as a stall. */
static void run_all_that_is_due(struct world *world) {
    while (world->in_flight && world->in_flight->due_ms <= world->now_ms) {
        struct letter *letter = world->in_flight;
        DL_DELETE(world->in_flight, letter);
        deliver(world, letter);
    }
    streams_run(world);
    for (int32_t i = 0; i < WORLD_STATIONS_MAX; i++) {
        struct station *station = &world->stations[i];
        if (station->advance && station->due_ms <= world->now_ms) {
            station->due_ms = station->advance(station->context);
        }
    }
    for (int32_t i = 0; i < world->actor_count; i++) {
        if (actor_wakes_ms(world->actors[i]) <= world->now_ms) actor_poll(world->actors[i]);
    }
}

bool world_step(struct world *world, int64_t until_ms) {
    int64_t due_ms = next_instant_ms(world);
    if (due_ms > until_ms || world->failure.text[0]) {
        if (until_ms > world->now_ms) world->now_ms = until_ms;
        return false;
    }
    if (due_ms > world->now_ms) world->now_ms = due_ms;
    for (int32_t steps = 0; next_instant_ms(world) <= world->now_ms; steps++) {
        if (steps == STEPS_PER_INSTANT_MAX) return world_fail(world, "something never sleeps");
        run_all_that_is_due(world);
    }
    return true;
}

void world_run(struct world *world, int64_t duration_ms) {
    WORLD_AWAIT(world, duration_ms, false);
}

struct world *world_create(uint64_t seed) {
    struct world *world = must_allocate(sizeof *world);
    world->seed = world->random = seed;
    seed_sodium(dg_random_word(&world->random));
    world->weather.delay_ms = 10;
    world->last_port = 1024;
    world->route = (struct hook_route){world, client_sends, client_reads};
    fake_kernel_route(&world->route);
    streams_start(world);

    world->options = server_options_default();
    world->options.allow_json = true;
    randombytes_buf(world->options.secret_key, sizeof world->options.secret_key);
    world->server_skew_ms = 1800000000000;
    return world;
}

void world_destroy(struct world *world) {
    for (int32_t i = 0; i < world->actor_count; i++) actor_destroy(world->actors[i]);
    machine_destroy(world);
    streams_destroy(world);
    struct letter *letter, *following;
    DL_FOREACH_SAFE(world->in_flight, letter, following) free(letter);
    fake_kernel_route(NULL);
    free(world);
}
