/* One input played offline, which is what every part of `dinger sim` works on. */
#ifndef DG_CLI_SIM_TRIAL_H
#define DG_CLI_SIM_TRIAL_H

#include "dinger/match.h"
#include "dinger/sim.h"
#include "proto/problem.h"

#include <stdio.h>

struct trial_request {
    union dg_input input;
    struct dg_traits traits;
    uint64_t seed;
    bool has_seed;
    bool has_data;
    char data[DG_DATA_BYTES];
};

struct trial {
    const struct dg_setup *setup;
    struct trial_request request;
    struct dg_play play;
    struct dg_flight flight;
};

/* Plays `trial->request`. */
bool trial_play(struct trial *trial, struct dg_problem *problem);

/* Whether the request's seed had any part in the result. */
bool trial_used_seed(const struct trial *trial);

/* Writes the result as one line on standard output. */
void trial_print_json(const struct trial *trial, bool with_paths);

/* sim_batch.c: plays each line of a file, or of standard input for "-". Lines start from `base`.
 * Returns the exit status. */
int sim_batch(const char *path, const struct dg_setup *setup, const struct trial_request *base,
              bool with_paths);

/* sim_report.c */
void sim_print_report(const struct trial *trial);
/* The verdict and the input, each as one line with no newline. */
void sim_describe_verdict(const struct trial *trial, char *text, size_t capacity);
void sim_describe_launch(const struct trial *trial, char *text, size_t capacity);

/* sim_picture.c */
void sim_write_picture(const struct trial *trial, FILE *out);

#endif
