/* The running server: its store, sockets and signals, from start-up to exit. */
#ifndef DG_SERVER_DAEMON_H
#define DG_SERVER_DAEMON_H

#include "server/config/config.h"

/* Serves until it is stopped or has drained. Returns false if it could not start. Takes over
 * `catalog`, and gives `config` the real ports. A reload reads the command line again. */
bool daemon_run(struct config *config, struct catalog *catalog, int argc, char **argv,
                struct dg_problem *problem);

#endif
