#include "server/hub/post.h"

#include "server/hub/hub.h"
#include "server/log.h"

struct post *post_of_bytes(struct server *server, const uint8_t *bytes, size_t length) {
    struct post *post = must_have(malloc(sizeof *post + length));
    *post = (struct post){
        .seq = -1, .at_ms = server->now_ms, .serial = ++server->post_count, .length = length};
    memcpy(post->bytes, bytes, length);
    return post;
}

struct post *post_of_reply(struct server *server, const struct dg_reply *reply) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_reply_write(reply, DG_DIALECT_BINARY, &out);
    return post_of_bytes(server, bytes, out.length);
}

struct post *post_of_drain_notice(struct server *server) {
    struct dg_reply reply;
    reply.type = DG_REPLY_NOTICE;
    snprintf(reply.as.notice, sizeof reply.as.notice,
             "The server stops within %d s. No new match starts until it is back.",
             (int)((latest(server->drain_ends_ms - server->now_ms, 0) + 999) / 1000));
    return post_of_reply(server, &reply);
}

void post_describe_event(struct post *post, const struct dg_event *event, int32_t epoch) {
    post->seq = event->seq;
    post->at_ms = event->at_ms;
    post->epoch = epoch;
    if (event->type == DG_EVENT_RESULT && !event->as.result.timed_out) {
        post->turn = event->as.result.turn;
        post->player = event->as.result.player;
    }
}

struct post *post_of_event(struct server *server, const struct dg_event *event, int32_t epoch) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_event_write(event, DG_DIALECT_BINARY, &out);
    struct post *post = post_of_bytes(server, bytes, out.length);
    post_describe_event(post, event, epoch);
    return post;
}

/* Made from the binary form when first asked for, so a room with no JSON member never pays. */
const char *post_json(struct server *server, const struct post *post, size_t *length) {
    if (server->json.serial != post->serial) {
        struct dg_reply reply;
        struct dg_problem problem;
        if (!dg_reply_read(&reply, DG_DIALECT_BINARY, post->bytes, post->length, &problem)) {
            log_line(LOG_LEVEL_ERROR, "post_unreadable", 0, 0, "%s", problem.text);
            reply.type = DG_REPLY_ERROR;
            reply.as.error = (struct dg_refusal){DG_BAD_MESSAGE, "The server made a bad reply."};
        }
        struct dg_buffer out = DG_BUFFER_ON(server->json.text);
        dg_reply_write(&reply, DG_DIALECT_JSON, &out);
        server->json.serial = post->serial;
        server->json.length = out.length;
    }
    *length = server->json.length;
    return server->json.text;
}
