/* Lets any node answer for its whole cluster, by forwarding a request to the nodes that its route
 * names and joining their answers. */
#ifndef DG_SERVER_FORWARD_H
#define DG_SERVER_FORWARD_H

#include "server/http/api.h"

/* Answers a JSON route exactly once, now or later. With no cluster, this node answers alone. */
void forward_request(struct api *api, const struct api_request *request, struct api_reply reply);
/* Begins to answer the requests that other nodes of `api->cluster` forward. */
void forward_serve(struct api *api);

#endif
