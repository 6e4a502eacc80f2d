/* One seeded run. The seed picks the game, the cast, the pace, the weather and each mishap. */
#include "tests/simnet/storm.h"

#include "proto/text.h"
#include "proto/ticket.h"
#include "server/session/server.h"
#include "tests/simnet/world.h"

#include <stdio.h>

enum {
    CROWD = 28, /* Enough that the server sends to them apart from the players. */
    MISHAPS_MAX = 14,
    LULL_MS_MAX = 4000,
    OUTAGE_MS_MAX = 20000,
    /* Longer than any wait in the server or the client that a calm network should meet. */
    RECOVERY_MS = 40000,
    MATCH_MS_MAX = 600000,
    HOUR_S = 3600,
    YEAR_S = 365 * 24 * HOUR_S,
};

struct storm {
    enum storm_fault fault;
    struct storm_totals *totals;
    struct dg_room_options room;
    char code[DG_CODE_BYTES], watch_code[DG_CODE_BYTES];
    int32_t players;
    bool is_player[WORLD_ACTORS_MAX], can_fall_back[WORLD_ACTORS_MAX];
    bool rematches, has_backup, is_closing;
};

static const uint8_t ticket_secret[] = "a secret that is long enough to sign with";

static void expect_ok(struct actor *actor, int32_t error) {
    if (error != DG_OK) world_fail(actor->world, "%s", dg_client_problem(actor->client));
}

static void enter(struct actor *actor) {
    struct storm *storm = actor->world->context;
    const char *code = storm->is_player[actor->index] ? storm->code : storm->watch_code;
    expect_ok(actor, dg_client_join(actor_client(actor), code));
}

static void on_closed(struct actor *actor, const struct dg_client_error *error) {
    struct storm *storm = actor->world->context;
    if (storm->is_closing) {
        storm->totals->closes_seen += error->code == DG_ROOM_CLOSED;
        /* The last two answer those who come too late, and claim nothing about the room's end. */
        if (error->code == DG_ROOM_CLOSED || error->code == DG_LEFT ||
            error->code == DG_UNREACHABLE || error->code == DG_BAD_TOKEN ||
            error->code == DG_NO_SUCH_ROOM) {
            return;
        }
    }
    /* A power cut or a restore may lose the commit that gave a seat, and a full disk may refuse it.
     */
    bool lost_seat = error->code == DG_BAD_TOKEN && actor->world->lost_history_count > 0;
    if (lost_seat || error->code == DG_STORAGE_FAILED) {
        enter(actor);
    } else {
        world_fail(actor->world, "client %d was closed: %s", actor->index, error->message);
    }
}

static void on_refused(struct actor *actor, const struct dg_client_error *error) {
    struct storm *storm = actor->world->context;
    if (error->code == DG_STORAGE_FAILED) {
        storm->totals->storage_refusals++;
    } else if (error->code != DG_WRONG_PHASE && error->code != DG_NOT_HOST &&
               error->code != DG_NOT_YOUR_TURN) {
        /* Those three come of a request that crossed an event on the wire. */
        world_fail(actor->world, "client %d was refused: %s", actor->index, error->message);
    }
}

static void on_event(struct actor *actor, const struct dg_client_event *event) {
    struct world *world = actor->world;
    struct storm *storm = world->context;
    const struct dg_match *match = actor_match(actor);
    if (event->wrong_seed) world_fail(world, "client %d saw a wrong seed", actor->index);
    if (event->desynced) world_fail(world, "client %d flew a ball otherwise", actor->index);
    if (event->type == DG_CLIENT_CLOSED) on_closed(actor, &event->as.error);
    if (event->type == DG_CLIENT_REFUSED) on_refused(actor, &event->as.error);
    if (event->type == DG_CLIENT_RESUMED && storm->fault == STORM_HANDS_ON_TWICE &&
        actor->sighting_count > 1) {
        struct sighting *last = &actor->sightings[actor->sighting_count - 1];
        if (!last[-1].is_snapshot) *last = last[-1];
    }
    if (event->type != DG_CLIENT_REFUSED && storm->rematches && actor_is_joined(actor) &&
        match->phase != DG_PHASE_PLAYING && match->host == actor_seat(actor)->player) {
        dg_client_start(actor->client, NULL);
    }
}

/* Often just short of where 32 bits of milliseconds wrap. */
static int64_t pick_clock(struct world *world) {
    int64_t wrap_ms = (int64_t)(400 + world_draw(world, 40)) << 32;
    return wrap_ms - world_draw(world, world_chance(world, 50) ? 30000 : INT32_MAX);
}

static struct actor *cast_with_ticket(struct world *world, bool is_player, bool json,
                                      int64_t expires_in_s) {
    struct dg_ticket claims = {.name = "Player",
                               .expires_s = machine_unix_ms(world) / 1000 + expires_in_s};
    snprintf(claims.subject, sizeof claims.subject, "%d", world->actor_count);
    char ticket[DG_TICKET_BYTES];
    dg_ticket_mint(&claims, ticket_secret, sizeof ticket_secret, ticket, &world->failure);
    struct storm *storm = world->context;
    struct dg_client_options options = actor_options(world);
    options.json = json;
    options.transport = world_draw(world, DG_TRANSPORT_WEBSOCKET + 1);
    options.ticket = world->options.ticket_secret ? ticket : NULL;
    options.resimulate = world_chance(world, 60);
    options.traits.bats = world_draw(world, 2);
    options.connect_timeout_ms = options.reconnect_timeout_ms = MATCH_MS_MAX;
    struct actor *actor = actor_create(world, &options);
    actor->clock_skew_ms = pick_clock(world);
    storm->can_fall_back[actor->index] = options.transport == DG_TRANSPORT_AUTO;
    actor->blocks_udp = storm->can_fall_back[actor->index] && world_chance(world, 20);
    actor->on_event = on_event;
    actor->plays = storm->is_player[actor->index] = is_player;
    actor->think_ms_max = world_chance(world, 70) ? 400 : 3000;
    return actor;
}

static struct actor *cast(struct world *world, bool is_player, bool json) {
    return cast_with_ticket(world, is_player, json, YEAR_S);
}

static void pick_weather(struct world *world) {
    static const int32_t losses[] = {0, 2, 10, 20, 35};
    struct weather *weather = &world->weather;
    weather->loss_percent = losses[world_draw(world, DG_COUNT_OF(losses))];
    weather->duplicate_percent = world_draw(world, 15);
    weather->delay_ms = 1 + world_draw(world, 80);
    weather->jitter_ms = world_chance(world, 50) ? world_draw(world, 150) : 0;
    weather->straggler_percent = world_draw(world, 4);
}

static void open_room(struct world *world) {
    struct storm *storm = world->context;
    dg_room_options_default(&storm->room);
    storm->room.game = world_draw(world, DG_GAME_COUNT);
    storm->room.rules.seats = DG_SEATS_MAX;
    storm->room.rules.turns_max = 4 + world_draw(world, 12);
    storm->room.rules.turn_ms = 2000 + world_draw(world, 10000);
    storm->room.rules.show_ms = world_chance(world, 40) ? 0 : world_draw(world, 3000);

    struct actor *host = cast(world, true, world_chance(world, 25));
    storm->players = 1;
    expect_ok(host, dg_client_create_room(actor_client(host), &storm->room));
    WORLD_AWAIT(world, MATCH_MS_MAX, actor_is_joined(host));
    DG_TEXT_COPY(storm->code, actor_seat(host)->code);
    DG_TEXT_COPY(storm->watch_code, actor_seat(host)->watch_code);
}

static void add_member(struct world *world) {
    struct storm *storm = world->context;
    bool is_player = storm->players < 4 && world_chance(world, 50);
    storm->players += is_player;
    enter(cast(world, is_player, world_chance(world, 25)));
}

/* The game is killed and started again, with the token that it saved. */
static void relaunch(struct actor *actor) {
    struct storm *storm = actor->world->context;
    if (!actor_is_joined(actor) || !storm->is_player[actor->index]) return;
    struct dg_seat seat = *actor_seat(actor);
    actor_kill(actor);
    struct actor *heir = cast(actor->world, true, actor->json);
    expect_ok(heir, dg_client_resume(actor_client(heir), seat.token));
}

static void restart_server(struct world *world) {
    struct storm *storm = world->context;
    int32_t way = world_draw(world, 4);
    if (storm->fault == STORM_SENDS_BEFORE_STORING) {
        machine_lose_tail(world, 1000);
    } else if (way == 0) {
        machine_cut_power(world, world_draw(world, 1500));
        storm->totals->power_cuts++;
    } else if (way == 2 && storm->has_backup) {
        machine_restore(world);
        storm->totals->restores++;
    } else if (way == 1) {
        machine_stop(world);
    } else {
        machine_crash(world);
    }
    world_run(world, world_draw(world, world_chance(world, 70) ? 500 : OUTAGE_MS_MAX));
    /* A new process starts its own clock from the wall clock. */
    if (world_chance(world, 25)) world->server_skew_ms += world_draw(world, 7200000) - 3600000;
    machine_start(world);
    storm->totals->restarts++;
}

/* Afterwards a ticket must be judged by the clock as it is now. */
static void correct_clock(struct world *world) {
    struct storm *storm = world->context;
    world->wall_skew_ms += (world_chance(world, 50) ? 1000 : -1000) *
                           (int64_t)(HOUR_S + world_draw(world, 72 * HOUR_S));
    if (!world->options.ticket_secret) return;
    storm->totals->clock_corrections++;
    bool is_valid = world_chance(world, 50);
    struct actor *visitor =
        cast_with_ticket(world, false, false, (is_valid ? HOUR_S : -HOUR_S) / 2);
    visitor->on_event = NULL;
    enter(visitor);
    WORLD_AWAIT(world, MATCH_MS_MAX, actor_is_joined(visitor) || visitor->counts[DG_CLIENT_CLOSED]);
    if (is_valid ? !actor_is_joined(visitor)
                 : visitor->last[DG_CLIENT_CLOSED].as.error.code != DG_BAD_TICKET) {
        world_fail(world, "a ticket was judged by the wrong time");
    }
    actor_kill(visitor);
}

static void back_up(struct world *world) {
    machine_back_up(world);
    ((struct storm *)world->context)->has_backup = true;
}

/* As when a NAT restarts: they all dial at once, from one another's old ports. */
static void drop_all_links(struct world *world) {
    for (int32_t i = 0; i < world->actor_count; i++) {
        if (world->actors[i]->client) dg_client_drop_link(actor_client(world->actors[i]));
    }
}

static void partition(struct actor *actor) {
    struct world *world = actor->world;
    actor->deaf = world_chance(world, 70);
    actor->mute = !actor->deaf || world_chance(world, 50);
    world_run(world, world_draw(world, world_chance(world, 80) ? 6000 : 2 * OUTAGE_MS_MAX));
    actor->deaf = actor->mute = false;
}

static void strike(struct world *world) {
    struct actor *actor = world->actors[world_draw(world, world->actor_count)];
    const struct storm *storm = world->context;
    int32_t mishap = world_draw(world, 16);
    if (mishap == 15 && storm->can_fall_back[actor->index]) actor->blocks_udp = !actor->blocks_udp;
    if (mishap == 12) correct_clock(world);
    if (mishap == 13) back_up(world);
    if (mishap == 14) drop_all_links(world);
    if (mishap < 3) restart_server(world);
    if (mishap == 3) pick_weather(world);
    if (mishap == 4) add_member(world);
    if (mishap == 11) machine_fill_disk(world, world_draw(world, OUTAGE_MS_MAX));
    if (!actor->client) return;
    if (mishap == 5) actor_change_address(actor);
    if (mishap == 6) actor->frozen_until_ms = world->now_ms + world_draw(world, 30000);
    if (mishap == 7) dg_client_drop_link(actor_client(actor));
    if (mishap == 8) relaunch(actor);
    if (mishap == 9) partition(actor);
    if (mishap == 10 && actor->plays) dg_client_ready(actor_client(actor), world_chance(world, 50));
}

static bool is_all_over(const struct world *world) {
    for (int32_t i = 0; i < world->actor_count; i++) {
        const struct actor *actor = world->actors[i];
        if (!actor->client) continue;
        if (!actor_is_joined(actor) || actor_match(actor)->phase == DG_PHASE_PLAYING) return false;
    }
    return true;
}

static void check_ending(struct world *world) {
    const struct storm *storm = world->context;
    if (!is_all_over(world)) world_fail(world, "the match never ended for everyone");
    for (int32_t i = 0; i < world->actor_count; i++) {
        const struct actor *actor = world->actors[i];
        if (!actor->client) continue;
        const struct dg_team *team = &actor_match(actor)->team;
        int32_t connected = 0;
        for (int32_t seat = 0; seat < team->count; seat++)
            connected += team->players[seat].connected;
        if (team->count != storm->players || connected != storm->players) {
            world_fail(world, "client %d sees %d seats and %d connected, for %d players", i,
                       team->count, connected, storm->players);
        }
    }
}

static void add_up(const struct world *world, struct storm_totals *totals) {
    const struct storm *storm = world->context;
    totals->ports_reused += world->ports_reused;
    totals->trace = world->trace;
    for (int32_t i = 0; i < world->actor_count; i++) {
        const struct actor *actor = world->actors[i];
        int32_t results = actor->counts[DG_CLIENT_RESULT];
        totals->results += results;
        totals->json_results += actor->json ? results : 0;
        totals->websocket_results += actor->websocket_results;
        totals->fallback_results += storm->can_fall_back[i] ? actor->websocket_results : 0;
        totals->passes += storm->room.game == DG_GAME_PASSING ? results : 0;
        totals->unreliable_datagrams += actor->loose_received;
        if (!actor->client) continue;
        const struct dg_client_stats *stats = dg_client_stats(actor->client);
        totals->reconnects += stats->reconnects;
        totals->syncs += stats->syncs;
        totals->duplicates += stats->duplicates;
        totals->snapshots += stats->snapshots;
    }
}

static void finish_match(struct world *world) {
    world->weather = (struct weather){.delay_ms = world->weather.delay_ms};
    world_run(world, RECOVERY_MS);
    WORLD_AWAIT(world, MATCH_MS_MAX, is_all_over(world));
    world_run(world, RECOVERY_MS);
    check_ending(world);
}

static void ignore_answer(void *context, enum dg_error code, const char *message,
                          struct room *room) {
    (void)context, (void)code, (void)message, (void)room;
}

static bool is_everyone_out(const struct world *world) {
    for (int32_t i = 0; i < world->actor_count; i++) {
        const struct actor *actor = world->actors[i];
        if (actor->client && dg_client_state(actor->client) != DG_STATE_IDLE) return false;
    }
    return true;
}

/* In the midst of play and of bad weather, the operator closes the room or its players leave. */
static void close_room(struct world *world) {
    struct storm *storm = world->context;
    world_run(world, world_draw(world, LULL_MS_MAX));
    storm->is_closing = true;
    if (world_chance(world, 50)) {
        room_close(machine_room(world, storm->code), (struct room_reply){ignore_answer});
    } else {
        for (int32_t i = 0; i < world->actor_count; i++) {
            struct actor *actor = world->actors[i];
            if (actor->client && storm->is_player[i]) dg_client_leave(actor_client(actor));
        }
    }
    WORLD_AWAIT(world, 2 * MATCH_MS_MAX,
                is_everyone_out(world) && !server_runtime(world->server)->stats.rooms);
    if (!is_everyone_out(world)) world_fail(world, "the room never closed for everyone");
}

bool storm_run(uint64_t seed, enum storm_fault fault, struct storm_totals *totals,
               struct dg_problem *problem) {
    struct storm storm = {.fault = fault, .totals = totals, .rematches = true};
    struct world *world = world_create(seed);
    world->context = &storm;
    world->server_skew_ms = pick_clock(world);
    /* Mishaps in a row can outlast the default, and a seat that expires is not a fault. */
    world->options.limits.seat_hold_ms = MATCH_MS_MAX;
    world->behind_nat = world_chance(world, 40);
    if (world_chance(world, 40)) {
        world->options.ticket_secret = ticket_secret;
        world->options.ticket_secret_length = sizeof ticket_secret;
    }
    machine_start(world);
    pick_weather(world);
    open_room(world);
    if (world_chance(world, 50)) back_up(world);
    int32_t members = world_chance(world, 5) ? CROWD : 1 + world_draw(world, 4);
    for (; members > 0; members--) add_member(world);
    for (int32_t left = world_draw(world, MISHAPS_MAX); left >= 0 && world->server; left--) {
        world_run(world, world_draw(world, LULL_MS_MAX));
        strike(world);
    }

    storm.rematches = false;
    if (world->server && world_chance(world, 30)) {
        close_room(world);
    } else {
        finish_match(world);
    }
    bool passed = audit(world);
    *problem = world->failure;
    add_up(world, totals);
    world_destroy(world);
    return passed;
}
