/* The codecs, tried on every described message filled with seeded random values. */
#include "proto/channel.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/messages.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

struct filler {
    uint64_t state;
    bool largest; /* Every text and list as long as it can be. */
    int32_t game;
    struct dg_path path;
};

static uint64_t draw(struct filler *filler, uint64_t below) {
    filler->state = filler->state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (filler->state >> 11) % below;
}

static struct filler filler_from(uint64_t seed, bool largest) {
    struct filler filler = {seed, largest, (int32_t)(seed % DG_GAME_COUNT)};
    static struct dg_setup setup;
    static struct dg_flight flight;
    struct dg_play play;
    dg_setup_default(&setup, DG_GAME_DERBY);
    dg_game(DG_GAME_DERBY)
        ->play(&setup, &(struct dg_traits){0}, &(union dg_input){0}, seed, &play, &flight);
    filler.path = play.path;
    return filler;
}

static void fill_text(struct filler *filler, const struct dg_field *field, char *text) {
    const char *letters = field->flags & DG_OPAQUE ? "\x01\"\\\n a" : "\"\\</ a";
    size_t length = filler->largest ? field->size - 1 : draw(filler, field->size);
    if ((double)length < field->min) length = (size_t)field->min;
    for (size_t i = 0; i < length; i++) text[i] = letters[filler->largest ? 0 : draw(filler, 6)];
    if (length >= 4 && !filler->largest) memcpy(text, (const uint8_t[]){0xe6, 0x9d, 0x8e}, 3);
}

static void fill_number(struct filler *filler, const struct dg_field *field, void *value) {
    double scale = (double)dg_power_of_ten(field->decimals);
    int64_t low = (int64_t)(field->min * scale), high = (int64_t)(field->max * scale);
    if (field->kind == DG_KIND_BOOL) high = 1;
    if (field->kind == DG_KIND_ENUM) {
        for (high = 0; dg_field_enum_name(field, (int32_t)high + 1);) high++;
    }
    int64_t number =
        filler->largest ? high : low + (int64_t)draw(filler, (uint64_t)(high - low) + 1);
    if (field->flags & DG_SELECTOR) number = filler->game;
    struct dg_problem problem;
    assert_true(dg_field_set_number(field, value, number, &problem));
}

static void fill(struct filler *filler, const struct dg_schema *schema, char *parent) {
    if (schema->preset) schema->preset(parent);
    for (const struct dg_field *field = schema->fields; field < schema->fields + schema->count;
         field++) {
        char *value = parent + field->offset;
        if (field->presence)
            parent[field->presence - 1] = (char)(filler->largest || draw(filler, 4));
        if (!dg_field_present(field, parent)) continue;
        if (field->kind == DG_KIND_TEXT) {
            memset(value, 0, field->size);
            fill_text(filler, field, value);
        } else if (field->kind == DG_KIND_HEX || field->kind == DG_KIND_WORD) {
            for (size_t i = 0; i < field->size; i++) value[i] = (char)draw(filler, 256);
        } else if (field->kind == DG_KIND_OBJECT) {
            fill(filler, dg_field_schema(field, filler->game), value);
        } else if (field->kind == DG_KIND_LIST) {
            int32_t most = dg_field_capacity(field), least = (int32_t)field->min;
            int32_t count =
                filler->largest ? most : least + (int32_t)draw(filler, most - least + 1);
            memcpy(parent + field->count_offset, &count, sizeof count);
            for (int32_t i = 0; i < count; i++)
                fill(filler, field->schema, value + i * field->item_size);
        } else if (field->kind == DG_KIND_CUSTOM) {
            memcpy(value, &filler->path, sizeof filler->path);
        } else {
            fill_number(filler, field, value);
        }
    }
}

static struct dg_reply reply, reply_again;
static uint8_t first[DG_REPLY_BYTES_MAX], wire[DG_REPLY_JSON_BYTES_MAX], second[DG_REPLY_BYTES_MAX];

static void fill_reply(const struct dg_message_kind *kind, uint64_t seed, bool largest) {
    struct filler filler = filler_from(seed, largest);
    memset(&reply, 0, sizeof reply);
    reply.type = kind->type;
    fill(&filler, kind->schema, (char *)&reply.as);
}

static size_t write_reply(const struct dg_reply *message, enum dg_dialect dialect, uint8_t *bytes,
                          size_t capacity) {
    struct dg_buffer out = {bytes, capacity};
    dg_reply_write(message, dialect, &out);
    assert_false(out.overflowed);
    return out.length;
}

static void test_every_reply_survives_both_dialects_and_fits_its_buffers(void **state) {
    (void)state;
    struct dg_problem problem;
    for (const struct dg_message_kind *kind = dg_reply_kinds; kind->name; kind++) {
        for (uint64_t seed = 0; seed < 40; seed++) {
            fill_reply(kind, seed, seed < DG_GAME_COUNT);
            size_t length = write_reply(&reply, DG_DIALECT_BINARY, first, sizeof first);
            for (int dialect = 0; dialect < 2; dialect++) {
                size_t sent = write_reply(&reply, dialect, wire, sizeof wire);
                if (!dg_reply_read(&reply_again, dialect, wire, sent, &problem)) {
                    fail_msg("%s, seed %d: %s", kind->name, (int)seed, problem.text);
                }
                assert_int_equal(
                    write_reply(&reply_again, DG_DIALECT_BINARY, second, sizeof second), length);
                assert_memory_equal(first, second, length);
            }
        }
    }
}

static void test_every_request_survives_both_dialects(void **state) {
    (void)state;
    struct dg_problem problem;
    for (const struct dg_message_kind *kind = dg_request_kinds; kind->name; kind++) {
        for (uint64_t seed = 0; seed < 80; seed++) {
            struct filler filler = filler_from(seed, false);
            struct dg_request request, again;
            dg_request_init(&request, kind->type);
            fill(&filler, kind->schema, (char *)&request);
            request.protocol = DG_PROTOCOL;
            struct dg_buffer before = DG_BUFFER_ON(first), sent = DG_BUFFER_ON(wire),
                             after = DG_BUFFER_ON(second);
            enum dg_dialect dialect = seed < 40 ? DG_DIALECT_BINARY : DG_DIALECT_JSON;
            dg_request_write(&request, DG_DIALECT_BINARY, &before);
            dg_request_write(&request, dialect, &sent);
            if (dg_request_read(&again, dialect, wire, sent.length, &problem) != DG_OK) {
                fail_msg("%s, seed %d: %s", kind->name, (int)seed, problem.text);
            }
            dg_request_write(&again, DG_DIALECT_BINARY, &after);
            assert_int_equal(before.length, after.length);
            assert_memory_equal(first, second, before.length);
        }
    }
}

static const struct dg_message_kind *reply_kind(int32_t type) {
    const struct dg_message_kind *kind = dg_reply_kinds;
    while (kind->type != type) kind++;
    return kind;
}

static void test_the_largest_result_fits_one_datagram(void **state) {
    (void)state;
    for (uint64_t game = 0; game < DG_GAME_COUNT; game++) {
        fill_reply(reply_kind(DG_EVENT_RESULT), game, true);
        reply.as.event.as.result.play.path.length = DG_PATH_BYTES_MAX;
        size_t length = write_reply(&reply, DG_DIALECT_BINARY, first, sizeof first);
        assert_in_range(length + DG_UNRELIABLE_OVERHEAD_BYTES, DG_PATH_BYTES_MAX,
                        DG_REQUEST_BYTES_MAX);
    }
}

static void test_a_result_cut_anywhere_is_refused(void **state) {
    (void)state;
    struct dg_problem problem;
    fill_reply(reply_kind(DG_EVENT_RESULT), 0, true);
    for (int dialect = 0; dialect < 2; dialect++) {
        size_t length = write_reply(&reply, dialect, wire, sizeof wire);
        for (size_t cut = 1; cut < length; cut++) {
            uint8_t *exact = memcpy(malloc(cut), wire, cut);
            assert_false(dg_reply_read(&reply_again, dialect, exact, cut, &problem));
            free(exact);
        }
    }
}

static bool read_text(const char *json) {
    struct dg_problem problem;
    return dg_reply_read(&reply, DG_DIALECT_JSON, (const uint8_t *)json, strlen(json), &problem);
}

static void test_what_a_newer_server_adds_is_skipped_but_counted(void **state) {
    (void)state;
    struct dg_problem problem;
    assert_true(
        dg_reply_read(&reply, DG_DIALECT_BINARY, (const uint8_t[]){200, 14, 2, 9, 9}, 5, &problem));
    assert_true(reply.type == DG_EVENT_UNKNOWN && reply.as.event.seq == 7);
    assert_true(dg_reply_read(&reply, DG_DIALECT_BINARY, (const uint8_t[]){DG_REPLY_MARK, 14, 9}, 3,
                              &problem));
    assert_int_equal(reply.as.mark_seq, 7);
    assert_true(read_text("{\"type\":\"rain\",\"seq\":7}"));
    assert_true(reply.type == DG_EVENT_UNKNOWN && reply.as.event.seq == 7);
    assert_true(read_text("{\"type\":\"weather\"}"));
    assert_int_equal(reply.type, DG_REPLY_UNKNOWN);
    assert_true(
        read_text("{\"type\":\"error\",\"code\":\"rained_off\",\"message\":\"m\",\"x\":1}"));
    assert_string_equal(dg_error_name(reply.as.error.code), "unknown");
}

static void test_decimals_are_written_exactly(void **state) {
    (void)state;
    static const struct {
        int64_t scaled;
        int decimals;
        const char *text;
    } cases[] = {{0, 2, "0"},     {5, 2, "0.05"},  {-50, 2, "-0.5"},
                 {1200, 2, "12"}, {100, 0, "100"}, {INT64_MIN, 3, "-9223372036854775.808"}};
    for (size_t i = 0; i < DG_COUNT_OF(cases); i++) {
        char text[32] = "";
        struct dg_buffer out = DG_BUFFER_ON(text);
        dg_json_put_decimal(&out, cases[i].scaled, cases[i].decimals);
        assert_string_equal(text, cases[i].text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_reply_survives_both_dialects_and_fits_its_buffers),
        cmocka_unit_test(test_every_request_survives_both_dialects),
        cmocka_unit_test(test_the_largest_result_fits_one_datagram),
        cmocka_unit_test(test_a_result_cut_anywhere_is_refused),
        cmocka_unit_test(test_what_a_newer_server_adds_is_skipped_but_counted),
        cmocka_unit_test(test_decimals_are_written_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
