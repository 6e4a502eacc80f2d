/* A room as its operator sees it. */
#ifndef DG_SERVER_HUB_INSPECT_H
#define DG_SERVER_HUB_INSPECT_H

#include "server/hub/hub.h"

void venue_inspect(const struct venue *venue, struct control_room *room);

#endif
