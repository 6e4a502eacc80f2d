/* What the web port and the admin port serve. */
#ifndef DG_SERVER_PORTS_H
#define DG_SERVER_PORTS_H

#include "server/http/stream.h"

struct ports {
    const struct config *config;
    struct api *api;
    struct streams *streams;
    char *content_policy; /* From ports_content_policy. */
};

/* The caller frees it. */
char *ports_content_policy(const struct config *config);

/* Each suits a listener's `serve`, with the ports as its context. */
void ports_serve_web(void *context, struct exchange *exchange, struct api_request *request);
void ports_serve_admin(void *context, struct exchange *exchange, struct api_request *request);

#endif
