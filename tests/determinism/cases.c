/* Draws each case with integer arithmetic, so that only the simulation can make platforms differ.
 * One draw to a statement, because C leaves the order within an expression open. */
#include "tests/determinism/cases.h"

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
