/* `dinger sim`: the simulation with no server, for trying swings and tuning parks. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/sim/home_run_map.h"
#include "client-stub/cli/sim/sim_options.h"
#include "client-stub/cli/terminal.h"
#include "proto/games.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int list_parks(void) {
    struct dg_setup setup;
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        for (int32_t i = 0; dg_setup_builtin_at(&setup, game, i); i++) {
            printf("%-10s %s%s\n", setup.place.name, dg_game_name(game), i ? "" : ", the default");
        }
    }
    return EXIT_SUCCESS;
}

/* One key of the park, or one item of a list, to a line. cJSON would give each number its own. */
static int print_park(const struct dg_setup *setup) {
    static char text[1 << 15];
    struct dg_buffer out = DG_BUFFER_ON(text);
    dg_place_write(setup, &out);
    int depth = 0;
    bool in_string = false, in_list = false;
    for (size_t i = 0; i < out.length; i++) {
        char letter = text[i];
        if (in_string || letter == '"') {
            putchar(letter);
            if (letter == '\\') putchar(text[++i]);
            if (letter == '"') in_string = !in_string;
            continue;
        }
        bool opens = letter == '{' || letter == '[', closes = letter == '}' || letter == ']';
        if (letter == '[' || letter == ']') in_list = opens;
        depth += opens - closes;
        if (letter == ']' || depth == 0) printf("\n%*s", 2 * depth, "");
        putchar(letter);
        if ((opens || letter == ',') && depth <= 1 + in_list) {
            if (text[i + 1] != ']') printf("\n%*s", 2 * depth, "");
        } else if (letter == ',' || letter == ':') {
            putchar(' ');
        }
    }
    putchar('\n');
    return EXIT_SUCCESS;
}

static FILE *open_picture(const char *path) {
    FILE *out = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
    if (!out) terminal_exit(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    return out;
}

static void close_picture(FILE *out, const char *path) {
    if (out == stdout) return;
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed) terminal_exit(EXIT_FAILURE, "%s: %s", path, strerror(errno));
}

static int draw_map(const struct sim_options *options) {
    struct home_run_map map;
    struct dg_problem problem;
    if (!home_run_map_survey(&map, &options->setup, &options->request, &problem)) {
        return terminal_fail(EXIT_USAGE, "%s", problem.text);
    }
    FILE *out = open_picture(options->map);
    home_run_map_write_svg(&map, out);
    close_picture(out, options->map);
    if (options->json) home_run_map_print_json(&map);
    return EXIT_SUCCESS;
}

static int play_one(const struct sim_options *options) {
    struct sim_run run = {.setup = &options->setup, .request = options->request};
    struct dg_problem problem;
    if (!sim_run_play(&run, &problem)) return terminal_fail(EXIT_USAGE, "%s", problem.text);
    if (options->svg) {
        FILE *out = open_picture(options->svg);
        sim_write_picture(&run, out);
        if (out == stdout) return EXIT_SUCCESS;
        close_picture(out, options->svg);
    }
    if (options->json) {
        sim_run_print_json(&run, options->paths);
    } else {
        sim_print_report(&run);
    }
    return EXIT_SUCCESS;
}

int sim_command(int argc, char **argv) {
    static struct sim_options options;
    sim_options_read(&options, argc, argv);
    if (options.list_parks) return list_parks();
    if (options.print_park) return print_park(&options.setup);
    if (options.map) return draw_map(&options);
    if (options.batch)
        return sim_batch(options.batch, &options.setup, &options.request, options.paths);
    return play_one(&options);
}
