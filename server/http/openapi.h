/* Describes both HTTP APIs and the webhooks as OpenAPI 3.1. */
#ifndef DG_SERVER_OPENAPI_H
#define DG_SERVER_OPENAPI_H

struct route;

/* `table` ends with {0}. The caller frees the JSON. */
char *openapi_write(const struct route *table);

#endif
