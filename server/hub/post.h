/* Encodes a reply once, however many it goes to. The caller frees a post. */
#ifndef DG_SERVER_HUB_POST_H
#define DG_SERVER_HUB_POST_H

#include "server/member.h"

struct post *post_of_bytes(struct server *server, const uint8_t *bytes, size_t length);
struct post *post_of_reply(struct server *server, const struct dg_reply *reply);
struct post *post_of_drain_notice(struct server *server);
struct post *post_of_event(struct server *server, const struct dg_event *event, int32_t epoch);
/* For an event that is already encoded. */
void post_describe_event(struct post *post, const struct dg_event *event, int32_t epoch);

#endif
