/* What is asked of a room, and what comes of it: the rules' decision, within the limits of the disk
 * and of the room's quota. Deciding changes no state that is stored. */
#ifndef DG_SERVER_COMMAND_H
#define DG_SERVER_COMMAND_H

#include "server/room/seats.h"

enum command_kind {
    COMMAND_ADMIT,   /* `request` asks for `seat`. */
    COMMAND_REQUEST, /* A player's `request`; or, with no seat, the operator's kick. */
    COMMAND_STORE,   /* Stores a room that has no player yet. */
    COMMAND_START,   /* From the backend, or from the room itself when its countdown ends. */
    COMMAND_CLOSE,
    COMMAND_ERASE, /* Of `erased_player`. */
};

struct command {
    enum command_kind kind;
    struct seat *seat;       /* Who is answered, or: */
    struct room_reply reply; /* if its `done` is set. */
    int64_t arrived_ms;
    uint64_t received_ns;
    struct command *prev, *next;
    struct identity identity; /* Of whoever asks for a seat. */
    int32_t erased_player;
    struct dg_request request;
};

/* A room at the moment of a decision. */
struct situation {
    const struct runtime *runtime;
    const struct catalog *catalog;
    struct store *store;
    const struct room_info *info;
    const struct quota *quota;
    struct seat *seats;
    struct room_view view;
    struct room_state state;
};

/* What a decision does beyond its events. */
struct effects {
    struct limiter *cause; /* The address that pays for it. */
    /* A seat that it gives to a player: a newcomer, or one whose ticket reclaims their place. */
    struct seat *newcomer;
    int32_t newcomer_player;
    struct dg_choices choices; /* The host's, as a `started` leaves them. */
    bool has_room_data;
    char room_data[DG_DATA_BYTES];
};

/* `decision` and `effects` must be empty. A `ready` or a `leave` only marks its seat, for the next
 * review of the room to store. */
enum dg_error command_decide(const struct command *command, const struct situation *room,
                             struct decision *decision, struct effects *effects,
                             struct dg_problem *problem);
/* Whether the disk has space for more than running matches need. */
enum dg_error command_check_disk(struct store *store, struct dg_problem *problem);

#endif
