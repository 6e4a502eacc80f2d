#include "client-stub/cli/sim/comparison.h"

#include "client-stub/cli/terminal.h"
#include "shared/random.h"

#include <stdlib.h>

static const char *const zone_names[DG_ZONE_MISS] = {"perfect", "nice", "sour"};

/* Means over all of a zone's swings, fouls and outs included. */
struct figures {
    double home_run_rate, carry_ft, score;
};

static bool measure(const struct comparison *comparison, const struct dg_setup *setup,
                    const struct sim_request *base, int32_t zone, struct figures *figures,
                    struct dg_problem *problem) {
    struct sim_run run = {.setup = setup, .request = *base};
    struct dg_swing *swing = &run.request.input.swing;
    struct figures sum = {0};
    swing->zone = zone;
    for (int32_t i = 0; i < comparison->swings; i++, run.request.seed++) {
        /* From another stream than the contact, so that the two are unrelated. */
        uint64_t aim_seed = ~run.request.seed;
        if (comparison->draws_aim) swing->aim = dg_random_between(&aim_seed, -1, 1);
        if (!sim_run_play(&run, problem)) return false;
        sum.home_run_rate += run.play.detail.hit.home_run;
        sum.carry_ft += run.play.detail.hit.distance_ft;
        sum.score += run.play.score;
    }
    double swings = comparison->swings;
    *figures =
        (struct figures){sum.home_run_rate / swings, sum.carry_ft / swings, sum.score / swings};
    return true;
}

static void print_json(const char *zone, int32_t swings, const struct figures sides[2]) {
    printf("{\"zone\":\"%s\",\"swings\":%d", zone, (int)swings);
    for (int side = 0; side < 2; side++) {
        printf(",\"%c\":{\"home_run_rate\":%.6f,\"mean_carry_ft\":%.2f,\"mean_score\":%.2f}",
               "ab"[side], sides[side].home_run_rate, sides[side].carry_ft, sides[side].score);
    }
    puts("}");
}

static void print_heading(const struct comparison *comparison) {
    for (int side = 0; side < 2; side++) {
        const struct compared *compared = &comparison->sides[side];
        printf("%c  %s, with %s\n", "AB"[side], compared -> park,
               compared -> rules ? compared -> rules : "the default rules");
    }
    printf("Each played the same %d swings in each zone.\n\n", (int)comparison->swings);
    printf("%-7s%24s%24s%24s\n%-7s", "", "home runs, %", "mean carry, ft", "mean score", "zone");
    for (int i = 0; i < 3; i++) printf("%8s%8s%8s", "A", "B", "B-A");
    putchar('\n');
}

static void print_pair(double a, double b) {
    printf(" %7.1f %7.1f %+7.1f", a, b, b - a);
}

static void print_row(const char *zone, const struct figures sides[2]) {
    printf("%-7s", zone);
    print_pair(100 * sides[0].home_run_rate, 100 * sides[1].home_run_rate);
    print_pair(sides[0].carry_ft, sides[1].carry_ft);
    print_pair(sides[0].score, sides[1].score);
    putchar('\n');
}

int comparison_run(const struct comparison *comparison, const struct sim_request *base, bool json) {
    int32_t only = base->input.swing.zone;
    int32_t first = only == DG_ZONE_NONE ? DG_ZONE_PERFECT : only;
    int32_t last = only == DG_ZONE_NONE ? DG_ZONE_SOUR : only;
    for (int32_t zone = first; zone <= last; zone++) {
        struct figures sides[2];
        struct dg_problem problem;
        for (int side = 0; side < 2; side++) {
            if (!measure(comparison, comparison->sides[side].setup, base, zone, &sides[side],
                         &problem)) {
                return terminal_fail(EXIT_USAGE, "%s", problem.text);
            }
        }
        if (json) {
            print_json(zone_names[zone], comparison->swings, sides);
            continue;
        }
        if (zone == first) print_heading(comparison);
        print_row(zone_names[zone], sides);
    }
    return EXIT_SUCCESS;
}
