/* How two arrow keys and one well-timed press become each game's input. */
#ifndef DG_CLI_CONTROLS_H
#define DG_CLI_CONTROLS_H

#include "dinger/game.h"

enum { CONTROLS_AIM_STEPS = 10 };

/* `aim` is from -1 to +1, and `marker`, the timing bar's, from 0 to 1. */
struct controls {
    const char *verb;
    int32_t sweep_ms; /* For the marker to cross the bar once. */
    void (*input)(double aim, double marker, union dg_input *input);
    /* The input whose line is drawn while aiming. */
    void (*aiming_input)(double aim, double marker, union dg_input *input);
    /* From 0, the best place to press, to 3. */
    int (*grade)(double marker);
};

const struct controls *controls_of(int32_t game);
/* Where the marker is after sweeping to and fro for so long. */
double controls_marker(const struct controls *controls, int64_t elapsed_ms);
/* Prints the timing bar; without a marker if `marker` is negative. */
void controls_print_bar(const struct controls *controls, double marker);

#endif
