/* Opens the data folder for a new run of the server, and notices what was lost since the last. */
#ifndef DG_SERVER_STORE_STARTUP_H
#define DG_SERVER_STORE_STARTUP_H

#include "server/store/state.h"

/* Fills in all that is fixed once the store is open, but for its threads. */
bool startup_open(struct store *store, struct dg_problem *problem);

#endif
