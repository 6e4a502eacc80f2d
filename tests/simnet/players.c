#include "tests/simnet/players.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/http/new_room.h"

#include <cjson/cJSON.h>

enum { ROUND_TRIPS_MS = 100 };

struct world *world;
static bool speaks_json;
static const uint8_t secret[] = "a secret that is long enough to sign with";

static int set_up(bool json) {
    world = world_create(1);
    speaks_json = json;
    return 0;
}

int set_up_binary(void **state) {
    (void)state;
    return set_up(false);
}

int set_up_json(void **state) {
    (void)state;
    return set_up(true);
}

int tear_down(void **state) {
    (void)state;
    bool failed = world->failure.text[0];
    if (failed) print_error("%s\n", world->failure.text);
    world_destroy(world);
    return failed;
}

void start_server(bool with_tickets) {
    world->options.ticket_secret = with_tickets ? secret : NULL;
    world->options.ticket_secret_length = sizeof secret;
    machine_start(world);
}

const char *ticket_for(const char *account, int64_t life_s) {
    static char text[DG_TICKET_TEXT_BYTES];
    struct dg_ticket claims = {.expires_s = machine_unix_ms(world) / 1000 + life_s};
    DG_TEXT_COPY(claims.subject, account);
    DG_TEXT_COPY(claims.name, account);
    assert_true(dg_ticket_mint(&claims, secret, sizeof secret, text, &world->failure));
    return text;
}

struct actor *person(const char *name) {
    struct dg_client_options options = actor_options(world);
    options.name = name;
    options.json = speaks_json;
    options.ticket = world->options.ticket_secret ? ticket_for(name, TICKET_LIFE_S) : NULL;
    return actor_create(world, &options);
}

struct actor *await_entry(struct actor *actor, int32_t sent) {
    assert_ok(sent);
    assert_within(world, 15000, dg_client_state(actor->client) != DG_STATE_JOINING);
    world_run(world, ROUND_TRIPS_MS);
    return actor;
}

struct actor *join(const char *name, const char *code) {
    struct actor *actor = person(name);
    return await_entry(actor, dg_client_join(actor_client(actor), code));
}

struct actor *quick_join(const char *name, struct dg_room_query query) {
    struct actor *actor = person(name);
    query.seats += !query.seats;
    return await_entry(actor, dg_client_find_seat(actor_client(actor), &query));
}

struct dg_room_options brisk_room(void) {
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.rules.show_ms = 0;
    return room;
}

struct actor *create(const char *name, struct dg_room_options room) {
    struct actor *actor = person(name);
    return await_entry(actor, dg_client_create_room(actor_client(actor), &room));
}

struct room_info backend_room(const char *json) {
    struct new_room body = {0};
    struct room_terms terms;
    struct dg_problem problem;
    enum dg_error refusal;
    cJSON *parsed = cJSON_Parse(json);
    assert_true(dg_json_read(&new_room_schema, &body, 0, parsed, DG_KEYS_STRICT, &problem));
    cJSON_Delete(parsed);
    assert_true(new_room_terms(&body, world->options.ticket_secret, &terms, &problem));
    struct room_request asked = {body.plan, terms.account_count, &terms};
    struct room *room = room_open(server_rooms(machine_server(world)), &asked, &refusal, &problem);
    assert_non_null(room);
    room_store(room, (struct room_reply){0});
    world_run(world, 1);
    return *room_info(room);
}

void leave(struct actor *actor) {
    assert_ok(dg_client_leave(actor_client(actor)));
    assert_closed_with(actor, DG_LEFT);
    world_run(world, ROUND_TRIPS_MS);
}

struct dg_seat quit(struct actor *actor) {
    struct dg_seat seat = *actor_seat(actor);
    dg_client_close(actor_client(actor));
    actor->client = NULL;
    return seat;
}

struct actor *resume(const char *name, struct dg_seat seat) {
    struct actor *actor = person(name);
    return await_entry(actor, dg_client_resume(actor_client(actor), seat.token));
}

int32_t outcome_of(struct actor *actor, int32_t sent) {
    assert_ok(sent);
    int32_t before = actor->counts[DG_CLIENT_REFUSED];
    world_run(world, ROUND_TRIPS_MS);
    return actor->counts[DG_CLIENT_REFUSED] > before ? actor->last[DG_CLIENT_REFUSED].as.error.code
                                                     : DG_OK;
}

void start(struct actor *actor) {
    assert_error(outcome_of(actor, dg_client_start(actor_client(actor), NULL)), DG_OK);
}

const struct dg_result *swing(struct actor *actor, enum dg_zone zone) {
    int32_t before = actor->counts[DG_CLIENT_RESULT];
    assert_ok(dg_client_swing(actor_client(actor), &(struct dg_swing){.zone = zone}, NULL));
    assert_within(world, 20000, actor->counts[DG_CLIENT_RESULT] > before);
    world_run(world, ROUND_TRIPS_MS);
    return &actor->last[DG_CLIENT_RESULT].as.room.as.result;
}

int32_t id_of(const struct actor *actor) {
    return actor_seat(actor)->player;
}

const struct dg_player *seat_of(const struct actor *viewer, int32_t player) {
    const struct dg_team *team = &actor_match(viewer)->team;
    assert_true(dg_team_find(team, player) >= 0);
    return &team->players[dg_team_find(team, player)];
}

bool share_a_room(const struct actor *first, const struct actor *second) {
    assert_true(actor_is_joined(first) && actor_is_joined(second));
    return !strcmp(actor_seat(first)->code, actor_seat(second)->code);
}
