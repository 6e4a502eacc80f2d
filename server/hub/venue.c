#include "server/hub/venue.h"

#include "proto/text.h"
#include "server/hub/audience.h"
#include "server/hub/cluster_link.h"
#include "server/hub/orders.h"
#include "server/hub/seat.h"
#include "server/hub/setups.h"

#include <inttypes.h>
#include <sodium.h>

/* Beyond the silence after which a member is dropped, so that its return can still be replayed. */
enum { JOURNAL_MARGIN_MS = 10000 };

static int64_t kept_ms(const struct server *server) {
    return (int64_t)server->options.limits.absent_ms + JOURNAL_MARGIN_MS;
}

static struct venue *venue_of_listing(const struct listing *listing, enum venue_list list) {
    return listing ? CONTAINER_OF(listing - list, struct venue, listings) : NULL;
}

struct venue *venue_first(const struct server *server, enum venue_list list) {
    return venue_of_listing(server->lists[list], list);
}

struct venue *venue_after(const struct venue *venue, enum venue_list list) {
    return venue_of_listing(venue->listings[list].next, list);
}

void venue_list(struct venue *venue, enum venue_list list, bool listed) {
    struct listing *listing = &venue->listings[list], **head = &venue->server->lists[list];
    if (listed == (listing->prev != NULL)) return;
    venue->server->list_lengths[list] += listed ? 1 : -1;
    if (!listed) {
        DL_DELETE(*head, listing);
        listing->prev = NULL;
    } else if (list == VENUES_PUBLIC) {
        DL_PREPEND(*head, listing);
    } else {
        DL_APPEND(*head, listing);
    }
}

static bool is_listed(const struct venue *venue) {
    return venue->plan.is_public && !venue->plan.load && !venue->mirror && !venue->closed_until_ms;
}

static bool has_free_seat(const struct venue *venue) {
    int32_t claimed = 0, present = 0;
    for (const struct seat *seat = venue->seats; seat; seat = seat->next) {
        claimed++;
        present += seat->session != NULL;
    }
    return !venue->room->match.locked && claimed < venue->room->setup->rules.room.seats &&
           (present || !claimed);
}

void venue_offer(struct venue *venue) {
    const struct dg_setup *setup = venue->room->setup;
    if (is_listed(venue) && has_free_seat(venue)) {
        matchmaking_offer(&venue->server->pools, &venue->offer, setup->game, setup->place.name);
    } else {
        matchmaking_withdraw(&venue->server->pools, &venue->offer);
    }
}

static void relist(struct venue *venue) {
    if (!is_listed(venue)) return;
    venue_list(venue, VENUES_PUBLIC, false);
    venue_list(venue, VENUES_PUBLIC, venue->record_seq >= 0);
    venue_offer(venue);
}

static int32_t is_running(const struct venue *venue) {
    return !venue->mirror && venue->room->match.phase == DG_PHASE_PLAYING;
}

static void replace_setup(struct venue *venue, const struct dg_setup *setup) {
    const struct dg_setup *shared = setup_share(venue->server, setup);
    setup_release(venue->server, venue->room->setup);
    venue->room->setup = shared;
}

static void make_space(struct venue *venue, int32_t players) {
    if (players > venue->room->match.team.count)
        venue->room = must_resize(venue->room, room_bytes(players));
}

static int32_t players_in(const struct dg_event *event) {
    if (event->type == DG_EVENT_ROSTER) return event->as.roster.team.count;
    if (event->type == DG_EVENT_STARTED) return event->as.started.team.count;
    return event->type == DG_EVENT_ENDED ? event->as.ended.team.count : 0;
}

void venue_set_state(struct venue *venue, const struct dg_setup *setup,
                     const struct dg_match *match) {
    if (setup != venue->room->setup) replace_setup(venue, setup);
    venue->server->stats.matches_running -= is_running(venue);
    make_space(venue, match->team.count);
    dg_match_copy(&venue->room->match, match);
    venue->server->stats.matches_running += is_running(venue);
    relist(venue);
}

bool venue_apply(struct venue *venue, const struct dg_event *event) {
    int32_t was_running = is_running(venue);
    make_space(venue, players_in(event));
    if (!room_apply(venue->room, event)) return false;
    venue->server->stats.matches_running += is_running(venue) - was_running;
    if (event->type == DG_EVENT_STARTED) replace_setup(venue, &event->as.started.setup);
    relist(venue);
    return true;
}

void venue_remember(struct venue *venue, const struct dg_event *event, struct post *post) {
    const struct dg_result *result = &event->as.result;
    if (event->type == DG_EVENT_STARTED) venue->hit_ends_ms = 0;
    if (event->type == DG_EVENT_RESULT && result->play.flew) {
        venue->hit_seq = event->seq;
        venue->hit_ends_ms = event->at_ms + dg_game(result->game)->summarize(&result->play).path_ms;
    }
    journal_append(&venue->journal, post, event->at_ms - kept_ms(venue->server));
}

static struct digest digest_of_code(const struct server *server, const char *code) {
    return digest_keyed(server->digest_key, code, strlen(code));
}

struct venue *venue_find_by_code(struct server *server, const char *code, enum dg_role *role) {
    struct digest digest = digest_of_code(server, code);
    struct entrance *entrance;
    HASH_FIND(hh, server->entrances, &digest, sizeof digest, entrance);
    if (!entrance) return NULL;
    *role = (enum dg_role)(entrance - entrance->venue->entrances);
    return entrance->venue;
}

struct venue *venue_find_by_id(struct server *server, const char *id) {
    if (strncasecmp(id, server->prefix, CODE_PREFIX_LENGTH) != 0 || id[CODE_PREFIX_LENGTH] != '-') {
        return NULL;
    }
    char *end;
    int64_t number = strtoll(id + CODE_PREFIX_LENGTH + 1, &end, 10);
    struct venue *venue;
    HASH_FIND(hh, server->venues, &number, sizeof number, venue);
    return *end ? NULL : venue;
}

struct venue *venue_find_open(struct server *server, const struct dg_quick_join *asked) {
    if (*asked->room) {
        struct venue *venue = venue_find_by_id(server, asked->room);
        return venue && venue->listings[VENUES_PUBLIC].prev ? venue : NULL;
    }
    if (server->draining) return NULL;
    /* Seats may have been claimed since a room was last looked at. */
    for (struct offer *offer;
         (offer = matchmaking_find(server->pools, asked->game, asked->park));) {
        struct venue *venue = CONTAINER_OF(offer, struct venue, offer);
        if (has_free_seat(venue)) return venue;
        matchmaking_withdraw(&server->pools, offer);
    }
    return NULL;
}

void venue_describe(const struct venue *venue, struct dg_client_room *listed) {
    const struct dg_match *match = &venue->room->match;
    *listed = (struct dg_client_room){.game = venue->room->setup->game,
                                      .phase = match->phase,
                                      .players = match->team.count,
                                      .seats = venue->room->setup->rules.room.seats,
                                      .audience = venue->audience,
                                      .team_score = match->team_score,
                                      .locked = match->locked};
    snprintf(listed->id, sizeof listed->id, "%s-%" PRId64, venue->server->prefix, venue->id);
    DG_TEXT_COPY(listed->watch_code, venue->watch_code);
    DG_TEXT_COPY(listed->park, venue->room->setup->place.name);
    DG_TEXT_COPY(listed->data, venue->plan.data);
}

struct venue *venue_allocate(struct server *server, int64_t id) {
    struct venue *venue = must_allocate(sizeof *venue);
    venue->server = server;
    venue->id = id;
    venue->room = must_allocate(room_bytes(0));
    venue->epoch = store_epoch(server->store);
    venue->previous_epoch = store_previous_epoch(server->store);
    venue->record_seq = -1;
    venue->opened_ms = server->now_ms;
    venue->mark_due_ms = NEVER;
    return venue;
}

static void add_entrance(struct venue *venue, enum dg_role role, const char *code) {
    struct entrance *entrance = &venue->entrances[role];
    entrance->venue = venue;
    entrance->digest = digest_of_code(venue->server, code);
    HASH_ADD(hh, venue->server->entrances, digest, sizeof entrance->digest, entrance);
}

void venue_register(struct venue *venue) {
    add_entrance(venue, DG_ROLE_SPECTATOR, venue->watch_code);
    if (venue->mirror) return;
    add_entrance(venue, DG_ROLE_PLAYER, venue->code);
    HASH_ADD(hh, venue->server->venues, id, sizeof venue->id, venue);
    venue->server->stats.rooms++;
}

static void draw_free_code(struct server *server, char code[DG_CODE_BYTES], const char *other) {
    enum dg_role role;
    memcpy(code, server->prefix, CODE_PREFIX_LENGTH);
    do {
        code_draw(code + CODE_PREFIX_LENGTH, DG_CODE_BYTES - 1 - CODE_PREFIX_LENGTH);
    } while (venue_find_by_code(server, code, &role) || !strcmp(code, other));
}

enum dg_error venue_check_space(struct server *server, struct dg_problem *problem) {
    if (server->draining || server->stopping) return DG_DRAINING;
    if (server->stats.rooms >= server->options.limits.rooms_max) return DG_SERVER_FULL;
    return venue_check_disk(server, problem);
}

enum dg_error venue_check_disk(const struct server *server, struct dg_problem *problem) {
    enum store_health health = store_health(server->store);
    if (health == STORE_HEALTHY) return DG_OK;
    if (health == STORE_FAILING) return DG_STORAGE_FAILED;
    dg_problem_set(problem,
                   "The server is low on disk space, and only lets running matches finish.");
    return DG_SERVER_FULL;
}

struct venue *venue_open(struct server *server, const struct dg_room_plan *plan,
                         enum dg_error *code, struct dg_problem *problem) {
    struct dg_setup setup;
    *code = venue_check_space(server, problem);
    if (*code == DG_OK) *code = setup_choose(server, plan->game, &plan->choices, &setup, problem);
    if (*code != DG_OK) return NULL;

    struct venue *venue = venue_allocate(server, server->next_room_id++);
    venue->plan = *plan;
    randombytes_buf(venue->room->seed_key, sizeof venue->room->seed_key);
    draw_free_code(server, venue->code, "");
    draw_free_code(server, venue->watch_code, venue->code);
    venue_set_state(venue, &setup, &venue->room->match);
    venue_register(venue);
    return venue;
}

void venue_relay(struct venue *venue, const struct post *post) {
    const struct cluster_link *cluster = venue->server->cluster;
    if (cluster && venue->server->now_ms < venue->relay_until_ms) {
        cluster->relay(cluster->context, venue, post);
    }
}

/* Leaves only what spectators need. */
static void vacate(struct venue *venue, enum dg_error reason) {
    struct server *server = venue->server;
    orders_cancel(venue, reason);
    while (venue->seats) seat_destroy(venue->seats, reason);
    quota_settle(server, &venue->quota);
    matchmaking_withdraw(&server->pools, &venue->offer);
    venue_list(venue, VENUES_PUBLIC, false);
    venue_list(venue, VENUES_HELD, false);
    server->stats.matches_running -= is_running(venue);
    if (venue->mirror) return;
    HASH_DEL(server->entrances, &venue->entrances[DG_ROLE_PLAYER]);
    HASH_DEL(server->venues, venue);
    server->stats.rooms--;
}

void venue_close(struct venue *venue) {
    struct server *server = venue->server;
    /* The journal is held for any member that has left, a mirror, or those from before a restart.
     */
    if (!venue->audience && server->now_ms >= venue->journal.hold_until_ms) {
        venue_destroy(venue, DG_ROOM_CLOSED);
        return;
    }
    vacate(venue, DG_ROOM_CLOSED);
    venue->closed_until_ms = server->now_ms + kept_ms(server);
    venue_list(venue, VENUES_CLOSED, true);
    deadlines_set(&server->deadlines, &venue->deadline, venue->closed_until_ms);
    audience_fan_out_from(venue, NULL);
}

void venue_destroy(struct venue *venue, enum dg_error reason) {
    struct server *server = venue->server;
    if (!venue->closed_until_ms) {
        vacate(venue, reason);
        venue_relay(venue, NULL);
    }
    audience_close(venue, reason);
    for (int list = 0; list < VENUE_LIST_COUNT; list++) {
        venue_list(venue, (enum venue_list)list, false);
    }
    deadlines_set(&server->deadlines, &venue->deadline, NEVER);
    HASH_DEL(server->entrances, &venue->entrances[DG_ROLE_SPECTATOR]);
    journal_clear(&venue->journal);
    setup_release(server, venue->room->setup);
    free(venue->room);
    free(venue);
}
