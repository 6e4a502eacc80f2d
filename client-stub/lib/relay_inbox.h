/* Relays that have come, and wait until the link has nothing else. So a result never waits behind
 * one, and a game that has fallen behind is given only each sender's newest. */
#ifndef DG_CLIENT_RELAY_INBOX_H
#define DG_CLIENT_RELAY_INBOX_H

#include "dinger/match.h"

/* All zero is empty. The owner frees `relays`. */
struct dg_relay_inbox {
    struct dg_relay *relays; /* Oldest first. NULL until one has come. */
    int32_t count;
    bool is_behind; /* Until it is next empty. */
};

/* Copies the relay, or drops it if there is no memory. */
void dg_relay_inbox_add(struct dg_relay_inbox *inbox, const struct dg_relay *relay);
/* Takes the oldest. False if there is none. */
bool dg_relay_inbox_take(struct dg_relay_inbox *inbox, struct dg_relay *relay);

#endif
