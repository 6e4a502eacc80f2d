/* Draws each case with integer arithmetic, so that only the simulation can make platforms differ.
 * One draw to a statement, because C leaves the order within an expression open. */
#include "tests/determinism/cases.h"

#include "shared/derby/ranges.h"
#include "shared/game_fields.h"
#include "shared/passing/football.h"

#include <string.h>

/* Knuth's 64-bit linear congruential generator, whose high bits are the good ones. */
static uint32_t draw_bits(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    *state ^= *state >> 32;
    return (uint32_t)(*state >> 32);
}

static int32_t draw_below(uint64_t *state, int32_t bound) {
    return (int32_t)(draw_bits(state) % (uint32_t)bound);
}

static double draw_hundredths(uint64_t *state, int32_t low, int32_t high) {
    return (low * 100 + draw_below(state, (high - low) * 100 + 1)) / 100.0;
}

static void draw_place(uint64_t *state, int32_t game, struct dg_setup *setup) {
    dg_setup_default(setup, game);
    int32_t count = 1;
    while (dg_game(game)->builtin_place(count, &setup->place)) {
        count++;
    }
    dg_game(game)->builtin_place(draw_below(state, count), &setup->place);
}

static void draw_zoned_swing(uint64_t *state, struct dg_traits *traits, struct dg_swing *swing) {
    traits->bats = draw_below(state, 2);
    traits->batter_curve = draw_hundredths(state, 1, 2);
    swing->zone = draw_below(state, DG_ZONE_MISS);
    swing->aim = draw_below(state, 4) ? draw_hundredths(state, -1, 1) : 0;
    swing->bat_count = draw_below(state, 4) ? 0 : 1 + draw_below(state, DG_BAT_FRAMES_MAX);
    for (int32_t i = 0; i < swing->bat_count; i++) {
        swing->bat[i] = draw_hundredths(state, -1, 1);
    }
}

/* Reaches what no zone does: the far stands, the back of the scoreboard, steep grounders. */
static void draw_hand_built_swing(uint64_t *state, struct dg_swing *swing) {
    swing->zone = DG_ZONE_NONE;
    swing->has_exit_mph = swing->has_launch_deg = swing->has_spray_deg = swing->has_curve = true;
    swing->exit_mph = draw_hundredths(state, 20, 130);
    swing->launch_deg = draw_hundredths(state, -30, 80);
    swing->spray_deg = draw_hundredths(state, -60, 60);
    swing->curve = draw_hundredths(state, -4, 4);
}

static void draw_throw(uint64_t *state, struct dg_rules *rules, struct dg_swipe *swipe) {
    rules->game.passing.flight = draw_below(state, 2);
    swipe->dx_px = draw_hundredths(state, -200, 200);
    swipe->dy_px = draw_hundredths(state, -500, 50);
    swipe->duration_ms = draw_hundredths(state, 80, 500);
}

void sim_case_make(uint64_t number, struct sim_case *made) {
    uint64_t state = number;
    memset(made, 0, sizeof *made);
    draw_bits(&state);
    bool is_throw = number % 4 == 3;
    draw_place(&state, is_throw ? DG_GAME_PASSING : DG_GAME_DERBY, &made->setup);
    if (is_throw) {
        draw_throw(&state, &made->setup.rules, &made->input.swipe);
    } else if (number % 4 == 2) {
        draw_hand_built_swing(&state, &made->input.swing);
    } else {
        draw_zoned_swing(&state, &made->traits, &made->input.swing);
    }
    made->seed = state;
}

/* Leaves it alone half of the time, and otherwise favours the ends of its range. */
static void vary(uint64_t *state, double *constant, double lowest, double highest) {
    int32_t low = (int32_t)(lowest * 1e6 + 0.5), high = (int32_t)(highest * 1e6 + 0.5);
    int32_t choice = draw_below(state, 12);
    if (choice >= 6) return;
    *constant = (choice == 0   ? low
                 : choice == 1 ? high
                               : low + draw_below(state, high - low + 1)) /
                1e6;
}

static void tune_derby(uint64_t *state, struct dg_derby_rules *rules) {
    struct dg_derby_physics *physics = &rules->physics;
    vary(state, &physics->drag_per_m, DG_RANGE_DRAG_PER_M);
    vary(state, &physics->curve_m_s2, DG_RANGE_CURVE_M_S2);
    vary(state, &physics->curve_toward_plate, DG_RANGE_CURVE_TOWARD_PLATE);
    vary(state, &physics->ball_radius_m, DG_RANGE_BALL_RADIUS_M);
    vary(state, &physics->ground_restitution, DG_RANGE_RESTITUTION);
    vary(state, &physics->bounce_friction, DG_RANGE_KEPT);
    vary(state, &physics->bounce_min_m_s, DG_RANGE_BOUNCE_MIN_M_S);
    vary(state, &physics->rolling_friction, DG_RANGE_ROLLING_FRICTION);
    vary(state, &physics->stop_m_s, DG_RANGE_STOP_M_S);
    vary(state, &physics->wall_restitution, DG_RANGE_RESTITUTION);
    vary(state, &physics->wall_friction, DG_RANGE_KEPT);
    vary(state, &physics->board_restitution, DG_RANGE_RESTITUTION);
    vary(state, &physics->board_friction, DG_RANGE_KEPT);
    for (int32_t zone = 0; zone < DG_ZONE_MISS; zone++) {
        vary(state, &rules->zones[zone].curve_factor, DG_RANGE_CURVE_FACTOR);
        vary(state, &rules->zones[zone].gravity, DG_RANGE_ZONE_GRAVITY);
    }
}

static void tune_passing(uint64_t *state, struct dg_passing_physics *physics) {
    vary(state, &physics->drag_per_m, DG_RANGE_FOOTBALL_DRAG_PER_M);
    vary(state, &physics->magnus, DG_RANGE_MAGNUS);
    vary(state, &physics->linear_damping, DG_RANGE_DAMPING);
    vary(state, &physics->angular_damping, DG_RANGE_DAMPING);
    vary(state, &physics->restitution, DG_RANGE_RESTITUTION);
    vary(state, &physics->friction, DG_RANGE_KEPT);
    vary(state, &physics->ball_radius_m, DG_RANGE_BALL_RADIUS_M);
    vary(state, &physics->release_height_m, DG_RANGE_RELEASE_HEIGHT_M);
    vary(state, &physics->throw_min_m_s, DG_RANGE_THROW_M_S);
    vary(state, &physics->throw_max_m_s, DG_RANGE_THROW_M_S);
    if (physics->throw_min_m_s > physics->throw_max_m_s)
        physics->throw_min_m_s = physics->throw_max_m_s;
}

static void reshape_wall(uint64_t *state, struct dg_park *park) {
    for (int32_t i = 1; i < park->wall_count; i++) {
        struct dg_wall_point *point = &park->wall[i];
        point->straight = draw_below(state, 2);
        bool may_step =
            i >= 2 && i < park->wall_count - 1 && point[-2].spray_deg != point[-1].spray_deg;
        if (may_step && draw_below(state, 2)) point->spray_deg = point[-1].spray_deg;
    }
}

static void state_release(uint64_t *state, struct dg_swipe *swipe) {
    swipe->has_velocity_m_s = draw_below(state, 2);
    swipe->velocity_m_s.x = draw_hundredths(state, -20, 20);
    swipe->velocity_m_s.y = draw_hundredths(state, -10, 25);
    swipe->velocity_m_s.z = draw_hundredths(state, -10, 38);
    swipe->has_spin_rad_s = draw_below(state, 2);
    swipe->spin_rad_s.x = draw_hundredths(state, -57, 57);
    swipe->spin_rad_s.y = draw_hundredths(state, -57, 57);
    swipe->spin_rad_s.z = draw_hundredths(state, -57, 57);
    swipe->passer_dx_m = draw_hundredths(state, -20, 20);
    swipe->passer_dz_m = draw_hundredths(state, -20, 20);
}

void sim_case_customize(uint64_t number, struct dg_setup *setup, union dg_input *input) {
    uint64_t state = ~number;
    draw_bits(&state);
    if (setup->game == DG_GAME_DERBY) {
        tune_derby(&state, &setup->rules.game.derby);
        reshape_wall(&state, &setup->place.park);
    } else {
        tune_passing(&state, &setup->rules.game.passing.physics);
        state_release(&state, &input->swipe);
    }
}
