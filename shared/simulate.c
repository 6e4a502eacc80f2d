/* The checked entry points for programs that use the simulation without a server. */
#include "dinger/sim.h"
#include "shared/validation.h"

static const struct dg_traits ordinary_player = {0};

int32_t dg_sim_version(void) {
    return DG_SIM_VERSION;
}

bool dg_setup_builtin(struct dg_setup *setup, int32_t game, const char *place_name) {
    for (int32_t i = 0; dg_setup_builtin_at(setup, game, i); i++) {
        if (dg_names_equal(setup->place.name, place_name)) return true;
    }
    return false;
}

bool dg_setup_builtin_at(struct dg_setup *setup, int32_t game, int32_t index) {
    dg_setup_default(setup, game);
    return dg_game(game) && dg_game(game)->builtin_place(index, &setup->place);
}

void dg_setup_blank(struct dg_setup *setup, int32_t game) {
    dg_setup_default(setup, game);
    if (dg_game(game)) dg_game(game)->blank_place(&setup->place);
}

bool dg_setup_check(const struct dg_setup *setup, struct dg_objection *error) {
    const struct dg_game *game = dg_game(setup->game);
    if (!game) return dg_invalid(error, "game", "is not one that this build knows");
    return game->check_setup(setup, error);
}

static bool check(const struct dg_setup *setup, const struct dg_traits *traits,
                  const union dg_input *input, struct dg_objection *error) {
    const struct dg_game *game = dg_game(setup->game);
    if (!dg_float_mode_ok()) {
        return dg_invalid(error, "thread", "is not in the standard floating-point mode");
    }
    return dg_setup_check(setup, error) && game->check_traits(setup, traits, error) &&
           game->check_offline_input(input, error);
}

bool dg_simulate(const struct dg_setup *setup, const struct dg_traits *traits,
                 const union dg_input *input, uint64_t seed, struct dg_play *play,
                 struct dg_flight *flight, struct dg_objection *error) {
    if (!traits) traits = &ordinary_player;
    if (!check(setup, traits, input, error)) return false;
    dg_game(setup->game)->play(setup, traits, input, seed, play, flight);
    return true;
}

bool dg_simulate_average(const struct dg_setup *setup, const struct dg_traits *traits,
                         const union dg_input *input, struct dg_play *play,
                         struct dg_flight *flight, struct dg_objection *error) {
    if (!traits) traits = &ordinary_player;
    if (!check(setup, traits, input, error)) return false;
    dg_game(setup->game)->play_average(setup, traits, input, play, flight);
    return true;
}

bool dg_simulate_preview(const struct dg_setup *setup, const struct dg_traits *traits,
                         const union dg_input *input, struct dg_preview *preview,
                         struct dg_objection *error) {
    if (!traits) traits = &ordinary_player;
    if (!check(setup, traits, input, error)) return false;
    dg_game(setup->game)->preview(setup, traits, input, preview);
    return true;
}
