/* Passes players' relays on. Nothing queues: a room keeps only each sender's newest, for the room
 * and for each player, until everyone has it. So whoever is served late skips the older ones.
 *
 * Players and other nodes are served at once, unless they are behind. Listeners, the spectators who
 * asked for relays, are served in turn as the limits allow, and only after every event. */
#ifndef DG_SERVER_RELAYS_H
#define DG_SERVER_RELAYS_H

#include "server/room/broadcast.h"

/* These two take a subscriber that has its `broadcast`. A new one is owed no earlier relay. */
void relays_add_subscriber(struct subscriber *subscriber);
void relays_remove_subscriber(struct subscriber *subscriber);
/* The broadcast must have no subscriber left. */
void relays_free(struct broadcast *broadcast);

void relays_pass(struct broadcast *broadcast, const struct dg_relay *relay);
/* As mirror_notice_listeners. */
void relays_notice_listeners(struct broadcast *broadcast, void (*tell)(void *context),
                             void *context);
bool relays_have_listeners(const struct broadcast *broadcast);

/* Serves one slice of those who are still owed a relay. Call it when no event is waiting. */
void relays_serve(struct broadcaster *broadcaster);

#endif
