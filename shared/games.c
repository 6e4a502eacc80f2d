/* The registry of games, and what playing any of them has in common. */
#include "shared/ball.h"
#include "shared/sport.h"

#include <string.h>

static const struct dg_sport *const sports[DG_GAME_COUNT] = {
    [DG_GAME_DERBY] = &dg_derby,
    [DG_GAME_PASSING] = &dg_passing,
};

const struct dg_game *dg_game(int32_t id) {
    return id >= 0 && id < DG_GAME_COUNT ? sports[id]->game : NULL;
}

void dg_setup_default(struct dg_setup *setup, int32_t game) {
    memset(setup, 0, sizeof *setup);
    setup->game = game;
    setup->rules.room = (struct dg_room_rules){.outs = 10,
                                               .turns_max = 200,
                                               .seats = 4,
                                               .turn_ms = 20000,
                                               .pause_ms = 2000,
                                               .show_ms = 16000};
    if (!dg_game(game)) return;
    dg_game(game)->builtin_place(0, &setup->place);
    dg_game(game)->default_rules(&setup->rules);
}

/* A flight that stays empty can still be asked for a position. */
static void start_afresh(struct dg_play *play, struct dg_flight *flight) {
    memset(play, 0, sizeof *play);
    flight->steps = 0;
    flight->marks.count = 0;
    flight->points[0] = (struct dg_vec3){0};
}

void dg_sport_play(const struct dg_setup *setup, const struct dg_traits *traits,
                   const union dg_input *input, uint64_t seed, struct dg_play *play,
                   struct dg_flight *flight) {
    uint64_t callers_mode = dg_float_mode_enter();
    start_afresh(play, flight);
    sports[setup->game]->play(setup, traits, input, seed, play, flight);
    if (play->flew) dg_path_fit(flight, &play->path);
    dg_float_mode_leave(callers_mode);
}

void dg_sport_resimulate(const struct dg_setup *setup, const struct dg_play *recorded,
                         struct dg_play *again, struct dg_flight *flight) {
    uint64_t callers_mode = dg_float_mode_enter();
    start_afresh(again, flight);
    if (recorded->flew) {
        sports[setup->game]->replay(setup, recorded, again, flight);
    } else {
        again->outcome = dg_game(setup->game)->forfeit_outcome;
    }
    dg_float_mode_leave(callers_mode);
}

void dg_sport_preview(const struct dg_setup *setup, const struct dg_traits *traits,
                      const union dg_input *input, struct dg_preview *preview) {
    uint64_t callers_mode = dg_float_mode_enter();
    struct dg_flight flight;
    preview->count = 0;
    if (sports[setup->game]->rehearse(setup, traits, input, &flight)) {
        dg_flight_preview(&flight, preview);
    }
    dg_float_mode_leave(callers_mode);
}

struct dg_play_summary dg_summary_of(const struct dg_play *play, double landing_s, double path_s,
                                     int32_t successful_outcome, double distance_ft) {
    if (!play->flew) return (struct dg_play_summary){0};
    return (struct dg_play_summary){(int32_t)dg_nearest(landing_s * 1000),
                                    (int32_t)dg_nearest(path_s * 1000),
                                    play->outcome == successful_outcome, distance_ft};
}
