/* Which rooms a stranger is sent to and shown, and under what names. */
#include "tests/simnet/players.h"

#define QUICK_JOIN(name, ...) quick_join(name, (struct dg_room_query){__VA_ARGS__})

static struct dg_room_options public_room(const char *tag) {
    struct dg_room_options room = brisk_room();
    room.is_public = true;
    room.tag = tag;
    room.rules.turn_ms = 600000;
    room.rules.seats = 2;
    return room;
}

static struct actor *match_with_outs(int32_t outs) {
    struct actor *host = create("Host", public_room(NULL));
    start(host);
    while (actor_match(host)->count.outs < outs) swing(host, DG_ZONE_MISS);
    return host;
}

static void quick_join_prefers_a_lobby_and_then_a_young_match_and_no_unplayable_room(void **state) {
    (void)state;
    start_server(false);
    struct dg_room_options hasty = public_room(NULL), sluggish = public_room(NULL);
    hasty.rules.turn_ms = 1;
    sluggish.rules.show_ms = sluggish.rules.pause_ms = 600000;
    create("Hasty", hasty);
    create("Sluggish", sluggish);
    quit(create("Gone", public_room(NULL)));
    struct actor *late = match_with_outs(9), *young = match_with_outs(1);
    struct room_info empty = backend_room("{\"public\":true,\"rules\":{\"seats\":1}}");
    struct actor *lobby = create("Host", public_room(NULL));
    assert_true(share_a_room(QUICK_JOIN("Ann", 0), lobby));
    assert_true(share_a_room(QUICK_JOIN("Bo", 0), young));
    assert_string_equal(actor_seat(QUICK_JOIN("Cy", 0))->code, empty.code);
    assert_true(share_a_room(QUICK_JOIN("Dee", 0), late));
    assert_int_equal(id_of(QUICK_JOIN("Eve", 0)), 1);
}

static void quick_join_does_not_choose_the_room_that_the_player_left(void **state) {
    (void)state;
    start_server(false);
    world->behind_nat = true;
    struct actor *host = create("Host", public_room(NULL)), *ann = QUICK_JOIN("Ann", 0);
    assert_true(share_a_room(ann, host));
    leave(ann);
    assert_false(share_a_room(QUICK_JOIN("Ann", 0), host));
    struct actor *bo = QUICK_JOIN("Bo", 0);
    assert_true(share_a_room(bo, host));
    leave(bo);
    world_run(world, 120000);
    assert_true(share_a_room(QUICK_JOIN("Bo", 0), host));
}

static void quick_join_passes_over_a_match_that_has_stalled(void **state) {
    (void)state;
    start_server(false);
    struct actor *host = match_with_outs(0);
    world_run(world, 61000);
    assert_false(share_a_room(QUICK_JOIN("Ann", .seats = 1), host));
    swing(host, DG_ZONE_MISS);
    assert_true(room_vacancy(machine_room(world, actor_seat(host)->code)).appeal ==
                APPEAL_YOUNG_MATCH);
}

static void quick_join_passes_over_a_room_that_has_stored_too_much(void **state) {
    (void)state;
    start_server(false);
    struct dg_room_options room = public_room(NULL);
    room.rules.turns_max = 1;
    struct actor *host = create("Host", room);
    while (outcome_of(host, dg_client_start(actor_client(host), NULL)) == DG_OK)
        swing(host, DG_ZONE_MISS);
    assert_false(share_a_room(QUICK_JOIN("Ann", 0), host));
    world_run(world, 60000);
    assert_true(share_a_room(QUICK_JOIN("Bo", 0), host));
}

static void tags_make_pools_and_a_party_keeps_its_seats_for_a_while(void **state) {
    (void)state;
    start_server(false);
    struct dg_room_options four = public_room("eu");
    four.rules.seats = 4;
    struct actor *pair = create("Host", public_room("eu")), *roomy = create("Host", four);
    assert_int_equal(id_of(QUICK_JOIN("Ann", 0)), 1);
    struct actor *bo = QUICK_JOIN("Bo", .tag = "EU");
    assert_int_equal(id_of(bo), 1);
    assert_true(share_a_room(QUICK_JOIN("Cy", .tag = "EU"), bo));

    assert_true(share_a_room(QUICK_JOIN("Dee", .tag = "eu", .seats = 3), roomy));
    assert_true(share_a_room(QUICK_JOIN("Eve", .tag = "eu"), pair));
    assert_true(actor_is_joined(join("Friend", actor_seat(roomy)->code)));
    assert_false(share_a_room(QUICK_JOIN("Fay", .tag = "eu"), roomy));
    world_run(world, 30000);
    assert_true(share_a_room(QUICK_JOIN("Gus", .tag = "eu"), roomy));
    assert_int_equal(dg_client_setup(QUICK_JOIN("Hal", .seats = 12)->client)->rules.room.seats, 12);
}

static const struct dg_client_rooms *list(struct actor *actor, struct dg_room_query query) {
    int32_t before = actor->counts[DG_CLIENT_ROOMS];
    assert_ok(dg_client_find_rooms(actor_client(actor), &query));
    assert_within(world, 2000, actor->counts[DG_CLIENT_ROOMS] > before);
    return &actor->last[DG_CLIENT_ROOMS].as.rooms;
}

static void a_list_puts_open_rooms_first_and_has_filters_and_pages(void **state) {
    (void)state;
    start_server(false);
    struct dg_room_options full = public_room("full"), moon = public_room("open");
    full.rules.seats = 1;
    moon.park = "moon";
    struct actor *open = create("Host", moon);
    for (int i = 0; i < 60; i++) create("Host", full);
    start(create("Host", full));
    backend_room("{\"public\":true,\"game\":\"passing\"}");

    struct actor *visitor = person("Visitor");
    const struct dg_client_rooms *page = list(visitor, (struct dg_room_query){.game = DG_ANY_GAME});
    assert_true(page->count == 50 && page->total == 63 && page->more);
    assert_string_equal(page->rooms[0].watch_code, actor_seat(open)->watch_code);
    assert_true(page->rooms[0].open && !page->rooms[1].open);
    assert_int_equal(page->rooms[1].phase, DG_PHASE_PLAYING);
    int64_t cursor = page->cursor;
    page = list(visitor, (struct dg_room_query){.game = DG_ANY_GAME, .after = cursor});
    assert_true(page->count == 13 && !page->more && page->rooms[0].cursor > cursor);

    assert_int_equal(
        list(visitor, (struct dg_room_query){.game = DG_ANY_GAME, .open = true})->count, 2);
    assert_int_equal(list(visitor, (struct dg_room_query){.game = DG_GAME_PASSING})->count, 1);
    assert_int_equal(list(visitor, (struct dg_room_query){.tag = "full"})->total, 61);
    assert_string_equal(list(visitor, (struct dg_room_query){.park = "MOON"})->rooms[0].tag,
                        "open");
}

static void a_name_must_show_something(void **state) {
    (void)state;
    start_server(false);
    static const char *const blank[] = {" ",      "\u00a0\u3000", "\u200b",     "\u200d\ufe0f",
                                        "\u3164", "\u2800",       "\u0301",     "\u00ad",
                                        "\ufeff", "\U000e0041",   "\U00013441", "\u115f\u1160"};
    static const char *const real[] = {
        "Zoë", "山田 太郎", "محمد", "किरण", "👩‍👩‍👧", "🇧🇷", "❤️", "_", "\U0001fae9"};
    for (size_t i = 0; i < DG_COUNT_OF(blank); i++) {
        struct actor *nobody = create(blank[i], brisk_room());
        assert_closed_with(nobody, DG_BAD_MESSAGE);
        assert_contains(nobody->last[DG_CLIENT_CLOSED].as.error.message, "name: ");
    }
    for (size_t i = 0; i < DG_COUNT_OF(real); i++) {
        assert_string_equal(seat_of(create(real[i], brisk_room()), 1)->name, real[i]);
    }
}

static void players_whose_names_look_alike_are_numbered(void **state) {
    (void)state;
    start_server(false);
    static const char *const names[] = {"Ann", "ann ", "A\u200bnn", "Ａｎｎ", "Anna", "Ann (2)"};
    static const int32_t numbers[] = {2, 3, 4, 5, 0, 2};
    struct dg_room_options room = brisk_room();
    room.rules.seats = DG_SEATS_MAX;
    struct actor *first = create("Ann", room);
    for (size_t i = 0; i < DG_COUNT_OF(names); i++) {
        assert_int_equal(seat_of(first, id_of(join(names[i], actor_seat(first)->code)))->namesake,
                         numbers[i]);
    }
    assert_int_equal(seat_of(first, 1)->namesake, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_BOTH_DIALECTS(quick_join_prefers_a_lobby_and_then_a_young_match_and_no_unplayable_room),
        IN_BOTH_DIALECTS(quick_join_does_not_choose_the_room_that_the_player_left),
        IN_BOTH_DIALECTS(quick_join_passes_over_a_match_that_has_stalled),
        IN_BOTH_DIALECTS(quick_join_passes_over_a_room_that_has_stored_too_much),
        IN_BOTH_DIALECTS(tags_make_pools_and_a_party_keeps_its_seats_for_a_while),
        IN_BOTH_DIALECTS(a_list_puts_open_rooms_first_and_has_filters_and_pages),
        IN_BOTH_DIALECTS(a_name_must_show_something),
        IN_BOTH_DIALECTS(players_whose_names_look_alike_are_numbered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
