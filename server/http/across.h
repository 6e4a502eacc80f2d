/* The API for a whole cluster. Any node takes a request, puts it to the nodes that it concerns, and
 * joins their answers. With no cluster it is api_answer. */
#ifndef DG_SERVER_ACROSS_H
#define DG_SERVER_ACROSS_H

#include "server/http/api.h"

void across_answer(struct api *api, const struct api_request *request, struct api_reply reply);
/* Begins to answer the other nodes of `api->cluster`. */
void across_serve(struct api *api);

#endif
