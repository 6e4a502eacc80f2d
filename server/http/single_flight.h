/* The web port's costly questions. All who ask the same thing at the same time get one answer, and
 * addresses take turns. */
#ifndef DG_SERVER_CROWD_H
#define DG_SERVER_CROWD_H

#include "server/http/api.h"

#include <uv.h>

struct config;
struct crowds;
struct exchange;

struct crowds *crowds_create(uv_loop_t *loop, const struct config *config);
/* No question may be open. Those who wait for their turn get no answer. */
void crowds_destroy(struct crowds *crowds);

/* Takes the request as a GET, and answers it now or after a later crowds_advance. */
void crowds_ask(struct crowds *crowds, struct api *api, struct exchange *exchange,
                const struct api_request *request);
/* Opens the questions whose turn has come. Call it again after any answer, and at the loop's time
 * that it returns, which is UINT64_MAX for never. */
uint64_t crowds_advance(struct crowds *crowds);

#endif
