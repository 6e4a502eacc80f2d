/* Keeps a request for longer than the call that brought it. */
#ifndef DG_SERVER_REQUEST_H
#define DG_SERVER_REQUEST_H

#include "server/http/api.h"

/* The copy's query is never NULL. */
struct api_request request_copy(const struct api_request *request);
void request_free(struct api_request *copy);

#endif
