#include "client-stub/cli/play/controls.h"

#include "client-stub/cli/terminal.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { BAR_CELLS = 41, SWIPE_PX = 300 };

static int swing_grade(double marker) {
    double error = fabs(marker - 0.5);
    if (error <= 0.07) return DG_ZONE_PERFECT;
    if (error <= 0.19) return DG_ZONE_NICE;
    return error <= 0.36 ? DG_ZONE_SOUR : DG_ZONE_MISS;
}

static void swing_input(double aim, double marker, union dg_input *input) {
    memset(input, 0, sizeof *input);
    input->swing.zone = swing_grade(marker);
    input->swing.aim = aim;
}

static void perfect_swing(double aim, double marker, union dg_input *input) {
    (void)marker;
    swing_input(aim, 0.5, input);
}

/* The marker is the throw's power. */
static double throw_power(double marker) {
    return 10 + 90 * marker;
}

static int throw_grade(double marker) {
    double power = throw_power(marker);
    return power >= 50 && power <= 80 ? 0 : 1;
}

static void throw_input(double aim, double marker, union dg_input *input) {
    double pace_px_per_ms = throw_power(marker) / 40;
    memset(input, 0, sizeof *input);
    input->swipe = (struct dg_swipe){round(SWIPE_PX * sin(aim)), round(-SWIPE_PX * cos(aim)),
                                     round(SWIPE_PX / pace_px_per_ms)};
}

const struct controls *controls_of(int32_t game) {
    static const struct controls controls[DG_GAME_COUNT] = {
        [DG_GAME_DERBY] = {"swing", 900, swing_input, perfect_swing, swing_grade},
        [DG_GAME_PASSING] = {"throw", 2500, throw_input, throw_input, throw_grade},
    };
    assert(controls[game].input); /* A new game needs a row here. */
    return &controls[game];
}

double controls_marker(const struct controls *controls, int64_t elapsed_ms) {
    return 1 - fabs(fmod((double)elapsed_ms / controls->sweep_ms, 2) - 1);
}

void controls_print_bar(const struct controls *controls, double marker) {
    static const char *const shades[] = {"█", "▓", "▒", "░"};
    static const enum style styles[] = {STYLE_GREEN, STYLE_YELLOW, STYLE_RED, STYLE_DIM};
    for (int cell = 0; cell < BAR_CELLS; cell++) {
        int grade = controls->grade((double)cell / (BAR_CELLS - 1));
        if (marker >= 0 && cell == lround(marker * (BAR_CELLS - 1)))
            printf("%s◆", terminal_style(STYLE_BOLD));
        else
            printf("%s%s", terminal_style(marker < 0 ? STYLE_DIM : styles[grade]), shades[grade]);
    }
    fputs(terminal_style(STYLE_PLAIN), stdout);
}
