/* Prints one file of conformance vectors. proto/vectors/README.md describes their lines. */
#include "proto/channel.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/messages.h"
#include "tests/determinism/cases.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLAYS = 40, TUNED_PLAYS = 16 };

static uint8_t scratch[DG_REPLY_JSON_BYTES_MAX];

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "write_vectors: %s\n", what);
    exit(1);
}

static void print_hex(const char *key, const uint8_t *bytes, size_t length) {
    printf(",\"%s\":\"", key);
    for (size_t i = 0; i < length; i++) printf("%02x", bytes[i]);
    putchar('"');
}

static void print_json(const char *key, const struct dg_buffer *json) {
    printf(",\"%s\":%.*s", key, (int)json->length, (const char *)json->bytes);
}

static void print_struct(const char *key, const struct dg_schema *schema, const void *value,
                         int32_t game) {
    struct dg_buffer json = DG_BUFFER_ON(scratch);
    dg_json_write(schema, value, game, &json);
    print_json(key, &json);
}

/* ---- Plays ---- */

static void simulate(const struct sim_case *c, struct dg_play *play, struct dg_flight *flight) {
    struct dg_objection invalid;
    require(dg_simulate(&c->setup, &c->traits, &c->input, c->seed, play, flight, &invalid),
            "a case was refused");
}

static void print_positions(const char *key, const struct dg_flight *flight) {
    printf(",\"%s\":[", key);
    for (int32_t step = 0; step <= flight->steps; step += 2 * DG_STEPS_PER_SECOND) {
        const struct dg_vec3 *at = &flight->points[step];
        printf("%s[%d,%.17g,%.17g,%.17g]", step ? "," : "", step, at->x, at->y, at->z);
    }
    putchar(']');
}

static void print_play(const struct sim_case *c) {
    static struct dg_play play;
    static struct dg_flight flight;
    int32_t game = c->setup.game;
    simulate(c, &play, &flight);
    printf("{\"sim_version\":%d,\"seed\":\"%016" PRIx64 "\"", DG_SIM_VERSION, c->seed);
    print_struct("player", &dg_traits_schema, &c->traits, game);
    print_struct("input", dg_input_schema(game), &c->input, game);
    print_struct("result", &dg_play_schema, &play, game);
    if (play.flew) {
        print_positions("full_path", &flight);
        print_hex("path_bytes", play.path.bytes, (size_t)play.path.length);
        require(dg_path_expand(&play.path, &flight), "a path does not decode");
        print_positions("compact_path", &flight);
    }
    print_struct("setup", &dg_setup_schema, &c->setup, game);
    puts("}");
}

/* With the rules and the pocket under which a server takes whatever the case states. */
static void print_tuned_play(uint64_t number) {
    static struct sim_case c;
    sim_case_make(number, &c);
    sim_case_customize(number, &c.setup, &c.input);
    if (c.setup.game == DG_GAME_PASSING) {
        c.setup.rules.game.passing.contact = c.setup.rules.game.passing.judge = DG_BY_CLIENT;
        c.setup.place.field.pocket_width_m = c.setup.place.field.pocket_depth_m = 40;
    } else if (c.input.swing.zone == DG_ZONE_NONE) {
        c.setup.rules.game.derby.contact = c.setup.rules.game.derby.judge = DG_BY_CLIENT;
    }
    struct dg_objection invalid;
    require(dg_game(c.setup.game)->check_input(&c.setup, &c.input, &invalid),
            "a server would refuse a tuned case");
    print_play(&c);
}

static void print_plays(void) {
    static struct sim_case c;
    for (uint64_t number = 0, printed = 0; printed < PLAYS; number++) {
        sim_case_make(number, &c);
        /* The default rules refuse a hand-built swing. */
        if (c.setup.game == DG_GAME_DERBY && c.input.swing.zone == DG_ZONE_NONE) continue;
        if (printed++ == 0) c.input.swing = (struct dg_swing){.zone = DG_ZONE_MISS};
        print_play(&c);
    }
    for (uint64_t number = 0; number < TUNED_PLAYS; number++) print_tuned_play(number);
}

/* ---- Messages ---- */

#define MATCH_ID "00112233445566778899aabbccddeeff"
#define QUOTED(...) #__VA_ARGS__

/* clang-format off */
static const char *const requests[] = {
    QUOTED({"type":"create","protocol":1,"name":"Ann"}),
    QUOTED({"type":"create","protocol":1,"name":"Zoë","bats":"left","batter_curve":1.5,
            "request":"a-secret-of-the-client","park":"moon","rules":{"outs":3},"public":true}),
    QUOTED({"type":"join","protocol":1,"name":"Bo","code":"A1B2C3D4E5"}),
    QUOTED({"type":"quick_join","protocol":1,"name":"Bo","game":"passing"}),
    QUOTED({"type":"resume","protocol":1,"token":"A100112233445566778899aabbccddeeff","epoch":2,
            "seq":300}),
    QUOTED({"type":"list","protocol":1}),
    QUOTED({"type":"start","rules":{"turn_ms":5000}}),
    QUOTED({"type":"ready"}),
    QUOTED({"type":"kick","player":2}),
    QUOTED({"type":"lock","locked":false}),
    QUOTED({"type":"emote","data":"👏"}),
    QUOTED({"type":"swing","turn":1,"zone":"nice","aim":-0.5,"curve":1.2,"bat":[0.25,0.5]}),
    QUOTED({"type":"throw","turn":1,"dx_px":0,"dy_px":-300,"duration_ms":180}),
    QUOTED({"type":"leave"}),
    QUOTED({"type":"sync","seq":7}),
    QUOTED({"type":"relay","data":"bat up","to":2}),
    QUOTED({"type":"set_data","data":"fox"}),
};

static const char *const replies[] = {
    QUOTED({"type":"resumed","epoch":2,"latest_seq":301,"at_ms":1800000000000}),
    QUOTED({"type":"emote","player":1,"data":"👏"}),
    QUOTED({"type":"relay","player":1,"data":"bat up"}),
    QUOTED({"type":"notice","message":"Restarting at noon."}),
    QUOTED({"type":"mark","latest_seq":7}),
    QUOTED({"type":"error","code":"too_early","message":"The turn has not opened yet.","turn":2}),
};
/* clang-format on */

static void print_request(const char *text) {
    static struct dg_request request;
    struct dg_problem problem;
    require(dg_request_read(&request, DG_DIALECT_JSON, (const uint8_t *)text, strlen(text),
                            &problem) == DG_OK,
            problem.text);
    struct dg_buffer out = DG_BUFFER_ON(scratch);
    printf("{\"from\":\"client\"");
    dg_request_write(&request, DG_DIALECT_JSON, &out);
    print_json("json", &out);
    out.length = 0;
    dg_request_write(&request, DG_DIALECT_BINARY, &out);
    print_hex("binary", out.bytes, out.length);
    puts("}");
}

static void print_reply(const struct dg_reply *reply) {
    static struct dg_reply again;
    struct dg_problem problem;
    struct dg_buffer out = DG_BUFFER_ON(scratch);
    printf("{\"from\":\"server\"");
    dg_reply_write(reply, DG_DIALECT_JSON, &out);
    print_json("json", &out);
    out.length = 0;
    dg_reply_write(reply, DG_DIALECT_BINARY, &out);
    require(dg_reply_read(&again, DG_DIALECT_BINARY, out.bytes, out.length, &problem),
            problem.text);
    print_hex("binary", out.bytes, out.length);
    puts("}");
}

/* Prints the room's next event, and folds it in. */
static void print_event(struct dg_match *match, struct dg_event *event) {
    static struct dg_reply reply;
    event->seq = match->seq + 1;
    event->at_ms = match->at_ms + 1500;
    require(dg_match_apply(match, event), "an event does not apply");
    reply = (struct dg_reply){event->type, .as.event = *event};
    print_reply(&reply);
}

/* A room from its `joined` to its `ended`, with a match of one turn. */
static void print_room(void) {
    static struct sim_case c = {.seed = 0x0123456789abcdef};
    static struct dg_flight flight;
    static struct dg_event event;
    static struct dg_reply reply = {
        DG_REPLY_JOINED,
        .as.joined = {.player = 1,
                      .code = "A1B2C3D4E5",
                      .watch_code = "A1F6G7H8J9",
                      .epoch = 1,
                      .token = "A1" MATCH_ID,
                      .watch_url = "http://127.0.0.1:7420/watch/A1F6G7H8J9",
                      .play_url = "http://127.0.0.1:7420/play/A1B2C3D4E5",
                      .snapshot.match = {.seq = 1,
                                         .at_ms = 1800000000000,
                                         .host = 1,
                                         .team = {1, {{1, "Ann", .connected = true}}}}}};
    struct dg_match *match = &reply.as.joined.snapshot.match;
    dg_setup_default(&c.setup, DG_GAME_DERBY);
    c.setup.rules.room.turns_max = 1;
    reply.as.joined.snapshot.setup = c.setup;
    print_reply(&reply);

    struct dg_team team = {2, {match->team.players[0], {2, "Bo", .connected = true}}};
    event = (struct dg_event){DG_EVENT_ROSTER, .as.roster = {.host = 1, .team = team}};
    print_event(match, &event);
    event = (struct dg_event){DG_EVENT_STARTED,
                              .as.started = {MATCH_ID, .unranked = DG_UNRANKED_PRIVATE, .host = 1,
                                             .team = team, .setup = c.setup,
                                             .next = {true, 1, 1, c.seed, 0, 20000}}};
    print_event(match, &event);
    event = (struct dg_event){DG_EVENT_RESULT,
                              .as.result = {.sim_version = DG_SIM_VERSION, .turn = 1, .player = 1}};
    struct dg_result *result = &event.as.result;
    result->has_seed = true;
    result->seed = c.seed;
    simulate(&c, &result->play, &flight);
    result->team_score = result->play.score;
    dg_game(DG_GAME_DERBY)->count(&result->count, result->play.outcome);
    print_event(match, &event);
    event = (struct dg_event){DG_EVENT_ENDED,
                              .as.ended = {MATCH_ID, DG_END_TURNS, match->team_score, match->team}};
    print_event(match, &event);
}

static void print_messages(void) {
    static struct dg_reply reply;
    struct dg_problem problem;
    for (size_t i = 0; i < DG_COUNT_OF(requests); i++) print_request(requests[i]);
    print_room();
    for (size_t i = 0; i < DG_COUNT_OF(replies); i++) {
        require(dg_reply_read(&reply, DG_DIALECT_JSON, (const uint8_t *)replies[i],
                              strlen(replies[i]), &problem),
                problem.text);
        print_reply(&reply);
    }
    reply = (struct dg_reply){DG_REPLY_REDIRECT, .as.redirect = {"192.0.2.7:7420", {1, 2, 3}}};
    print_reply(&reply);
    reply = (struct dg_reply){
        DG_REPLY_ROOMS,
        .as.rooms = {1, {{"A1-1", "A1F6G7H8J9", .park = "classic", .players = 2, .seats = 4}}, 1}};
    print_reply(&reply);
}

/* ---- The encrypted channel ---- */

static void print_sealed(const char *step, struct dg_channel *channel, const char *plain,
                         size_t (*seal)(struct dg_channel *, const uint8_t *, size_t, uint8_t *)) {
    printf("{\"step\":\"%s\"", step);
    print_hex("plain", (const uint8_t *)plain, strlen(plain));
    print_hex("sealed", scratch, seal(channel, (const uint8_t *)plain, strlen(plain), scratch));
    puts("}");
}

static void print_channel(void) {
    uint8_t secrets[3][DG_KEY_BYTES], hello[DG_HELLO_BYTES], reply[DG_HELLO_REPLY_BYTES];
    for (int i = 0; i < 3 * DG_KEY_BYTES; i++) secrets[i / DG_KEY_BYTES][i % DG_KEY_BYTES] = i;
    struct dg_key_pair key;
    struct dg_greeting greeting;
    struct dg_channel client, server;
    uint8_t seen_key[DG_KEY_BYTES];
    require(sodium_init() >= 0, "libsodium does not start");
    dg_key_from_secret(&key, secrets[0]);
    dg_channel_greet(&greeting, DG_PROTOCOL, secrets[1], hello);
    require(dg_channel_accept(&server, &key, secrets[2], hello, sizeof hello, reply) &&
                dg_channel_finish(&client, &greeting, reply, sizeof reply, seen_key),
            "the handshake failed");
    printf("{\"step\":\"handshake\"");
    print_hex("server_secret", secrets[0], DG_KEY_BYTES);
    print_hex("server_key", seen_key, DG_KEY_BYTES);
    print_hex("client_ephemeral_secret", secrets[1], DG_KEY_BYTES);
    print_hex("server_ephemeral_secret", secrets[2], DG_KEY_BYTES);
    print_hex("hello", hello, sizeof hello);
    print_hex("reply", reply, sizeof reply);
    puts("}");
    print_sealed("client", &client, "first", dg_channel_seal);
    print_sealed("client", &client, "second", dg_channel_seal);
    print_sealed("server", &server, "first", dg_channel_seal);
    print_sealed("server_loose", &server, "loose", dg_channel_seal_unreliable);
    print_sealed("server", &server, "second", dg_channel_seal);
    print_sealed("client_relay", &client, "relay", dg_channel_seal_relay);
    print_sealed("server_relay", &server, "relay", dg_channel_seal_relay);
}

int main(int argc, char **argv) {
    const char *name = argc == 2 ? argv[1] : "";
    if (strcmp(name, "plays") == 0) {
        print_plays();
    } else if (strcmp(name, "messages") == 0) {
        print_messages();
    } else {
        require(strcmp(name, "channel") == 0, "name one of plays, messages and channel");
        print_channel();
    }
    return 0;
}
