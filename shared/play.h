/* The steps that every game's `play`, `resimulate` and `summarize` have in common. */
#ifndef DG_SHARED_PLAY_H
#define DG_SHARED_PLAY_H

#include "dinger/game.h"
#include "shared/ball.h"

#include <string.h>

/* Empties the play and the flight, and enters the standard floating-point mode. Returns the mode to
 * restore with dg_play_end or dg_float_mode_leave. */
static inline uint64_t dg_play_begin(struct dg_play *play, struct dg_flight *flight) {
    memset(play, 0, sizeof *play);
    flight->steps = 0;
    flight->marks.count = 0;
    flight->points[0] =
        (struct dg_vec3){0}; /* An empty flight can still be asked for a position. */
    return dg_float_mode_enter();
}

/* Fits the compact path if the ball flew, and restores the caller's floating-point mode. */
static inline void dg_play_end(struct dg_play *play, const struct dg_flight *flight,
                               uint64_t callers_mode) {
    if (play->flew) dg_path_fit(flight, &play->path);
    dg_float_mode_leave(callers_mode);
}

static inline struct dg_play_summary dg_summary_of(const struct dg_play *play, double landing_s,
                                                   double path_s, int32_t successful_outcome,
                                                   double distance_ft) {
    if (!play->flew) return (struct dg_play_summary){0};
    return (struct dg_play_summary){
        (int32_t)dg_nearest(landing_s * 1000), (int32_t)dg_nearest(path_s * 1000),
        play->outcome == successful_outcome, .distance_ft = distance_ft};
}

#endif
