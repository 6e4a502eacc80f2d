/* A flight and its surroundings as flat shapes, for the terminal and for SVG alike. */
#ifndef DG_CLI_SIM_SKETCH_H
#define DG_CLI_SIM_SKETCH_H

#include "client-stub/cli/sim/trial.h"

/* Metres. From the side, `across` is the distance from the plate and `up` is height. From the top,
 * `across` is to the right and `up` is toward centre field. */
struct spot {
    double across, up;
};

enum view { VIEW_SIDE, VIEW_TOP };

/* Back to front. */
enum ink {
    INK_GRASS, /* An area, as are the stands. */
    INK_STANDS,
    INK_LINE,
    INK_WALL,
    INK_SCOREBOARD,
    INK_TARGET,
    INK_FLIGHT,
    INK_BOUNCES,
    INK_LANDING,
    INK_CONTACT,
};

struct painter {
    void (*line)(void *canvas, enum ink ink, const struct spot *spots, int count);
    /* `label` may be NULL. */
    void (*disc)(void *canvas, enum ink ink, struct spot centre, double radius_m,
                 const char *label);
    void *canvas;
};

void sketch_draw(const struct trial *trial, enum view view, const struct painter *painter);

struct extent {
    struct spot low, high;
};

/* The least box that holds all that sketch_draw draws. */
struct extent sketch_extent(const struct trial *trial, enum view view);

/* What the game's people measure a field in. */
struct yardstick {
    const char *unit;
    double metres;
};

struct yardstick sketch_yardstick(const struct trial *trial);

#endif
