/* Sends each valid request where it belongs. Any of these may end the session. */
#ifndef DG_SERVER_HUB_DISPATCH_H
#define DG_SERVER_HUB_DISPATCH_H

#include "server/hub/session.h"

void dispatch_request(struct session *session, struct dg_request *request);

/* For the requests that enter a room: create, join, quick_join and resume. */
void door_knock(struct session *session, struct dg_request *request);

#endif
