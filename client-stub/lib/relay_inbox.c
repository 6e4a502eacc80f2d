#include "client-stub/lib/relay_inbox.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Enough for each player's newest, to the room and to this player. */
    CAPACITY = 2 * DG_SEATS_MAX + 1,
    /* More than this from one sender are a backlog, and not one frame's worth. */
    BURST_MAX = 4,
};

static int32_t count_alike_from(const struct dg_relay_inbox *inbox, int32_t first) {
    const struct dg_relay *relays = inbox->relays;
    int32_t alike = 0;
    for (int32_t i = first; i < inbox->count; i++)
        alike += relays[i].player == relays[first].player && relays[i].to == relays[first].to;
    return alike;
}

static void remove_at(struct dg_relay_inbox *inbox, int32_t index) {
    memmove(&inbox->relays[index], &inbox->relays[index + 1],
            (size_t)(--inbox->count - index) * sizeof *inbox->relays);
}

void dg_relay_inbox_add(struct dg_relay_inbox *inbox, const struct dg_relay *relay) {
    if (!inbox->relays) inbox->relays = malloc(CAPACITY * sizeof *inbox->relays);
    if (!inbox->relays) return;
    if (inbox->count == 0) inbox->is_behind = false;
    if (inbox->count == CAPACITY) remove_at(inbox, 0);
    inbox->relays[inbox->count++] = *relay;
    for (int32_t i = 0; i < inbox->count && !inbox->is_behind; i++)
        inbox->is_behind = inbox->count == CAPACITY || count_alike_from(inbox, i) > BURST_MAX;
    for (int32_t i = inbox->count - 1; i >= 0 && inbox->is_behind; i--) {
        if (count_alike_from(inbox, i) > 1) remove_at(inbox, i);
    }
}

bool dg_relay_inbox_take(struct dg_relay_inbox *inbox, struct dg_relay *relay) {
    if (inbox->count == 0) return false;
    *relay = inbox->relays[0];
    remove_at(inbox, 0);
    return true;
}
