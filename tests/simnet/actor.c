/* A game that runs libdinger, and writes down all that it is handed. */
#include "tests/simnet/world.h"

#include "server/base/memory.h"
#include "shared/random.h"

#include <string.h>
#include <utlist.h>

enum { NAT_HOST = 250, FIRST_NAT_PORT = 500 };

struct dg_client_options actor_options(struct world *world) {
    struct dg_client_options options;
    dg_client_options_default(&options, DG_ABI_VERSION);
    options.name = "Player";
    options.transport = DG_TRANSPORT_UDP;
    options.seeded = true;
    for (size_t i = 0; i < sizeof options.seed; i++)
        options.seed[i] = (uint8_t)world_draw(world, 256);
    return options;
}

struct actor *actor_create(struct world *world, const struct dg_client_options *options) {
    struct dg_client_options chosen = options ? *options : actor_options(world);
    char problem[DG_CLIENT_TEXT_BYTES] = "too many actors";
    struct actor *actor = must_allocate(sizeof *actor);
    actor->client = world->actor_count < WORLD_ACTORS_MAX ? dg_client_open(&chosen, problem) : NULL;
    if (!actor->client) {
        fprintf(stderr, "%s\n", problem);
        abort();
    }
    actor->world = world;
    actor->index = world->actor_count++;
    actor->json = chosen.json;
    actor->descriptor = -1;
    actor->input_ms = INT64_MAX;
    ip_parse("192.0.2.0", &actor->address.ip);
    actor->address.ip.bytes[15] = (uint8_t)(world->behind_nat ? NAT_HOST : actor->index + 1);
    world->actors[actor->index] = actor;
    return actor;
}

struct dg_client *actor_client(struct actor *actor) {
    actor->world->running = actor;
    actor->due_ms = actor->world->now_ms;
    dg_client_set_time(actor->client, actor->world->now_ms + actor->clock_skew_ms);
    return actor->client;
}

const struct dg_match *actor_match(const struct actor *actor) {
    return dg_client_match(actor->client);
}

const struct dg_seat *actor_seat(const struct actor *actor) {
    return dg_client_seat(actor->client);
}

bool actor_is_joined(const struct actor *actor) {
    return actor->client && dg_client_state(actor->client) == DG_STATE_JOINED;
}

int32_t actor_play(struct actor *actor) {
    const struct dg_setup *setup = dg_client_setup(actor->client);
    union dg_input input;
    dg_game(setup->game)->bot_input(setup, dg_random_word(&actor->world->random), &input);
    return dg_client_input(actor_client(actor), &input, NULL);
}

struct actor *actor_at(const struct world *world, const struct address *address) {
    for (int32_t i = 0; i < world->actor_count; i++) {
        struct actor *actor = world->actors[i];
        if (actor->client && actor->address.port == address->port &&
            !memcmp(&actor->address.ip, &address->ip, sizeof address->ip)) {
            return actor;
        }
    }
    return NULL;
}

void actor_change_address(struct actor *actor) {
    struct world *world = actor->world;
    struct address address = {actor->address.ip, FIRST_NAT_PORT};
    if (address.ip.bytes[15] == NAT_HOST) {
        while (actor_at(world, &address)) address.port++;
        world->ports_reused += address.port < actor->address.port;
    } else {
        address.port = ++world->last_port;
    }
    actor->address = address;
    streams_sever(world, actor);
}

void actor_empty_inbox(struct actor *actor) {
    struct letter *letter, *following;
    DL_FOREACH_SAFE(actor->inbox, letter, following) free(letter);
    actor->inbox = NULL;
}

void actor_kill(struct actor *actor) {
    if (!actor->client) return;
    actor->mute = true;
    dg_client_close(actor_client(actor));
    actor->client = NULL;
}

void actor_destroy(struct actor *actor) {
    actor_kill(actor);
    actor_empty_inbox(actor);
    free(actor->sightings);
    free(actor);
}

static void write_down(struct actor *actor, struct sighting sighting) {
    size_t count = ++actor->sighting_count;
    /* Doubles at each power of two. */
    if ((count & (count - 1)) == 0) {
        actor->sightings = must_resize(actor->sightings, 2 * count * sizeof sighting);
    }
    actor->sightings[count - 1] = sighting;
}

static void observe(struct actor *actor, const struct dg_client_event *event) {
    const struct dg_match *match = actor_match(actor);
    const struct dg_event *room = &event->as.room;
    actor->counts[event->type]++;
    actor->last[event->type] = *event;
    actor->last_ms[event->type] = actor->world->now_ms;
    if (event->type == DG_CLIENT_JOINED) {
        write_down(actor,
                   (struct sighting){true, match->seq, match->at_ms, audit_match_digest(match)});
    } else if (event->type >= DG_CLIENT_ROSTER && event->type <= DG_CLIENT_ENDED) {
        write_down(actor, (struct sighting){false, room->seq, room->at_ms,
                                            audit_event_digest(room, actor->json)});
        actor->forfeits_seen += event->type == DG_CLIENT_RESULT && room->as.result.timed_out;
    }
    actor->websocket_results += event->type == DG_CLIENT_RESULT &&
                                dg_client_transport(actor->client) == DG_TRANSPORT_WEBSOCKET;
    if (actor->on_event) actor->on_event(actor, event);
}

static void take_turn(struct actor *actor) {
    struct world *world = actor->world;
    if (!actor->plays || !dg_client_my_turn(actor->client)) {
        actor->input_ms = INT64_MAX;
        return;
    }
    if (actor->input_ms == INT64_MAX) {
        actor->input_ms = world->now_ms + world_draw(world, actor->think_ms_max + 1);
    }
    if (world->now_ms < actor->input_ms) return;
    actor->input_ms = INT64_MAX;
    if (actor_play(actor) != DG_OK) world_fail(world, "%s", dg_client_problem(actor->client));
}

void actor_poll(struct actor *actor) {
    struct dg_client_event event;
    while (dg_client_poll(actor_client(actor), &event)) observe(actor, &event);
    take_turn(actor);
    int64_t due_ms =
        actor->world->now_ms + (actor->inbox ? 0 : dg_client_timeout_ms(actor->client));
    actor->due_ms = due_ms < actor->input_ms ? due_ms : actor->input_ms;
}
