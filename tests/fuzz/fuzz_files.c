/* Files of parks, rules and settings, and flags and variables. Parks and rules that pass their
 * checks are then played, and must give results that a client can read. */
#include "proto/games.h"
#include "proto/json.h"
#include "proto/text.h"
#include "server/config/settings.h"
#include "server/config/sources.h"
#include "tests/fuzz/harness.h"

#include <stdlib.h>
#include <string.h>

enum kind { PLACE, RULES, SETTINGS, FLAGS, VARIABLES, KIND_COUNT };
enum { WORDS_MAX = 8, PLAYS = 3 };

static uint8_t scratch[DG_REPLY_JSON_BYTES_MAX];

static void check_travels(const struct dg_event *event) {
    static struct dg_event reread;
    struct dg_buffer out = {scratch, DG_REPLY_BYTES_MAX};
    struct dg_problem problem;
    dg_event_write(event, DG_DIALECT_BINARY, &out);
    if (!dg_event_read(&reread, DG_DIALECT_BINARY, scratch, out.length, &problem)) {
        fuzz_fail(problem.text, __FILE__, __LINE__);
    }
}

static void play_in(const struct dg_setup *setup, uint64_t seed) {
    static struct dg_flight flight;
    static struct dg_event event;
    const struct dg_game *game = dg_game(setup->game);
    for (int i = 0; i < PLAYS; i++) {
        union dg_input input;
        game->bot_input(setup, ++seed, &input);
        FUZZ_CHECK(game->check_input(setup, &input, &(struct dg_objection){0}));
        event = (struct dg_event){DG_EVENT_RESULT, 1, .as.result = {setup->game, 1, 1, 1}};
        game->play(setup, &(struct dg_traits){0}, &input, seed, &event.as.result.play, &flight);
        check_travels(&event);
    }
}

static bool try_catalog(enum kind kind, const struct dg_cursor *in, struct dg_problem *problem) {
    struct catalog *catalog = catalog_create();
    const char *path = fuzz_file(in->bytes, in->left);
    bool added = kind == PLACE ? catalog_add_place_file(catalog, path, problem)
                               : catalog_add_rules_file(catalog, path, problem);
    for (int32_t game = 0; added && game < DG_GAME_COUNT; game++) {
        const struct dg_setup *setup;
        for (int32_t i = 0; (setup = catalog_at(catalog, game, i)); i++) play_in(setup, in->left);
    }
    catalog_destroy(catalog);
    return added;
}

/* Reads no file that a setting names, so an input cannot reach outside the test. */
static bool try_settings(enum kind kind, struct dg_cursor *in, struct dg_problem *problem) {
    static struct config config;
    settings_set_defaults(&config);
    if (kind == SETTINGS)
        return sources_read_file(&config, fuzz_file(in->bytes, in->left), problem);

    char *text = fuzz_take_text(in), *rest = text, *words[WORDS_MAX + 1] = {"dingerd"};
    int count = 1;
    while (rest && count < WORDS_MAX) words[count++] = strsep(&rest, "\n");
    bool read = kind == FLAGS
                    ? sources_read_flags(&config, &(struct invocation){0}, count, words, problem)
                    : sources_read_variables(&config, words + 1, problem);
    free(text);
    return read;
}

void fuzz_one(struct dg_cursor *in) {
    enum kind kind = dg_take_byte(in) % KIND_COUNT;
    if (in->overran) return;
    struct dg_problem problem = {0};
    if (kind <= RULES ? try_catalog(kind, in, &problem) : try_settings(kind, in, &problem)) return;
    FUZZ_CHECK(problem.text[0] && dg_text_is_printable(problem.text, strlen(problem.text)));
}

static void add_file_seed(enum kind kind, const struct dg_schema *schema, const void *value,
                          int32_t game) {
    struct dg_buffer out = DG_BUFFER_ON(scratch);
    dg_put_text(&out, "{\"game\":");
    dg_json_put_string(&out, dg_game_name(game));
    dg_json_write_fields(schema, value, game, &out);
    dg_put_byte(&out, '}');
    fuzz_add_seed_of_kind(kind, out.bytes, out.length);
}

static void add_text_seed(enum kind kind, const char *text) {
    fuzz_add_seed_of_kind(kind, text, strlen(text));
    FUZZ_CHECK(try_settings(kind, &(struct dg_cursor){(const uint8_t *)text, strlen(text)},
                            &(struct dg_problem){0}));
}

void fuzz_prepare(void) {
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        struct dg_setup setup;
        dg_setup_default(&setup, game);
        add_file_seed(RULES, &dg_rules_schema, &setup.rules, game);
        for (int32_t i = 0; dg_game(game)->builtin_place(i, &setup.place); i++) {
            add_file_seed(PLACE, dg_place_schema(game), &setup.place, game);
        }
    }
    add_text_seed(SETTINGS, "{\"listen\":\"[::1]:7420\",\"public\":true,\"trust\":[\"10.0.0.0/8\"],"
                            "\"public_url\":\"https://example.com\",\"park\":[\"a.json\"],"
                            "\"origin\":[\"https://example.com\"],\"log_level\":\"debug\","
                            "\"nats\":\"nats://127.0.0.1:4222\",\"members_max\":100}");
    add_text_seed(FLAGS, "--listen\n127.0.0.1:1\n--trust=::1\n--public\n--rooms-max=5");
    add_text_seed(VARIABLES,
                  "DINGER_HTTP=127.0.0.1:80\nDINGER_PROXY=::1,10.0.0.1\nDINGER_PUBLIC=1");
}
