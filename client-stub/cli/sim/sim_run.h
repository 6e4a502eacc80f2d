/* One input played offline, which is what every part of `dinger sim` works on. */
#ifndef DG_CLI_SIM_SIM_RUN_H
#define DG_CLI_SIM_SIM_RUN_H

#include "dinger/match.h"
#include "dinger/sim.h"
#include "proto/problem.h"

#include <stdio.h>

struct sim_request {
    union dg_input input;
    struct dg_traits traits;
    uint64_t seed;
    bool has_seed;
    bool has_data;
    char data[DG_DATA_BYTES];
};

struct sim_run {
    const struct dg_setup *setup;
    struct sim_request request;
    struct dg_play play;
    struct dg_flight flight;
};

/* Plays `run->request`. */
bool sim_run_play(struct sim_run *run, struct dg_problem *problem);

/* Whether the request's seed had any part in the result. */
bool sim_run_used_seed(const struct sim_run *run);

/* Writes the result as one line on standard output. */
void sim_run_print_json(const struct sim_run *run, bool with_paths);

/* sim_batch.c: plays each line of a file, or of standard input for "-". Lines start from `base`.
 * Returns the exit status. */
int sim_batch(const char *path, const struct dg_setup *setup, const struct sim_request *base,
              bool with_paths);

/* home_run_map.c: draws the map in a file, or on standard output for "-". The request gives all of
 * the swing but its contact. Returns the exit status. */
int sim_map(const char *path, const struct dg_setup *setup, const struct sim_request *request,
            bool with_json);

/* sim_report.c */
void sim_print_report(const struct sim_run *run);
/* The verdict and the input, each as one line with no newline. */
void sim_describe_verdict(const struct sim_run *run, char *text, size_t capacity);
void sim_describe_launch(const struct sim_run *run, char *text, size_t capacity);

/* sim_picture.c */
void sim_write_picture(const struct sim_run *run, FILE *out);

#endif
