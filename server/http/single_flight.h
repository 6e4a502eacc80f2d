/* Shares the web port's costly queries. Requests for the same thing at the same time get one
 * answer, and addresses take turns to start a query. */
#ifndef DG_SERVER_SINGLE_FLIGHT_H
#define DG_SERVER_SINGLE_FLIGHT_H

#include "server/http/exchange.h"

struct single_flight;

/* What it is given must outlive it. */
struct single_flight *single_flight_create(uv_loop_t *loop, struct api *api,
                                           const struct config *config);
/* No query may be running. Requests that wait for their turn get no answer. */
void single_flight_destroy(struct single_flight *group);

/* Takes the request as a GET with only these parameters. It is refused now, or answered after a
 * later single_flight_advance. */
void single_flight_request(struct single_flight *group, struct exchange *exchange,
                           const struct api_request *request, const struct dg_schema *parameters);
/* Starts the queries whose turn has come. Call it again after any answer, and at the loop's time
 * that it returns, which is UINT64_MAX for never. */
uint64_t single_flight_advance(struct single_flight *group);

#endif
