/* A room's private record: its secrets, and its public state as of one event. The record and the
 * events after it are all that recovery needs; nothing is simulated again. */
#ifndef DG_SERVER_HUB_RECORD_H
#define DG_SERVER_HUB_RECORD_H

#include "server/hub/step.h"

/* The room as it will be once the step is applied. The caller frees it. */
uint8_t *record_write(const struct step *step, size_t *length);

/* Brings back every live room in the store, but for damaged ones, which the store sets aside. */
bool record_recover(struct server *server, struct dg_problem *problem);

#endif
