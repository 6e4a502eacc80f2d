/* Each player's place in a room: the secrets that reclaim it, and whether they are there. */
#ifndef DG_SERVER_SEATS_H
#define DG_SERVER_SEATS_H

#include "server/base/account_index.h"
#include "server/room/quota.h"
#include "server/room/room.h"
#include "server/rules/rules.h"

#include <uthash.h>

struct seat {
    struct room *room;
    struct subscriber *subscriber; /* NULL while its player is away. */
    /* Of the address that took it. After a restart, NULL until it is resumed. */
    struct limiter *limiter;
    char *account; /* The ticket's player id, or NULL. */
    struct account_link by_account;
    int32_t player; /* 0 until the admission is stored. */
    int32_t commands_queued;
    uint8_t party_seats; /* Kept from quick joins for its friends, until `party_ends_ms`. */
    uint8_t farewell;    /* The dg_error for which it is being given up, once it is. */
    struct seat_keys keys;
    bool awaited;                       /* Its player was connected before a restart. */
    bool just_dropped;                  /* Its player hung up, and may be back in a moment. */
    bool has_wish : 1, wants_ready : 1; /* A `ready` that may not be stored yet. */
    bool wakes;                         /* It sent that while it was idle. */
    bool is_retired;                    /* Its room has closed, so it counts against nothing. */
    int64_t party_ends_ms, away_since_ms;
    int64_t ticket_expires_s; /* 0 if it is not known to. */
    /* Of its latest ticket. NULL if that has none. A restart keeps only `data`. */
    struct dg_player_claims *claims;
    struct seat *prev, *next;
    UT_hash_handle by_token, by_request;
};

enum { LEAVES_REMEMBERED = 1024 };

/* The seats of all a server's rooms. All zero but for `runtime` is empty. */
struct seat_index {
    struct runtime *runtime;
    struct seat *by_token, *by_request;
    struct account_index by_account;
    /* Recent leaves, placed by their requests' digests. A newer one overwrites an older. */
    struct leave {
        struct digest request;
        uint64_t serial; /* Of the subscriber that left. */
    } leaves[LEAVES_REMEMBERED];
};

/* Adds a seat to a room's list. */
struct seat *seat_create(struct seat_index *index, struct seat **seats, struct room *room,
                         const struct applicant *applicant);
/* Leaves only its token working. It must have no subscriber and no command. */
void seat_retire(struct seat_index *index, struct seat *seat);
/* It must have no subscriber and no command. */
void seat_destroy(struct seat_index *index, struct seat **seats, struct seat *seat);
/* The seat must be vacant. It counts against the first address that sits in it. */
void seat_occupy(struct seat *seat, struct subscriber *subscriber);
void seat_vacate(struct seat *seat, int64_t now_ms, enum dg_error reason);

/* The request that won a seat may come again after the leave, late, on an older connection. */
void seat_note_leave(struct seat_index *index, const struct seat *seat);
bool seats_left_since(const struct seat_index *index, const struct digest *request,
                      const struct subscriber *subscriber);

void seat_set_claims(struct seat *seat, const struct dg_player_claims *claims);
/* Whether its latest ticket states the player's data. */
bool seat_claims_data(const struct seat *seat);

/* Both look only at seats that are stored, and give NULL if there is none. */
struct seat *seat_of_player(struct seat *seats, int32_t player);
struct seat *seat_of_account(struct seat *seats, const char *account);

/* For a seat that has just applied with `request`. A quick join may keep seats for a party, and one
 * who comes by code takes one of those. */
void seats_note_party(struct seat *seats, struct seat *newcomer, const struct dg_request *request,
                      int64_t now_ms);

/* Fills in who is there, ready and idle, and what tickets claim. A change that can wait is left out
 * while the room or its address has stored too much. `cause` gets a seat whose entry in the roster
 * is out of date, or NULL. Returns when the view next changes with time alone. */
int64_t seats_survey(const struct seat *seats, const struct room_state *state,
                     const struct quota *quota, struct room_view *view, const struct seat **cause);

#endif
