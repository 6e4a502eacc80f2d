/* Both dialects' readers, and the compact path. What a reader accepts is written out again. */
#include "proto/text.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/samples.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A request or a reply adds its dialect to this. */
enum kind { REQUEST = 0, REPLY = 2, PATH = 4, KIND_COUNT };

static uint8_t first[DG_REPLY_JSON_BYTES_MAX], second[DG_REPLY_JSON_BYTES_MAX];
static struct dg_reply reply;

static void check_problem(const struct dg_problem *problem) {
    FUZZ_CHECK(problem->text[0] && dg_text_is_printable(problem->text, strlen(problem->text)));
}

static void check_same(const struct dg_buffer *a, const struct dg_buffer *b) {
    FUZZ_CHECK(!a->overflowed && a->length == b->length && !memcmp(a->bytes, b->bytes, a->length));
}

static void try_request(const struct dg_cursor *in, enum dg_dialect dialect) {
    struct dg_request request;
    struct dg_problem problem = {0};
    if (dg_request_read(&request, dialect, in->bytes, in->left, &problem) != DG_OK) {
        check_problem(&problem);
        return;
    }
    struct dg_buffer out = DG_BUFFER_ON(first), again = DG_BUFFER_ON(second);
    dg_request_write(&request, DG_DIALECT_BINARY, &out);
    FUZZ_CHECK(dg_request_read(&request, DG_DIALECT_BINARY, first, out.length, &problem) == DG_OK);
    dg_request_write(&request, DG_DIALECT_BINARY, &again);
    check_same(&out, &again);

    out.length = 0;
    dg_request_write(&request, DG_DIALECT_JSON, &out);
    FUZZ_CHECK(dg_request_read(&request, DG_DIALECT_JSON, first, out.length, &problem) == DG_OK);
}

static void try_reply(const struct dg_cursor *in, enum dg_dialect dialect) {
    struct dg_problem problem = {0};
    if (!dg_reply_read(&reply, dialect, in->bytes, in->left, &problem)) {
        check_problem(&problem);
        return;
    }
    if (reply.type == DG_REPLY_UNKNOWN || reply.type == DG_EVENT_UNKNOWN) return;
    /* `dinger watch --json` prints whatever a server sent. */
    struct dg_buffer json = DG_BUFFER_ON(first);
    dg_reply_write(&reply, DG_DIALECT_JSON, &json);
    FUZZ_CHECK(json.overflowed || dg_text_is_utf8((char *)first, json.length));

    struct dg_buffer out = DG_BUFFER_ON(first), again = DG_BUFFER_ON(second);
    dg_reply_write(&reply, DG_DIALECT_BINARY, &out);
    if (!dg_reply_read(&reply, DG_DIALECT_BINARY, first, out.length, &problem)) puts(problem.text);
    FUZZ_CHECK(dg_reply_read(&reply, DG_DIALECT_BINARY, first, out.length, &problem));
    dg_reply_write(&reply, DG_DIALECT_BINARY, &again);
    check_same(&out, &again);
}

static void try_path(const struct dg_cursor *in) {
    static struct dg_flight flight;
    struct dg_path path = {(int32_t)in->left};
    memcpy(path.bytes, in->bytes, in->left < sizeof path.bytes ? in->left : sizeof path.bytes);
    bool valid = dg_path_valid(&path);
    struct dg_vec3 at;
    struct dg_marks marks;
    FUZZ_CHECK(dg_path_expand(&path, &flight) == valid && dg_path_marks(&path, &marks) == valid);
    if (dg_path_position(&path, (double)in->left / 16, &at))
        FUZZ_CHECK(isfinite(at.x + at.y + at.z));
    for (int32_t i = 0; valid && i < marks.count; i++) {
        FUZZ_CHECK(marks.items[i].step >= 0 && marks.items[i].step <= flight.steps);
    }
}

void fuzz_one(struct dg_cursor *in) {
    uint8_t kind = dg_take_byte(in) % KIND_COUNT;
    if (in->overran) return;
    if (kind < REPLY) try_request(in, kind - REQUEST);
    if (kind >= REPLY && kind < PATH) try_reply(in, kind - REPLY);
    if (kind == PATH) try_path(in);
}

static void add_seeds(int32_t game, enum dg_dialect dialect) {
    struct dg_request request;
    for (int32_t i = 0; sample_request(game, i, &request); i++) {
        struct dg_buffer out = DG_BUFFER_ON(first);
        dg_request_write(&request, dialect, &out);
        FUZZ_CHECK(!dg_request_read(&request, dialect, first, out.length, &(struct dg_problem){0}));
        fuzz_add_seed_of_kind(REQUEST + dialect, first, out.length);
    }
    for (int32_t i = 0; sample_reply(game, i, &reply); i++) {
        struct dg_buffer out = DG_BUFFER_ON(first);
        dg_reply_write(&reply, dialect, &out);
        fuzz_add_seed_of_kind(REPLY + dialect, first, out.length);
        if (dialect != DG_DIALECT_BINARY) continue;
        FUZZ_CHECK(dg_reply_read(&reply, dialect, first, out.length, &(struct dg_problem){0}));
        const struct dg_path *path = &reply.as.event.as.result.play.path;
        if (reply.type == DG_EVENT_RESULT) {
            fuzz_add_seed_of_kind(PATH, path->bytes, (size_t)path->length);
        }
    }
}

void fuzz_prepare(void) {
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        add_seeds(game, DG_DIALECT_BINARY);
        add_seeds(game, DG_DIALECT_JSON);
    }
}
