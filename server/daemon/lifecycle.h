/* The parts of a running server, and what signals and admins can make it do. */
#ifndef DG_SERVER_LIFECYCLE_H
#define DG_SERVER_LIFECYCLE_H

#include "server/cluster/cluster.h"
#include "server/daemon/event_loop.h"
#include "server/http/bans.h"
#include "server/http/listener.h"
#include "server/http/ports.h"
#include "server/http/stream.h"
#include "server/store/history.h"

struct daemon {
    struct config *config;
    struct catalog *catalog;
    int argc;
    char **argv;

    uv_loop_t loop;
    struct event_loop events;
    struct cluster *cluster;
    struct listener *web, *admin;
    struct ports ports;
    struct api api; /* Holds the server, the store and the history. */
    struct server_options options;
    struct dg_key_pair key;
    char web_url[DG_URL_BYTES], game_address[DG_ADDRESS_BYTES];
    int64_t addresses_due_ms;
    bool owns_folder;

    enum { DAEMON_SERVING, DAEMON_DRAINING, DAEMON_STOPPING } stage;
    bool was_terminated;
    uv_signal_t terminate, interrupt, hang_up;
    uv_timer_t stage_deadline;
    struct bans bans;
};

/* Starts the event loop and listens for signals. libuv's loop returns once the server has stopped.
 */
void lifecycle_begin(struct daemon *daemon);

#endif
