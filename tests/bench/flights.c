/* Times the simulation, compact path included, on bots' inputs in every built-in place, and prints
 * one line of JSON. The places take turns and each keeps its best round, so that a busy machine
 * disturbs the ratios little. */
#include "dinger/sim.h"

#include <stdio.h>
#include <time.h>

enum { PLAYS = 4000, ROUNDS = 9, PLACES_MAX = 16 };

struct trial {
    struct dg_setup setup;
    union dg_input inputs[PLAYS];
    double best_ns;
    int64_t steps, path_bytes;
    int32_t path_bytes_max;
};

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static const struct dg_traits traits;
static struct dg_play play;
static struct dg_flight flight;

/* Keeps only inputs that fly, since a miss costs nothing. */
static void prepare(struct trial *trial) {
    const struct dg_game *game = dg_game(trial->setup.game);
    uint64_t bot_seed = 0;
    for (uint64_t i = 0; i < PLAYS; i++) {
        do {
            game->bot_input(&trial->setup, bot_seed++, &trial->inputs[i]);
            game->play(&trial->setup, &traits, &trial->inputs[i], i, &play, &flight);
        } while (!play.flew);
        trial->steps += flight.steps;
        trial->path_bytes += play.path.length;
        if (play.path.length > trial->path_bytes_max) trial->path_bytes_max = play.path.length;
    }
}

static void time_round(struct trial *trial) {
    const struct dg_game *game = dg_game(trial->setup.game);
    double start_ns = cpu_ns();
    for (uint64_t i = 0; i < PLAYS; i++) {
        game->play(&trial->setup, &traits, &trial->inputs[i], i, &play, &flight);
    }
    double took_ns = cpu_ns() - start_ns;
    if (trial->best_ns == 0 || took_ns < trial->best_ns) trial->best_ns = took_ns;
}

static void report(const struct trial *trial) {
    printf("\"%s\":{\"game\":\"%s\",\"us_per_play\":%.2f,\"ns_per_step\":%.2f,\"steps_mean\":%.1f,"
           "\"path_bytes_mean\":%.1f,\"path_bytes_max\":%d}",
           trial->setup.place.name, dg_game(trial->setup.game)->name, trial->best_ns / PLAYS / 1000,
           trial->best_ns / (double)trial->steps, (double)trial->steps / PLAYS,
           (double)trial->path_bytes / PLAYS, trial->path_bytes_max);
}

int main(void) {
    static struct trial trials[PLACES_MAX];
    int count = 0;
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        for (int32_t i = 0;
             count < PLACES_MAX && dg_setup_builtin_at(&trials[count].setup, game, i); i++) {
            prepare(&trials[count++]);
        }
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < count; i++) time_round(&trials[i]);
    }
    for (int i = 0; i < count; i++) {
        putchar(i ? ',' : '{');
        report(&trials[i]);
    }
    puts("}");
    return 0;
}
