/* Gives one answer to all who ask the public API the same thing at the same time. */
#ifndef DG_SERVER_CROWD_H
#define DG_SERVER_CROWD_H

#include "server/http/listener.h"

struct crowd;

/* `table` starts as NULL, and is NULL again whenever no answer is owed. The request is a GET. */
void crowd_ask(struct crowd **table, struct api *api, struct exchange *exchange,
               const struct api_request *request);

#endif
