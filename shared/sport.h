/* What a game gives the registry: its public table, and the three functions that fly its ball. */
#ifndef DG_SHARED_SPORT_H
#define DG_SHARED_SPORT_H

#include "dinger/game.h"

/* These run in the standard floating-point mode, and are handed a zeroed play. */
struct dg_sport {
    const struct dg_game *game;
    /* Fills in everything but the compact path. */
    void (*play)(const struct dg_setup *setup, const struct dg_traits *traits,
                 const union dg_input *input, uint64_t seed, struct dg_play *play,
                 struct dg_flight *flight);
    /* The same, from the launch values of a play that flew. */
    void (*replay)(const struct dg_setup *setup, const struct dg_play *recorded,
                   struct dg_play *again, struct dg_flight *flight);
    /* Flies the input with no luck in it. False if nothing would fly. */
    bool (*rehearse)(const struct dg_setup *setup, const struct dg_traits *traits,
                     const union dg_input *input, struct dg_flight *flight);
};

extern const struct dg_sport dg_derby, dg_passing;

/* Every game's `play`, `resimulate` and `preview`, which wrap the functions above. */
void dg_sport_play(const struct dg_setup *setup, const struct dg_traits *traits,
                   const union dg_input *input, uint64_t seed, struct dg_play *play,
                   struct dg_flight *flight);
void dg_sport_resimulate(const struct dg_setup *setup, const struct dg_play *recorded,
                         struct dg_play *again, struct dg_flight *flight);
void dg_sport_preview(const struct dg_setup *setup, const struct dg_traits *traits,
                      const union dg_input *input, struct dg_preview *preview);

struct dg_play_summary dg_summary_of(const struct dg_play *play, double landing_s, double path_s,
                                     int32_t successful_outcome, double distance_ft);

#endif
