/* A flight and its surroundings as flat shapes, for the terminal and for SVG alike. */
#ifndef DG_CLI_SIM_SKETCH_H
#define DG_CLI_SIM_SKETCH_H

#include "client-stub/cli/sim/sim_run.h"

/* Metres. From the side, `across` is the distance from the plate and `up` is height. From the top,
 * `across` is to the right and `up` is toward centre field. */
struct spot {
    double across, up;
};

enum view { VIEW_SIDE, VIEW_TOP };

/* Back to front. */
enum layer {
    LAYER_GRASS, /* An area, as are the stands. */
    LAYER_STANDS,
    LAYER_LINE,
    LAYER_WALL,
    LAYER_SCOREBOARD,
    LAYER_TARGET,
    LAYER_FLIGHT,
    LAYER_BOUNCES,
    LAYER_LANDING,
    LAYER_CONTACT,
};

struct painter {
    void (*line)(void *canvas, enum layer layer, const struct spot *spots, int count);
    /* `label` may be NULL. */
    void (*disc)(void *canvas, enum layer layer, struct spot centre, double radius_m,
                 const char *label);
    void *canvas;
};

void sketch_draw(const struct sim_run *run, enum view view, const struct painter *painter);

struct extent {
    struct spot low, high;
};

/* The least box that holds all that sketch_draw draws. */
struct extent sketch_extent(const struct sim_run *run, enum view view);

/* The unit in which the game's distances are usually given, such as feet or yards. */
struct length_unit {
    const char *name;
    double metres;
};

struct length_unit sketch_unit(const struct sim_run *run);

#endif
