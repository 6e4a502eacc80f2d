/* The options of `dinger sim`, and the place, rules and input that they add up to. */
#ifndef DG_CLI_SIM_SIM_OPTIONS_H
#define DG_CLI_SIM_SIM_OPTIONS_H

#include "client-stub/cli/sim/sim_run.h"

struct sim_options {
    struct dg_setup setup;
    struct sim_request request;
    const char *batch, *svg, *map;
    bool json, paths, list_parks, print_park;
};

/* Exits after --help, and with status 2 after bad usage or a bad file. */
void sim_options_read(struct sim_options *options, int argc, char **argv);

#endif
