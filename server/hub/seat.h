/* A player's hold on a place in a room: the secrets that reclaim it, and who holds it now. */
#ifndef DG_SERVER_HUB_SEAT_H
#define DG_SERVER_HUB_SEAT_H

#include "server/hub/hub.h"

/* Only digests of the secrets are kept, in memory as in the store. */
struct seat_keys {
    struct digest token, request;
    bool has_request;
};

struct seat {
    struct venue *venue;
    struct session *session; /* NULL while its player is away. */
    int32_t player;          /* 0 until the admission is stored. */
    int32_t orders_queued;
    bool awaited;               /* Its player was connected before a restart. */
    bool has_wish, wants_ready; /* A `ready` that is not stored yet. */
    struct guard
        *guard; /* Of the address that took it; NULL after a restart until it is resumed. */
    int64_t present_until_ms; /* A drop of a moment is no absence. */
    enum dg_error farewell;   /* Why it is being given up, once it is. */
    int64_t away_since_ms;
    char *account; /* The ticket's player id, or NULL. */
    struct seat_keys keys;
    struct seat *prev, *next;
    UT_hash_handle by_token, by_request;
};

/* A token is bound to its dialect, so one issued under encryption is useless in the clear. */
struct digest seat_token_digest(const char *token, enum dg_dialect dialect);
struct seat *seat_find_by_token(struct server *server, const struct digest *token);
struct seat *seat_find_by_request(struct server *server, const struct digest *request);
struct seat *seat_of_player(const struct venue *venue, int32_t player);
/* Among seats that are stored. */
struct seat *seat_of_account(const struct venue *venue, const char *account);

/* `account` may be empty. */
struct seat *seat_create(struct venue *venue, const struct seat_keys *keys, const char *account);
/* Cancels its orders. A player is dismissed with `reason`; an applicant is refused, and stays. */
void seat_destroy(struct seat *seat, enum dg_error reason);
/* Counts it against an address, unless it already counts against one. */
void seat_charge_to(struct seat *seat, struct guard *guard);
/* Its session has ended. */
void seat_vacate(struct seat *seat, enum dg_error reason);

/* Fills in the view of a room as it is now. A change that can wait is left out while the room or
 * its address has stored too much. Returns when the view changes unaided. `cause` gets a seat whose
 * entry in the roster is out of date, or NULL. */
int64_t seats_survey(const struct venue *venue, struct room_view *view, const struct seat **cause);

#endif
