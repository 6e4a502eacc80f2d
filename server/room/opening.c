/* Opens a new room: checks that there is space, and gives it its codes and its secret. */
#include "server/room/assembly.h"
#include "server/room/command.h"

#include <sodium.h>

enum dg_error rooms_check_space(struct rooms *rooms, struct dg_problem *problem) {
    const struct rooms_options *options = rooms_options(rooms);
    const struct runtime *runtime = options->runtime;
    if (runtime->draining) return DG_DRAINING;
    if (runtime->stats.rooms >= runtime->limits.rooms_max) return DG_SERVER_FULL;
    return command_check_disk(options->store, problem);
}

static void draw_code(const struct rooms_options *options, char code[DG_CODE_BYTES],
                      const char *other) {
    memcpy(code, options->prefix, CODE_PREFIX_LENGTH);
    do {
        code_draw(code + CODE_PREFIX_LENGTH, DG_CODE_BYTES - 1 - CODE_PREFIX_LENGTH);
    } while (options->is_code_taken(options->context, code) || !strcmp(code, other));
}

/* A plan that leaves the seats open gets as many as are wanted, if the default is too few. */
static enum dg_error choose_setup(struct rooms *rooms, struct dg_room_plan *plan,
                                  int32_t seats_wanted, struct dg_setup *setup,
                                  struct dg_problem *problem) {
    const struct catalog *catalog = rooms_options(rooms)->catalog;
    struct dg_rule_choices *rules = &plan->choices.rules;
    if (!rules->has_seats && seats_wanted > catalog_at(catalog, plan->game, 0)->rules.room.seats) {
        rules->has_seats = true;
        rules->values.seats = seats_wanted;
    }
    return catalog_choose(catalog, plan->game, &plan->choices,
                          &rooms_options(rooms)->runtime->limits.rules_max, setup, problem);
}

struct room *room_open(struct rooms *rooms, const struct room_request *asked,
                       enum dg_error *refusal, struct dg_problem *problem) {
    struct room_info info = {.plan = asked->plan};
    struct dg_setup setup;
    *refusal = rooms_check_space(rooms, problem);
    if (*refusal == DG_OK)
        *refusal = choose_setup(rooms, &info.plan, asked->seats_wanted, &setup, problem);
    if (*refusal != DG_OK) return NULL;

    struct room_state state = {&setup};
    randombytes_buf(state.seed_key, sizeof state.seed_key);
    draw_code(rooms_options(rooms), info.code, "");
    draw_code(rooms_options(rooms), info.watch_code, info.code);
    struct room *room = room_allocate(rooms, &info, asked->terms);
    room_set_state(room, &state);
    room_add(room, 0);
    return room;
}
