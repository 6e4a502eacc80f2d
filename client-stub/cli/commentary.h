/* Prints a live client's events, and delays any that would reveal where a ball will land. */
#ifndef DG_CLI_COMMENTARY_H
#define DG_CLI_COMMENTARY_H

#include "client-stub/cli/printer.h"
#include "dinger/client.h"

#define COMMENTARY_WRONG_SEED                                                                      \
    "the server played the next result with a seed that it had not promised"

enum { COMMENTARY_WAITING_MAX = 16 };

/* Set up `printer`, and zero the rest. About 200 kB. */
struct commentary {
    struct printer printer;
    int32_t waiting_count;
    struct dg_client_event waiting[COMMENTARY_WAITING_MAX];
};

/* Whether it is one of the room's numbered events, which `as.room` holds. */
static inline bool commentary_is_room_event(const struct dg_client_event *event) {
    return event->type >= DG_CLIENT_ROSTER && event->type <= DG_CLIENT_ENDED;
}

/* Call it with each event, straight after the poll. */
void commentary_hear(struct commentary *commentary, const struct dg_client *client,
                     const struct dg_client_event *event);
/* Tells what is due by `now_ms`; INT64_MAX tells everything. Returns how long to wait, at most, for
 * the next call. */
int32_t commentary_advance(struct commentary *commentary, int64_t now_ms);

#endif
