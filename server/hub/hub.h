/* The hub joins rooms to the transport and the store. This is the state that its files share:
 *
 *   session.c   one connection: dialect, encryption, rate
 *   door.c      create, join, quick join and resume
 *   guard.c     limits by address
 *   seat.c      tokens, and who is present
 *   orders.c    the queue of what is asked of a room, and deciding it
 *   step.c      committing and applying a decision
 *   audience.c  snapshots, catch-up and fan-out
 *   venue.c     a live room's life and its codes
 *   record.c    what is stored of it, and recovery */
#ifndef DG_SERVER_HUB_H
#define DG_SERVER_HUB_H

#include "proto/key.h"
#include "server/control.h"
#include "server/deadlines.h"
#include "server/hub/codes.h"
#include "server/hub/guard.h"
#include "server/hub/journal.h"
#include "server/hub/matchmaking.h"
#include "server/hub/quota.h"
#include "server/memory.h"
#include "server/room/room.h"

#include <uthash.h>
#include <utlist.h>

struct cluster_link;
struct order;
struct seat;
struct session;
struct shared_setup;
struct step;

/* A place in one of the server's lists of venues. */
struct listing {
    struct listing *prev, *next; /* `prev` is NULL when it is not listed. */
};

enum venue_list {
    VENUES_DUE,     /* Have something to decide. */
    VENUES_FANNING, /* Have spectators yet to be sent something. */
    VENUES_HELD,    /* Wait for the store to work again. */
    VENUES_PUBLIC,  /* Most recently active first. */
    VENUES_CLOSED,  /* Kept for spectators who have yet to see the end. */
    VENUE_LIST_COUNT
};

/* Codes are looked up by a keyed digest, so a lookup's time says nothing of any real code. */
struct entrance {
    struct digest digest;
    struct venue *venue;
    UT_hash_handle hh;
};

/* An emote, notice or mark on its way out. */
struct aside {
    struct post *post;
    struct aside *prev, *next;
};

/* A live room, with all that surrounds its rules. */
struct venue {
    struct server *server;
    int64_t id;
    int32_t epoch, previous_epoch;
    int64_t relay_until_ms;  /* Until then another node mirrors it. */
    int64_t clock_offset_ms; /* The room's own node's clock, less ours. */
    struct mirror *mirror;   /* Set if the room lives on another node, and is only watched here. */

    struct seat *seats;
    struct order *orders;
    struct step *step;  /* The commit in flight. */
    int64_t record_seq; /* -1 until its first commit. */
    int64_t opened_ms;
    int64_t closed_until_ms; /* 0 while it is open. */
    struct quota quota;
    struct offer offer;
    struct deadline deadline;
    struct listing listings[VENUE_LIST_COUNT];

    struct member *players, *spectators;
    int32_t audience;
    int32_t fan_out_left;
    struct journal journal;
    struct aside *asides;
    int64_t mark_due_ms;
    int64_t hit_seq, hit_ends_ms;

    char code[DG_CODE_BYTES], watch_code[DG_CODE_BYTES];
    struct entrance entrances[2]; /* By enum dg_role. */
    UT_hash_handle hh;            /* By id, oldest first. */
    struct dg_room_plan plan;
    /* Allocated only as far as the seats in use, since the rest would be half of a venue. So copy
     * it with room_copy, dg_match_copy or dg_team_copy, never by assignment. */
    struct room *room;
};

enum session_list { SESSIONS_OUTSIDE, SESSIONS_INSIDE, SESSION_LIST_COUNT };

struct server {
    struct server_options options;
    const struct catalog *catalog;
    struct store *store;
    struct net *net;
    const struct cluster_link *cluster; /* NULL on a server that stands alone. */
    struct dg_key_pair keys;
    uint8_t digest_key[DIGEST_KEY_BYTES];
    char prefix[CODE_PREFIX_LENGTH + 1];
    int64_t now_ms;
    int64_t wall_offset_ms; /* Unix time, less `now_ms`. */
    int64_t due_ms;         /* When it last asked to be advanced. */
    /* After a stall, datagrams are taken to have arrived at `stalled_ms`, until `caught_up_ms`. */
    int64_t stalled_ms, caught_up_ms;
    int64_t drain_ends_ms;
    bool draining, stopping, destroying, store_failing, overloaded;

    struct venue *venues;
    int64_t next_room_id;
    struct entrance *entrances;
    struct listing *lists[VENUE_LIST_COUNT];
    int32_t list_lengths[VENUE_LIST_COUNT];
    struct deadlines deadlines;
    struct pool *pools;
    struct shared_setup *setups;
    struct seat *seats_by_token, *seats_by_request;
    int32_t seat_count;
    struct session *sessions[SESSION_LIST_COUNT];
    struct guards guards;
    struct ip_range *bans;
    size_t ban_count;

    struct server_stats stats;
    uint64_t post_count, session_count;
    struct {
        uint64_t serial;
        size_t length;
        char text[DG_REPLY_JSON_BYTES_MAX];
    } json; /* The post last turned into JSON. */
};

static inline int32_t hub_members(const struct server *server) {
    return server->seat_count + server->stats.spectators;
}

/* Spectators are turned away first: the last twentieth of the places is kept for players. Nobody
 * who is in is put out for a newcomer. */
static inline bool hub_is_full(const struct server *server, enum dg_role role) {
    int32_t places = server->options.limits.members_max;
    return hub_members(server) >= (role == DG_ROLE_PLAYER ? places : places - places / 20);
}

/* When a datagram that is read now may have arrived. */
static inline int64_t hub_arrival_ms(const struct server *server) {
    return server->now_ms < server->caught_up_ms ? server->stalled_ms : server->now_ms;
}

/* 0 if the server was given no fine clock. */
static inline uint64_t hub_clock_ns(const struct server *server) {
    return server->options.clock_ns ? server->options.clock_ns() : 0;
}

#endif
