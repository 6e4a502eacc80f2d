/* Calls to one other node or to all, with answers of any length. Each node has one subject, which
 * carries both; a long answer travels in pieces that fit any broker's payload limit. */
#ifndef DG_SERVER_RPC_H
#define DG_SERVER_RPC_H

#include "server/cluster/nodes.h"

enum rpc_method { RPC_HEARTBEAT, RPC_FOLLOW, RPC_ROOMS, RPC_OPEN_SEAT, RPC_API, RPC_METHOD_COUNT };
enum { RPC_CALL_BYTES_MAX = 32768, RPC_ANSWER_BYTES_MAX = 16 << 20 };

struct rpc;

struct rpc_answer {
    char node[PREFIX_BYTES];
    bool answered;
    uint8_t *bytes; /* Followed by a NUL. As untrusted as any other input. */
    size_t length;
};
typedef void rpc_done(void *context, const struct rpc_answer *answers, int32_t count);

/* May be kept by value, to reply later. */
struct rpc_caller {
    char node[PREFIX_BYTES];
    uint64_t id;
    int64_t expires_ms; /* For rpc_has_expired. */
};
/* Whether it is too late to begin a change, since its caller may give up before it is done. */
bool rpc_has_expired(int64_t expires_ms);

typedef void rpc_handler(void *context, struct rpc_caller caller, const uint8_t *bytes,
                         size_t length);

struct rpc *rpc_create(const struct nodes *nodes);
/* Finishes every call first. */
void rpc_destroy(struct rpc *rpc);

/* Calls the node whose prefix begins `node`, or every other node if that is NULL. `done` is called
 * once, later, within two seconds, with an entry for each node that should have answered; for an
 * unknown prefix there is none. */
void rpc_call(struct rpc *rpc, enum rpc_method method, const char *node, const void *bytes,
              size_t length, rpc_done *done, void *context);
void rpc_serve(struct rpc *rpc, enum rpc_method method, rpc_handler *handler, void *context);
void rpc_reply(struct rpc *rpc, struct rpc_caller caller, const void *bytes, size_t length);

/* Takes a message from this node's subject. */
void rpc_take(struct rpc *rpc, const uint8_t *bytes, size_t length);
/* Finishes the calls whose time is up by `now_ms`. Returns when the next one's is. */
int64_t rpc_advance(struct rpc *rpc, int64_t now_ms);

#endif
