/* Each HTTP port's policy: who may ask, with which methods, and how a request reaches its route. */
#ifndef DG_SERVER_PORTS_H
#define DG_SERVER_PORTS_H

#include "server/http/single_flight.h"

/* Its owner fills it in, and frees the last two. */
struct ports {
    const struct config *config;
    struct api *api;
    struct single_flight *single_flight;
    char *content_policy; /* From ports_content_policy. */
};

/* The caller frees it. */
char *ports_content_policy(const struct config *config);

/* Each suits a listener's `serve`, with the ports as its context. */
void ports_serve_web(void *context, struct exchange *exchange, struct api_request *request);
void ports_serve_admin(void *context, struct exchange *exchange, struct api_request *request);
/* Suits the web listener's `advance`. */
uint64_t ports_advance_web(void *context);

#endif
