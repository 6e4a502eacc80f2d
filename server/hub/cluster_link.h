/* What the hub asks of a cluster, when it is part of one. Nothing here blocks. A call that returns
 * DG_OK has answered its session or member, or will; any other code is the caller's to send. */
#ifndef DG_SERVER_HUB_CLUSTER_LINK_H
#define DG_SERVER_HUB_CLUSTER_LINK_H

#include "server/hub/hub.h"

struct cluster_link {
    void *context;
    /* Whether the node whose prefix begins `code` has been heard from lately. */
    bool (*is_heard)(void *context, const char *code);
    /* For a token of another node. */
    enum dg_error (*resume)(void *context, struct session *session,
                            const struct dg_request *request);
    /* Takes over a `create` if another node looks better for the room. */
    bool (*place_room)(void *context, struct session *session, const struct dg_request *request);
    /* For a normalized code of another node, which is not mirrored here yet. */
    enum dg_error (*join)(void *context, struct session *session, const struct dg_request *request,
                          const char *code);
    enum dg_error (*watch)(void *context, struct member *member, const char *code,
                           const struct dg_position *position, const struct ip *from);
    enum dg_error (*quick_join)(void *context, struct session *session,
                                const struct dg_request *request);
    enum dg_error (*list)(void *context, struct session *session);

    int32_t (*other_nodes)(void *context, struct dg_node_address nodes[DG_NODES_LISTED_MAX]);
    void (*relay)(void *context, struct venue *venue, const struct post *post);
};

#endif
