/* Prints the seconds that COUNT swings take, after a warm-up, and the sum of their scores. */
#include "dinger/sim.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int64_t swings(const struct dg_setup *setup, int32_t count) {
    static struct dg_play play;
    static struct dg_flight flight;
    struct dg_objection invalid;
    int64_t scores = 0;
    for (int32_t i = 0; i < count; i++) {
        union dg_input input = {.swing = {.zone = i % 3, .aim = (i % 21 - 10) / 10.0}};
        if (!dg_simulate(setup, NULL, &input, (uint64_t)i, &play, &flight, &invalid)) abort();
        scores += play.score;
    }
    return scores;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: time_swings COUNT\n", stderr);
        return 2;
    }
    int32_t count = (int32_t)strtol(argv[1], NULL, 10);
    static struct dg_setup setup;
    dg_setup_default(&setup, DG_GAME_DERBY);
    swings(&setup, count / 4);
    double start_s = now_s();
    int64_t scores = swings(&setup, count);
    printf("%f %" PRId64 "\n", now_s() - start_s, scores);
    return 0;
}
