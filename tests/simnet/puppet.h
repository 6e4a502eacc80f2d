/* A server that says only what a test tells it to, over the real transport and channel. */
#ifndef DG_TESTS_SIMNET_PUPPET_H
#define DG_TESTS_SIMNET_PUPPET_H

#include "proto/channel.h"
#include "tests/simnet/world.h"

enum { PUPPET_CALLS_MAX = 32 };

struct puppet_call {
    struct puppet *puppet;
    struct connection *link;
    bool is_greeted;
    struct dg_channel channel;
};

struct puppet {
    struct world *world;
    int32_t station;
    struct dg_key_pair key;
    struct net *net;
    int32_t call_count;
    struct puppet_call calls[PUPPET_CALLS_MAX];
    int32_t counts[DG_REQUEST_SET_DATA + 1]; /* By type of request. */
    struct dg_request last;
};

struct puppet *puppet_create(struct world *world, int32_t station);
void puppet_destroy(struct puppet *puppet);
struct dg_node_address puppet_address(const struct puppet *puppet);

/* These speak on the newest connection, and then let a round trip pass. */
void puppet_say(struct puppet *puppet, const struct dg_reply *reply);
void puppet_say_unreliably(struct puppet *puppet, const struct dg_reply *reply);
void puppet_say_bytes(struct puppet *puppet, const uint8_t *bytes, size_t length);
void puppet_hang_up(struct puppet *puppet, enum dg_error reason);

#endif
