#include "server/room/message.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/log.h"
#include "server/base/memory.h"

#include <string.h>

_Static_assert(DG_REPLY_BYTES_MAX <= UINT16_MAX, "a message's length fits");

static uint64_t last_serial;

/* Only the latest is kept, since one message goes to all who need it before the next does. */
static struct {
    uint64_t serial;
    size_t length;
    char text[DG_REPLY_JSON_BYTES_MAX];
} json;

static struct message *copy_bytes(const uint8_t *bytes, size_t length) {
    struct message *message = must_resize(NULL, sizeof *message + length);
    *message = (struct message){.serial = ++last_serial, .seq = -1, .length = (uint16_t)length};
    memcpy(message->bytes, bytes, length);
    return message;
}

struct message *message_create(int32_t type, const void *body) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_reply_write_body(type, body, DG_DIALECT_BINARY, &out);
    assert(!out.overflowed);
    return copy_bytes(bytes, out.length);
}

struct message *message_of_error(enum dg_error code, const char *text, int32_t request,
                                 int32_t turn) {
    struct dg_refusal refusal = {.code = code, .request = request, .turn = turn};
    DG_TEXT_COPY(refusal.message, *text ? text : dg_error_text(code));
    return message_create(DG_REPLY_ERROR, &refusal);
}

struct message *message_read_event(const uint8_t *bytes, size_t length, int32_t epoch,
                                   struct dg_event *event, struct dg_problem *problem) {
    bool is_read = length <= DG_REPLY_BYTES_MAX
                       ? dg_event_read(event, DG_DIALECT_BINARY, bytes, length, problem)
                       : dg_problem_set(problem, "is too long");
    if (!is_read) return NULL;
    struct message *message = copy_bytes(bytes, length);
    message->seq = event->seq;
    message->at_ms = event->at_ms;
    message->epoch = epoch;
    if (event->type != DG_EVENT_RESULT) return message;

    const struct dg_result *result = &event->as.result;
    message->opens_turn = result->next.due;
    if (!result->timed_out) {
        message->turn = result->turn;
        message->player = result->player;
    }
    if (result->play.flew) {
        struct dg_play_summary summary = dg_game(result->game)->summarize(&result->play);
        message->landing_ms = summary.landing_ms;
        message->path_ms = summary.path_ms;
    }
    return message;
}

uint64_t message_last_serial(void) {
    return last_serial;
}

/* Made from the binary form when first asked for, so a room with no JSON member never pays. */
const char *message_json(const struct message *message, size_t *length) {
    if (json.serial != message->serial) {
        struct dg_reply reply;
        struct dg_problem problem;
        if (!dg_reply_read(&reply, DG_DIALECT_BINARY, message->bytes, message->length, &problem)) {
            reply = (struct dg_reply){DG_REPLY_ERROR,
                                      .as.error = {DG_BAD_MESSAGE, "The server made a bad reply."}};
            log_line(LOG_LEVEL_ERROR, "post_unreadable", 0, 0, "%s", problem.text);
        }
        struct dg_buffer out = DG_BUFFER_ON(json.text);
        dg_reply_write(&reply, DG_DIALECT_JSON, &out);
        json.serial = message->serial;
        json.length = out.length;
    }
    *length = json.length;
    return json.text;
}
