/* What a fresh ticket does to a seat. */
#include "server/room/assembly.h"
#include "server/room/seats.h"

#include <string.h>

bool room_renew_ticket(struct seat *seat, const struct dg_ticket *ticket,
                       struct dg_problem *problem) {
    if (!seat->account || strcmp(seat->account, ticket->subject) != 0)
        return dg_problem_set(problem, "ticket: is for another account");
    struct room_state state;
    room_get_state(seat->room, &state);
    if (!rules_allow_claims(&state, &ticket->player, problem)) return false;
    seat->ticket_expires_s = latest(seat->ticket_expires_s, ticket->expires_s);
    seat_set_claims(seat, &ticket->player);
    room_wake(seat->room);
    return true;
}
