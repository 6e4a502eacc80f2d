/* Join tickets: JSON Web Tokens, signed with HS256 by the studio's backend. */
#ifndef DG_PROTO_TICKET_H
#define DG_PROTO_TICKET_H

#include "dinger/match.h"
#include "proto/problem.h"

/* Sizes of text include the terminator. RFC 7518 sets the secret's least length. */
enum {
    DG_TICKET_TEXT_BYTES = 641,
    DG_TICKET_CLAIM_BYTES = 129,
    DG_TICKET_SECRET_BYTES_MIN = 32,
    DG_TICKET_CLOCK_SKEW_S = 30, /* Allowed on `nbf` only. */
};

enum dg_ticket_role { DG_TICKET_ANY_ROLE, DG_TICKET_PLAYER, DG_TICKET_SPECTATOR };

/* What a backend states about its player, in place of the client. */
struct dg_player_claims {
    bool has_data, has_batter_curve;
    char data[DG_DATA_BYTES];
    double batter_curve; /* Rounded as a player's is. */
};

/* Texts are printable UTF-8. Times are seconds since 1970. */
struct dg_ticket {
    char subject[DG_TICKET_CLAIM_BYTES]; /* `sub`: the studio's id of the player. */
    char name[DG_TICKET_CLAIM_BYTES];    /* `name` */
    char room[DG_TICKET_CLAIM_BYTES];    /* `room`: a code as it was written, or empty for any. */
    enum dg_ticket_role role;            /* `role`: "player" or "spectator", or absent. */
    int64_t expires_s;                   /* `exp` */
    int64_t not_before_s;                /* `nbf`, or 0. */
    struct dg_player_claims player;      /* `data` and `batter_curve` */
};

/* Writes what is claimed over what the client stated. */
void dg_player_claims_apply(const struct dg_player_claims *claims, char data[DG_DATA_BYTES],
                            struct dg_traits *traits);

/* The problem never quotes the ticket, so it may be logged and sent to the client. */
bool dg_ticket_verify(const char *text, const uint8_t *secret, size_t secret_length, int64_t now_s,
                      struct dg_ticket *ticket, struct dg_problem *problem);
/* Refuses claims that dg_ticket_verify would refuse at any time. */
bool dg_ticket_mint(const struct dg_ticket *ticket, const uint8_t *secret, size_t secret_length,
                    char text[DG_TICKET_TEXT_BYTES], struct dg_problem *problem);

#endif
