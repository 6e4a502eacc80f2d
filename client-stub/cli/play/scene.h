/* The picture in `dinger play`: the park or field from above and from the side, in Braille dots. */
#ifndef DG_CLI_SCENE_H
#define DG_CLI_SCENE_H

#include "dinger/game.h"

struct scene {
    const struct dg_setup *setup;
    const struct dg_preview *preview; /* May be NULL. Hides the flight. */
    const struct dg_flight *flight;   /* May be NULL. */
    double flight_s;                  /* How much of it has happened. */
};

/* Prints `rows` lines of a frame. */
void scene_draw(const struct scene *scene, int columns, int rows);

#endif
