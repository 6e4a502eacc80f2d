#include "server/http/response.h"

#include "proto/json.h"
#include "server/base/memory.h"

/* Above the longest list of rooms or bans. Only the pages that are written take memory. */
enum { ANSWER_BYTES_MAX = 1 << 20 };

unsigned api_status_of(enum dg_error code) {
    switch (code) {
    case DG_NO_SUCH_ROOM:
    case DG_NO_SUCH_PLAYER:
    case DG_ROOM_CLOSED:
        return 404;
    case DG_BANNED:
    case DG_BAD_TICKET:
        return 403;
    case DG_RATE_LIMITED:
        return 429;
    case DG_ROOM_UNAVAILABLE:
    case DG_SERVER_FULL:
    case DG_DRAINING:
    case DG_SHUTTING_DOWN:
    case DG_STORAGE_FAILED:
        return 503;
    default:
        return 400;
    }
}

void response_put_bool(struct dg_buffer *out, const char *key, bool value) {
    dg_json_put_key(out, key);
    dg_put_text(out, value ? "true" : "false");
}

void response_open_list(struct dg_buffer *out, const char *key) {
    dg_json_put_key(out, key);
    dg_put_byte(out, '[');
}

void response_open_item(struct dg_buffer *out) {
    dg_put_text(out, out->bytes[out->length - 1] == '[' ? "{" : ",{");
}

void api_fail(struct api_reply reply, unsigned status, const char *code, const char *message) {
    char json[4 * DG_PROBLEM_BYTES];
    struct dg_buffer out = DG_BUFFER_ON(json);
    dg_put_byte(&out, '{');
    dg_json_add_text(&out, "code", code);
    dg_json_add_text(&out, "message", message);
    dg_put_byte(&out, '}');
    reply.done(reply.context, status, json, out.length);
}

void response_refuse(struct api_reply reply, enum dg_error code, const char *message) {
    api_fail(reply, api_status_of(code), dg_error_name(code),
             message && message[0] ? message : dg_error_text(code));
}

struct dg_buffer response_begin(void) {
    struct dg_buffer out = {must_resize(NULL, ANSWER_BYTES_MAX), ANSWER_BYTES_MAX};
    dg_put_byte(&out, '{');
    return out;
}

void response_send(struct api_reply reply, struct dg_buffer *out) {
    dg_put_byte(out, '}');
    if (out->overflowed)
        api_fail(reply, 500, "failed", "The answer is too long.");
    else
        reply.done(reply.context, 200, (const char *)out->bytes, out->length);
    free(out->bytes);
}

void response_send_ok(struct api_reply reply) {
    static const char json[] = "{\"ok\":true}";
    reply.done(reply.context, 200, json, sizeof json - 1);
}
