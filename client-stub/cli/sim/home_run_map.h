/* A park's home-run map: for each spray and launch angle, the exit speed that clears the wall. */
#ifndef DG_CLI_SIM_HOME_RUN_MAP_H
#define DG_CLI_SIM_HOME_RUN_MAP_H

#include "client-stub/cli/sim/sim_run.h"

enum { MAP_SPRAYS = 31, MAP_LAUNCHES = 26 };

struct home_run_map {
    const struct dg_setup *setup;
    int32_t exit_tenths_mph[MAP_LAUNCHES][MAP_SPRAYS]; /* 0 if no speed tried clears it. */
};

/* The request gives all of the swing but its contact. */
bool home_run_map_survey(struct home_run_map *map, const struct dg_setup *setup,
                         const struct sim_request *request, struct dg_problem *problem);
void home_run_map_write_svg(const struct home_run_map *map, FILE *out);
void home_run_map_print_json(const struct home_run_map *map);

#endif
