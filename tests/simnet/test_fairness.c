/* Luck, the count, standing and a backend's terms: what no player can rig, take over or hold up. */
#include "proto/commitment.h"
#include "tests/simnet/players.h"

#define CODE(actor) (actor_seat(actor)->code)
#define LAST(actor, TYPE, member) (&(actor)->last[DG_CLIENT_##TYPE].as.room.as.member)
#define SEED "\"seed\":\"0123456789abcdef\""

static struct dg_room_options ranked_room(void) {
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.ranked = true;
    return room;
}

static void restart(void) {
    machine_crash(world);
    machine_start(world);
    world_run(world, 12000);
}

/* ---- Luck and the count ---- */

static void a_ranked_match_announces_only_a_commitment(void **state) {
    (void)state;
    start_server(false);
    struct dg_room_options room = ranked_room();
    room.rules.seats = 3;
    room.rules.seat_hold_ms = 300000;
    struct actor *ann = create("Ann", room);
    start(ann);
    assert_int_equal(LAST(ann, STARTED, started)->unranked, DG_UNRANKED_NONE);
    for (int turn = 0; turn < 3; turn++) {
        struct dg_next next = actor_match(ann)->next;
        if (turn == 1) restart();
        const struct dg_result *result = swing(ann, DG_ZONE_NICE);
        assert_true(next.sealed && result->has_seed && result->seed != next.seed);
        assert_int_equal(dg_seed_commitment(result->seed), next.seed);
        struct dg_play play;
        static struct dg_flight flight;
        dg_game(DG_GAME_DERBY)
            ->play(dg_client_setup(ann->client), &seat_of(ann, 1)->traits,
                   &(union dg_input){.swing.zone = DG_ZONE_NICE}, result->seed, &play, &flight);
        assert_int_equal(play.path_hash, result->play.path_hash);
    }
    /* printf 0123456789abcdef | sha256sum */
    assert_int_equal(dg_seed_commitment(0x0123456789abcdef), 0x9f9f5111f7b27a78);
}

static void an_unranked_match_announces_its_seed_and_says_why(void **state) {
    (void)state;
    start_server(false);
    struct dg_room_options changed = ranked_room();
    changed.rules.outs = 3;
    const struct dg_room_options rooms[] = {brisk_room(), changed};
    const int32_t reasons[] = {DG_UNRANKED_PRIVATE, DG_UNRANKED_RULES};
    for (int i = 0; i < 2; i++) {
        struct actor *ann = create("Ann", rooms[i]);
        start(ann);
        struct dg_next next = actor_match(ann)->next;
        assert_int_equal(LAST(ann, STARTED, started)->unranked, reasons[i]);
        assert_false(next.sealed);
        assert_int_equal(swing(ann, DG_ZONE_PERFECT)->seed, next.seed);
        assert_true(ann->last[DG_CLIENT_RESULT].confirmed);
    }
}

static void a_drop_of_a_few_seconds_keeps_the_turn_and_a_longer_one_keeps_the_luck(void **state) {
    (void)state;
    start_server(false);
    struct actor *ann = create("Ann", brisk_room()), *bo = join("Bo", CODE(ann));
    start(ann);
    swing(ann, DG_ZONE_MISS);
    swing(ann, DG_ZONE_MISS);
    struct dg_next hers = actor_match(bo)->next;
    struct dg_seat seat = quit(ann);
    world_run(world, 4000);
    ann = resume("Ann", seat);
    assert_int_equal(actor_match(bo)->next.turn, hers.turn);

    quit(ann);
    world_run(world, ABSENT_MS);
    assert_true(dg_client_my_turn(bo->client));
    assert_int_equal(actor_match(bo)->count.strikes, 0);
    ann = resume("Ann", seat);
    restart();
    while (dg_client_my_turn(bo->client)) swing(bo, DG_ZONE_MISS);
    assert_int_equal(actor_match(ann)->next.seed, hers.seed);
    assert_int_equal(actor_match(ann)->count.strikes, 2);
    assert_int_equal(swing(ann, DG_ZONE_MISS)->count.outs, 2);
}

/* What one player drew in each of their turns, and the strikes that they had going in. */
struct fortune {
    int32_t turns;
    uint64_t seeds[6];
    int32_t strikes[6];
};
enum { CAST = 3, TURNS_EACH = 6 };
static const char *const names[CAST] = {"Ann", "Bo", "Cy"};

static void disturb(struct actor **cast, const char *code) {
    int32_t who = world_draw(world, CAST), how = world_draw(world, 8);
    if (how == 0) restart();
    if (how == 1 || how == 2) {
        struct dg_seat seat = quit(cast[who]);
        world_run(world, world_draw(world, 2 * ABSENT_MS));
        cast[who] = resume(names[who], seat);
    } else if (how == 3 || how == 4) {
        int32_t other = (who + 1) % CAST;
        leave(cast[who]);
        if (how == 4) leave(cast[other]);
        if (how == 4) cast[other] = join(names[other], code);
        cast[who] = join(names[who], code);
    }
}

static void play_out(struct fortune *fortunes, bool is_disturbed) {
    struct room_info room =
        backend_room("{" SEED ",\"rules\":{\"show_ms\":0,\"outs\":100,\"turn_ms\":600000}}");
    struct actor *cast[CAST];
    for (int i = 0; i < CAST; i++) cast[i] = join(names[i], room.code);
    start(cast[0]);
    for (int32_t left = CAST * TURNS_EACH; left > 0;) {
        if (is_disturbed && world->actor_count < WORLD_ACTORS_MAX - 2) disturb(cast, room.code);
        int32_t who = 0;
        while (who < CAST - 1 && !dg_client_my_turn(cast[who]->client)) who++;
        struct fortune *fortune = &fortunes[who];
        int32_t strikes = actor_match(cast[who])->count.strikes, turn = fortune->turns++;
        uint64_t seed = swing(cast[who], turn % 5 == 4 ? DG_ZONE_PERFECT : DG_ZONE_MISS)->seed;
        if (turn >= TURNS_EACH) continue;
        fortune->seeds[turn] = seed;
        fortune->strikes[turn] = strikes;
        left--;
    }
    for (int i = 0; i < CAST; i++) actor_kill(cast[i]);
}

static void no_sequence_of_drops_leaves_and_rejoins_changes_luck_or_count(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        world_destroy(world);
        world = world_create(seed);
        start_server(seed % 2);
        struct fortune calm[CAST] = {0}, disturbed[CAST] = {0};
        play_out(calm, false);
        play_out(disturbed, true);
        for (int i = 0; i < CAST; i++) {
            assert_memory_equal(calm[i].seeds, disturbed[i].seeds, sizeof calm[i].seeds);
            assert_memory_equal(calm[i].strikes, disturbed[i].strikes, sizeof calm[i].strikes);
            assert_int_not_equal(calm[i].seeds[0], calm[(i + 1) % CAST].seeds[0]);
        }
    }
}

/* ---- A backend's room ---- */

static void what_the_backend_stated_is_fixed_and_the_rest_is_the_hosts(void **state) {
    (void)state;
    start_server(false);
    struct room_info room = backend_room("{\"park\":\"tower\",\"rules\":{\"outs\":1}}");
    struct actor *ann = join("Ann", room.code);
    restart();
    struct dg_room_options moon = brisk_room(), longer = brisk_room(), same = brisk_room();
    moon.park = "moon";
    longer.rules.outs = 100;
    same.park = "TOWER";
    same.rules.outs = 1;
    assert_error(outcome_of(ann, dg_client_start(actor_client(ann), &moon)), DG_TERMS_FIXED);
    assert_error(outcome_of(ann, dg_client_start(actor_client(ann), &longer)), DG_TERMS_FIXED);
    assert_contains(ann->last[DG_CLIENT_REFUSED].as.error.message, "rules.outs");
    assert_error(outcome_of(ann, dg_client_start(actor_client(ann), &same)), DG_OK);
    assert_int_equal(dg_client_setup(ann->client)->rules.room.show_ms, 0);
}

static void kept_seats_and_a_named_host_are_theirs_alone(void **state) {
    (void)state;
    start_server(true);
    struct room_info room = backend_room("{\"accounts\":[\"Ann\",\"Bo\",\"Cy\"],\"host\":\"Ann\"}");
    assert_closed_with(join("Dee", room.code), DG_ROOM_LOCKED);
    leave(join("Bo", room.code));
    struct actor *bo = join("Bo", room.code);
    assert_int_equal(actor_match(bo)->host, 0);
    struct actor *ann = join("Ann", room.code);
    assert_int_equal(actor_match(bo)->host, id_of(ann));
    assert_error(outcome_of(bo, dg_client_kick(actor_client(bo), id_of(ann))), DG_NOT_HOST);
    assert_error(outcome_of(ann, dg_client_kick(actor_client(ann), id_of(bo))), DG_TERMS_FIXED);
    struct dg_room_options fewer = brisk_room();
    fewer.rules.seats = 2;
    assert_error(outcome_of(ann, dg_client_start(actor_client(ann), &fewer)), DG_TERMS_FIXED);
    assert_error(outcome_of(ann, dg_client_lock(actor_client(ann), true)), DG_OK);
    assert_true(actor_is_joined(join("Cy", room.code)));
    quit(ann);
    world_run(world, ABSENT_MS);
    assert_error(outcome_of(bo, dg_client_start(actor_client(bo), NULL)), DG_NOT_HOST);

    room = backend_room("{\"host\":\"Ann\",\"rules\":{\"seats\":2}}");
    assert_true(actor_is_joined(join("Bo", room.code)));
    assert_closed_with(join("Cy", room.code), DG_ROOM_FULL);
    assert_true(actor_is_joined(join("Ann", room.code)));
}

static void a_room_closes_after_its_matches_and_one_who_was_away_sees_the_end(void **state) {
    (void)state;
    start_server(false);
    const char *body = "{" SEED ",\"matches_max\":2,\"rules\":{\"turns_max\":1}}";
    struct actor *ann = join("Ann", backend_room(body).code),
                 *cy = join("Cy", backend_room(body).code);
    struct actor *bo = join("Bo", CODE(ann));
    uint64_t seeds[2];
    for (int match = 0; match < 2; match++) {
        room_start(machine_room(world, CODE(ann)), (struct room_reply){0});
        start(cy);
        bo->deaf = bo->mute = match == 1;
        seeds[match] = swing(ann, DG_ZONE_PERFECT)->seed;
        assert_int_equal(swing(cy, DG_ZONE_PERFECT)->seed, seeds[match]);
    }
    assert_int_not_equal(seeds[0], seeds[1]);
    assert_closed_with(ann, DG_ROOM_CLOSED);
    dg_client_drop_link(actor_client(bo));
    world_run(world, 15000);
    bo->deaf = bo->mute = false;
    world_run(world, 15000);
    assert_closed_with(bo, DG_ROOM_CLOSED);
    assert_int_equal(bo->counts[DG_CLIENT_ENDED], 2);
    assert_int_equal(server_runtime(world->server)->stats.seats, 0);
}

static void no_entrant_can_unseal_or_use_up_a_tournaments_room(void **state) {
    (void)state;
    start_server(true);
    struct room_info room =
        backend_room("{" SEED ",\"ranked\":true,\"accounts\":[\"Ann\",\"Bo\"],\"matches_max\":1}");
    struct actor *ann = join("Ann", room.code);
    assert_error(outcome_of(ann, dg_client_start(actor_client(ann), NULL)), DG_TERMS_FIXED);
    join("Bo", room.code);
    struct dg_room_options unranked = brisk_room();
    assert_error(outcome_of(ann, dg_client_start(actor_client(ann), &unranked)), DG_TERMS_FIXED);
    start(ann);
    assert_true(actor_match(ann)->next.sealed);

    room = backend_room("{" SEED ",\"ranked\":true,\"matches_max\":3,\"rules\":{\"outs\":3}}");
    leave(join("Stranger", room.code));
    struct actor *cy = join("Cy", room.code);
    assert_error(outcome_of(cy, dg_client_start(actor_client(cy), &unranked)), DG_OK);
    assert_true(actor_match(cy)->next.sealed && LAST(cy, STARTED, started)->unranked);
}

static void a_named_host_neither_holds_up_a_public_room_nor_has_a_rival(void **state) {
    (void)state;
    start_server(true);
    struct room_info room = backend_room("{\"public\":true,\"host\":\"Ann\"}");
    struct actor *bo = join("Bo", room.code);
    assert_ok(dg_client_ready(actor_client(bo), true));
    assert_within(world, 31000, actor_match(bo)->phase == DG_PHASE_PLAYING);
    struct actor *ann = join("Ann", room.code);
    assert_error(outcome_of(ann, dg_client_lock(actor_client(ann), true)), DG_OK);
    leave(bo);
    assert_closed_with(join("Bo", room.code), DG_ROOM_LOCKED);
}

/* ---- Standing ---- */

static struct actor *create_public(void) {
    struct dg_room_options room = brisk_room();
    room.is_public = true;
    return create("Ann", room);
}

static void kick(struct actor *host, struct actor *guest) {
    assert_ok(dg_client_kick(actor_client(host), id_of(guest)));
    assert_closed_with(guest, DG_KICKED);
}

static const char *listed_id(struct actor *actor) {
    assert_error(outcome_of(actor, dg_client_list(actor_client(actor))), DG_OK);
    return actor->last[DG_CLIENT_ROOMS].as.rooms.rooms[0].id;
}

static void a_kicked_account_stays_out_by_every_way_in(void **state) {
    (void)state;
    start_server(true);
    struct actor *ann = create_public();
    kick(ann, join("Bo", CODE(ann)));
    restart();
    for (int i = 0; i < EXCLUSIONS_MAX + 1; i++) {
        char name[DG_NAME_BYTES];
        snprintf(name, sizeof name, "Guest %d", i);
        leave(join(name, CODE(ann)));
    }
    assert_closed_with(join("Bo", CODE(ann)), DG_KICKED);
    assert_closed_with(quick_join("Bo", (struct dg_room_query){.room_id = listed_id(ann)}),
                       DG_KICKED);
    assert_true(share_a_room(ann, quick_join("Cy", (struct dg_room_query){0})));
    assert_false(share_a_room(ann, quick_join("Bo", (struct dg_room_query){0})));
}

static void with_no_tickets_quick_join_does_not_send_a_kicked_address_back(void **state) {
    (void)state;
    start_server(false);
    struct actor *ann = create_public();
    world->behind_nat = true;
    kick(ann, quick_join("Bo", (struct dg_room_query){0}));
    assert_closed_with(quick_join("Bob", (struct dg_room_query){.room_id = listed_id(ann)}),
                       DG_KICKED);
    assert_false(share_a_room(ann, quick_join("Bob", (struct dg_room_query){0})));
    assert_true(actor_is_joined(join("Bo's sister", CODE(ann))));
}

static void the_hosts_role_returns_to_the_maker_who_cannot_be_kicked_meanwhile(void **state) {
    (void)state;
    start_server(true);
    struct actor *ann = create_public(), *bo = join("Bo", CODE(ann));
    struct dg_seat seat = quit(ann);
    world_run(world, 300);
    assert_int_equal(actor_match(bo)->host, 1);
    world_run(world, ABSENT_MS);
    assert_int_equal(actor_match(bo)->host, 2);
    assert_error(outcome_of(bo, dg_client_kick(actor_client(bo), 1)), DG_NOT_HOST);
    ann = resume("Ann", seat);
    assert_int_equal(actor_match(bo)->host, 1);

    leave(ann);
    assert_error(outcome_of(bo, dg_client_lock(actor_client(bo), true)), DG_OK);
    ann = join("Ann", CODE(bo));
    assert_int_equal(actor_match(bo)->host, id_of(ann));
}

static void a_name_gives_nobody_anothers_standing(void **state) {
    (void)state;
    start_server(false);
    struct actor *ann = create_public(), *bo = join("Bo", CODE(ann));
    start(ann);
    swing(ann, DG_ZONE_PERFECT);
    leave(ann);
    struct actor *impostor = join("Ann", CODE(bo));
    assert_int_equal(actor_match(bo)->host, id_of(bo));
    assert_int_equal(seat_of(bo, id_of(impostor))->turns, 0);
}

static int32_t add_rows(const struct dg_team *rows, int32_t *turns) {
    int32_t score = 0;
    for (int32_t i = 0; i < rows->count; i++) {
        score += rows->players[i].score;
        *turns += rows->players[i].turns;
    }
    return score;
}

static void ended_has_one_row_for_each_person_and_they_add_up(void **state) {
    (void)state;
    start_server(true);
    struct dg_room_options room = brisk_room();
    room.rules.outs = 100;
    struct actor *ann = create("Ann", room);
    start(ann);
    for (int i = 0; i <= PARTICIPANTS_MAX - 1; i++) {
        char name[DG_NAME_BYTES];
        snprintf(name, sizeof name, "Guest %d", i % (PARTICIPANTS_MAX - 1));
        struct actor *guest = join(name, CODE(ann));
        while (!dg_client_my_turn(guest->client)) swing(ann, DG_ZONE_PERFECT);
        swing(guest, DG_ZONE_PERFECT);
        leave(guest);
    }
    assert_closed_with(join("One too many", CODE(ann)), DG_ROOM_FULL);
    restart();
    room_close(machine_room(world, CODE(ann)), (struct room_reply){0});
    assert_closed_with(ann, DG_ROOM_CLOSED);
    const struct dg_ended *ended = LAST(ann, ENDED, ended);
    int32_t turns = 0;
    assert_int_equal(ended->team.count + ended->overflow.count, PARTICIPANTS_MAX);
    assert_true(ended->team_score > 0 && !ended->team.players[0].left &&
                ended->team.players[1].left);
    assert_int_equal(add_rows(&ended->team, &turns) + add_rows(&ended->overflow, &turns),
                     ended->team_score);
    assert_int_equal(turns, actor_match(ann)->turns);
    assert_int_equal(actor_match(ann)->team.count, 1);
}

static void an_expired_ticket_keeps_its_seat_but_ranks_no_new_match(void **state) {
    (void)state;
    start_server(true);
    struct actor *ann = create("Ann", ranked_room());
    start(ann);
    world->wall_skew_ms += 2000 * TICKET_LIFE_S;
    restart();
    while (actor_match(ann)->phase == DG_PHASE_PLAYING)
        assert_true(actor_match(ann)->next.sealed && swing(ann, DG_ZONE_MISS));
    assert_error(outcome_of(ann, dg_client_set_ticket(actor_client(ann), ticket_for("Bo", 60))),
                 DG_BAD_TICKET);
    start(ann);
    assert_int_equal(LAST(ann, STARTED, started)->unranked, DG_UNRANKED_TICKET_EXPIRED);
    while (actor_match(ann)->phase == DG_PHASE_PLAYING) swing(ann, DG_ZONE_MISS);

    assert_error(outcome_of(ann, dg_client_set_ticket(actor_client(ann), ticket_for("Ann", 600))),
                 DG_OK);
    restart();
    start(ann);
    assert_true(actor_match(ann)->next.sealed);
}

static void an_absent_players_expired_ticket_costs_their_seat_and_not_the_ranking(void **state) {
    (void)state;
    start_server(true);
    struct actor *ann = create("Ann", ranked_room());
    struct dg_seat seat = quit(join("Bo", CODE(ann)));
    world->wall_skew_ms += 2000 * TICKET_LIFE_S;
    world_run(world, ABSENT_MS);
    assert_error(outcome_of(ann, dg_client_set_ticket(actor_client(ann), ticket_for("Ann", 600))),
                 DG_OK);
    start(ann);
    assert_true(actor_match(ann)->next.sealed && actor_match(ann)->team.count == 1);
    assert_closed_with(resume("Bo", seat), DG_BAD_TOKEN);
}

static void a_host_may_lengthen_the_hold_on_a_seat_within_the_bound(void **state) {
    (void)state;
    start_server(false);
    struct dg_room_options room = brisk_room();
    room.rules.seat_hold_ms = world->options.limits.rules_max.seat_hold_ms + 1;
    assert_closed_with(create("Ann", room), DG_BAD_MESSAGE);
    room.rules.seat_hold_ms = 600000;
    struct dg_seat seat = quit(create("Ann", room));
    world_run(world, 590000);
    quit(resume("Ann", seat));
    world_run(world, 650000);
    assert_closed_with(resume("Ann", seat), DG_BAD_TOKEN);
}

/* ---- Connected is not playing ---- */

static void two_forfeits_make_a_player_idle_until_they_are_ready(void **state) {
    (void)state;
    start_server(false);
    struct actor *ann = create("Ann", brisk_room()), *bo = join("Bo", CODE(ann));
    start(ann);
    assert_within(world, 60000, dg_client_my_turn(bo->client) && seat_of(bo, 1)->idle);
    assert_int_equal(bo->forfeits_seen, 2);
    restart();
    for (int turn = 0; turn < 6; turn++) swing(bo, DG_ZONE_MISS);
    assert_true(dg_client_my_turn(bo->client));

    assert_error(outcome_of(ann, dg_client_ready(actor_client(ann), true)), DG_OK);
    assert_false(seat_of(bo, 1)->idle);
    for (int turn = 0; turn < 3; turn++) swing(bo, DG_ZONE_MISS);
    assert_true(dg_client_my_turn(ann->client));
    assert_int_equal(actor_match(ann)->count.strikes, 2);
}

static void an_idle_player_bats_when_nobody_else_is_playing(void **state) {
    (void)state;
    start_server(false);
    struct actor *ann = create("Ann", brisk_room());
    start(ann);
    assert_within(world, 90000, ann->forfeits_seen == 3);
    assert_true(seat_of(ann, 1)->idle && dg_client_my_turn(ann->client));
    swing(ann, DG_ZONE_MISS);
    assert_false(seat_of(ann, 1)->idle);
}

static void an_idle_host_who_starts_a_rematch_bats_in_it(void **state) {
    (void)state;
    start_server(false);
    struct dg_room_options room = brisk_room();
    room.rules.turns_max = 2;
    struct actor *ann = create("Ann", room);
    join("Bo", CODE(ann));
    start(ann);
    assert_within(world, 60000, seat_of(ann, 1)->idle);
    start(ann);
    assert_true(dg_client_my_turn(ann->client) && !seat_of(ann, 1)->idle);
}

static void a_rematch_keeps_what_the_host_chose_at_the_last_start(void **state) {
    (void)state;
    start_server(false);
    struct actor *ann = create("Ann", brisk_room());
    struct dg_room_options chosen = brisk_room();
    chosen.park = "moon";
    chosen.rules.turns_max = 1;
    assert_error(outcome_of(ann, dg_client_start(actor_client(ann), &chosen)), DG_OK);
    swing(ann, DG_ZONE_MISS);
    assert_within(world, 1000, actor_match(ann)->phase != DG_PHASE_PLAYING);
    start(ann);
    assert_string_equal(dg_client_setup(ann->client)->place.name, "moon");
    assert_int_equal(dg_client_setup(ann->client)->rules.room.turns_max, 1);
}

static void set_ready(struct actor *actor, bool ready) {
    assert_error(outcome_of(actor, dg_client_ready(actor_client(actor), ready)), DG_OK);
}

static void a_public_room_starts_by_itself_when_the_others_are_ready(void **state) {
    (void)state;
    start_server(false);
    struct actor *ann = create_public(), *bo = join("Bo", CODE(ann)), *cy = join("Cy", CODE(ann));
    const struct dg_match *match = actor_match(ann);
    set_ready(ann, true);
    assert_false(match->countdown.running);
    set_ready(bo, true);
    assert_int_equal(match->countdown.starts_in_ms, 120000);
    set_ready(bo, false);
    assert_false(match->countdown.running);
    set_ready(bo, true);
    set_ready(cy, true);
    assert_int_equal(match->countdown.starts_in_ms, 30000);
    int64_t due_ms = match->at_ms + 30000;
    restart();
    assert_in_range(actor_match(join("Dee", CODE(ann)))->countdown.starts_in_ms, 15000, 18000);
    assert_within(world, 20000, match->phase == DG_PHASE_PLAYING);
    assert_in_range(match->at_ms, due_ms, due_ms + 10);
    assert_false(match->countdown.running);

    struct actor *hidden = create("Eve", brisk_room());
    set_ready(join("Fay", CODE(hidden)), true);
    assert_false(actor_match(hidden)->countdown.running);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_BOTH_DIALECTS(a_ranked_match_announces_only_a_commitment),
        IN_BOTH_DIALECTS(an_unranked_match_announces_its_seed_and_says_why),
        IN_BOTH_DIALECTS(a_drop_of_a_few_seconds_keeps_the_turn_and_a_longer_one_keeps_the_luck),
        IN_BOTH_DIALECTS(no_sequence_of_drops_leaves_and_rejoins_changes_luck_or_count),
        IN_BOTH_DIALECTS(what_the_backend_stated_is_fixed_and_the_rest_is_the_hosts),
        IN_BOTH_DIALECTS(kept_seats_and_a_named_host_are_theirs_alone),
        IN_BOTH_DIALECTS(a_room_closes_after_its_matches_and_one_who_was_away_sees_the_end),
        IN_BOTH_DIALECTS(no_entrant_can_unseal_or_use_up_a_tournaments_room),
        IN_BOTH_DIALECTS(a_named_host_neither_holds_up_a_public_room_nor_has_a_rival),
        IN_BOTH_DIALECTS(a_kicked_account_stays_out_by_every_way_in),
        IN_BOTH_DIALECTS(with_no_tickets_quick_join_does_not_send_a_kicked_address_back),
        IN_BOTH_DIALECTS(the_hosts_role_returns_to_the_maker_who_cannot_be_kicked_meanwhile),
        IN_BOTH_DIALECTS(a_name_gives_nobody_anothers_standing),
        IN_BOTH_DIALECTS(ended_has_one_row_for_each_person_and_they_add_up),
        IN_BOTH_DIALECTS(an_expired_ticket_keeps_its_seat_but_ranks_no_new_match),
        IN_BOTH_DIALECTS(an_absent_players_expired_ticket_costs_their_seat_and_not_the_ranking),
        IN_BOTH_DIALECTS(a_host_may_lengthen_the_hold_on_a_seat_within_the_bound),
        IN_BOTH_DIALECTS(two_forfeits_make_a_player_idle_until_they_are_ready),
        IN_BOTH_DIALECTS(an_idle_player_bats_when_nobody_else_is_playing),
        IN_BOTH_DIALECTS(an_idle_host_who_starts_a_rematch_bats_in_it),
        IN_BOTH_DIALECTS(a_rematch_keeps_what_the_host_chose_at_the_last_start),
        IN_BOTH_DIALECTS(a_public_room_starts_by_itself_when_the_others_are_ready),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
