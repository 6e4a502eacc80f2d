/* Web viewers: a room's messages as server-sent events.
 *
 * A stream never reads another request, so it takes its socket from libmicrohttpd. A delivery is
 * then one send() of bytes that all viewers share, inside the server's own sliced fan-out. */
#ifndef DG_SERVER_STREAM_H
#define DG_SERVER_STREAM_H

#include "server/http/exchange.h"

struct streams;

/* Keeps `api->viewers` up to date. */
struct streams *streams_create(uv_loop_t *loop, struct api *api, const struct config *config,
                               int32_t viewers_max);
/* Call it before the server is destroyed. The memory is freed when the loop next runs. */
void streams_destroy(struct streams *streams);

/* Takes the exchange's socket, and streams the room with this code to it, or a refusal. */
void streams_open(struct streams *streams, struct exchange *exchange,
                  const struct api_request *request, const char *code);
/* Ends the streams of addresses within these ranges. */
void streams_drop_banned(struct streams *streams, const struct ip_range *ranges, size_t count);

#endif
