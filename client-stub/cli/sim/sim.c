/* `dinger sim`: the simulation with no server, for trying swings and tuning parks. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/options.h"
#include "client-stub/cli/sim/comparison.h"
#include "client-stub/cli/sim/sim_run.h"
#include "client-stub/cli/terminal.h"
#include "proto/games.h"
#include "proto/hint.h"
#include "proto/json.h"
#include "proto/text.h"
#include "shared/derby/ranges.h"
#include "shared/passing/football.h"

#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sim_options {
    struct dg_setup setup;
    struct sim_request request;
    struct comparison comparison;
    const char *batch, *svg, *map;
    bool compares, json, paths, list_parks, print_park;
};

/* What was typed, before it is known which game it is for. */
struct typed {
    struct dg_swing swing;
    struct dg_swipe swipe;
    struct dg_traits traits;
    int32_t game;
    const char *park, *rules, *other_park, *other_rules;
    const char *bat, *seed, *velocity, *spin, *passer;
    bool has_swings, has_game, has_zone, has_aim, has_dx, has_dy, has_duration;
};

#define NUMBER(flag, target, was_given, ...) NUMBER_WITHIN(flag, target, was_given, __VA_ARGS__)
#define NUMBER_WITHIN(flag, target, was_given, low, high)                                          \
    .name = (flag), .value_name = "N", .number = &(target), .given = (was_given), .min = (low),    \
    .max = (high)

static void parse(struct sim_options *options, struct typed *typed, int argc, char **argv) {
    struct dg_swing *swing = &typed->swing;
    const struct option_spec specs[] = {
        {NUMBER("--exit-mph", swing->exit_mph, &swing->has_exit_mph, DG_RANGE_EXIT_MPH),
         .help = "speed off the bat"},
        {NUMBER("--launch-deg", swing->launch_deg, &swing->has_launch_deg, DG_RANGE_LAUNCH_DEG),
         .help = "angle above the horizontal"},
        {NUMBER("--spray-deg", swing->spray_deg, &swing->has_spray_deg, DG_RANGE_BEARING_DEG),
         .help = "-45 is the left-field line, 45 the right"},
        {"--zone", "ZONE", "sets curve, gravity and unstated contact", .choice = &swing->zone,
         .choices = (const char *const[]){"perfect", "nice", "sour", "miss", NULL},
         .given = &typed->has_zone},
        {NUMBER("--aim", swing->aim, &typed->has_aim, DG_RANGE_SHARE),
         .help = "-1 (left) to 1 (right), with --zone"},
        {NUMBER("--curve", swing->curve, &swing->has_curve, DG_RANGE_TO_BE_CLAMPED),
         .help = "sideways pull in m/s2, + to the right"},
        {NUMBER("--gravity", swing->gravity, &swing->has_gravity, DG_RANGE_TO_BE_CLAMPED),
         .help = "scales gravity until the landing"},
        {"--bat", "N,N,...", "the bat's move in each of its last frames, -1 to 1",
         .text = &typed->bat},
        {"--bats", "SIDE", "the batter's side", .choice = &typed->traits.bats,
         .choices = (const char *const[]){"right", "left", NULL}},
        {NUMBER("--batter-curve", typed->traits.batter_curve, NULL, DG_RANGE_BATTER_CURVE),
         .help = "up to 2 for a super-curve batter"},
        {"--seed", "HEX", "a turn's seed, to draw the contact from", .text = &typed->seed},
        {NUMBER("--dx-px", typed->swipe.dx_px, &typed->has_dx, DG_RANGE_SWIPE_PX),
         .help = "a swipe's move to the right"},
        {NUMBER("--dy-px", typed->swipe.dy_px, &typed->has_dy, DG_RANGE_SWIPE_PX),
         .help = "its move down the screen; negative is up"},
        {NUMBER("--duration-ms", typed->swipe.duration_ms, &typed->has_duration, DG_RANGE_SWIPE_MS),
         .help = "how long it took"},
        {"--velocity-m-s", "X,Y,Z", "a throw's velocity, in place of a swipe",
         .text = &typed->velocity},
        {"--spin-rad-s", "X,Y,Z", "its spin; Z is the spiral", .text = &typed->spin},
        {"--passer-m", "DX,DZ", "the passer's move to the right and downfield",
         .text = &typed->passer},
        {"--game", "GAME", "if nothing else tells", .choice = &typed->game,
         .choices = room_options_games(), .given = &typed->has_game},
        {"--park", "NAME|FILE", "a built-in park or field, or a file", .text = &typed->park},
        {"--rules", "FILE", "a rules file, as dingerd takes", .text = &typed->rules},
        {"--compare-park", "NAME|FILE", "play the same swings in this park too",
         .text = &typed->other_park},
        {"--compare-rules", "FILE", "play the same swings by these rules too",
         .text = &typed->other_rules},
        {"--swings", "N", "how many to compare in each zone; 10000 if left out",
         .integer = &options->comparison.swings, .given = &typed->has_swings, .min = 1,
         .max = 10000000},
        {"--batch", "FILE", "play each line of JSON; - is standard input", .text = &options->batch},
        {"--json", NULL, "print JSON", .flag = &options->json},
        {"--paths", NULL, "print JSON with every step of both paths", .flag = &options->paths},
        {"--svg", "FILE", "draw the flight; - is standard output", .text = &options->svg},
        {"--map", "FILE", "draw the park's home-run map as an SVG", .text = &options->map},
        {"--list-parks", NULL, "list the built-in parks and fields", .flag = &options->list_parks},
        {"--print-park", NULL, "print the park as a file to start from",
         .flag = &options->print_park},
        {0},
    };
    const char *about = "Flies one swing or throw, or a file of them, with no server.\n\n"
                        "  dinger sim --exit-mph 106 --launch-deg 28 --spray-deg -20\n"
                        "  dinger sim --zone perfect --aim 0.5 --park moon --svg hit.svg\n"
                        "  dinger sim --dx-px 0 --dy-px -300 --duration-ms 180\n"
                        "  dinger sim --batch swings.jsonl\n"
                        "  dinger sim --park mine.json --map map.svg\n"
                        "  dinger sim --rules old.json --compare-rules new.json";
    options_parse("sim [options]", about, specs, argc, argv);
}

static bool has_contact(const struct dg_swing *swing) {
    return swing->has_exit_mph || swing->has_launch_deg || swing->has_spray_deg;
}

static bool has_swing(const struct typed *typed) {
    return has_contact(&typed->swing) || typed->has_zone || typed->has_aim || typed->bat ||
           typed->swing.has_curve || typed->swing.has_gravity;
}

static bool has_swipe(const struct typed *typed) {
    return typed->has_dx || typed->has_dy || typed->has_duration || typed->velocity ||
           typed->spin || typed->passer;
}

static void load_place(const char *flag, const char *park, struct dg_setup *setup) {
    struct dg_hint hint = {park, .full_list = "--list-parks"};
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        for (int32_t i = 0; dg_setup_builtin_at(setup, game, i); i++) {
            if (dg_text_equal_caseless(setup->place.name, park)) return;
            dg_hint_consider(&hint, setup->place.name);
        }
    }
    if (!strpbrk(park, "./") && access(park, F_OK) != 0)
        terminal_exit(EXIT_USAGE, "%s: no park or file is named %s; %s", flag, park,
                      dg_hint_text(&hint));
    struct dg_problem problem;
    if (!dg_place_read_file(park, setup, &problem)) terminal_exit(EXIT_USAGE, "%s", problem.text);
}

/* The game is the first that --game, the park, the input or the rules name. */
static void load_setup(const struct typed *typed, const char *park_flag, struct dg_setup *setup) {
    struct dg_problem problem;
    cJSON *rules = typed->rules ? dg_json_parse_file(typed->rules, &problem) : NULL;
    if (typed->rules && !rules) terminal_exit(EXIT_USAGE, "%s", problem.text);

    int32_t game = typed->has_game    ? typed->game
                   : has_swipe(typed) ? DG_GAME_PASSING
                                      : DG_GAME_DERBY;
    bool open = !typed->has_game && !has_swipe(typed) && !has_swing(typed);
    bool ok = !rules || !open || dg_rules_read_game(rules, &game, &problem);
    dg_setup_default(setup, game);
    if (typed->park) load_place(park_flag, typed->park, setup);
    ok = ok && (!rules || dg_rules_read(rules, setup, &problem));
    cJSON_Delete(rules);
    if (!ok) terminal_exit(EXIT_USAGE, "%s: %s", typed->rules, problem.text);
    if (typed->has_game && setup->game != game) {
        terminal_exit(EXIT_USAGE, "%s: %s is for %s, not %s", park_flag, typed->park,
                      dg_game_name(setup->game), dg_game_name(game));
    }
}

/* Returns how many numbers there are. */
static int32_t read_numbers(const char *flag, const char *text, int32_t fewest, int32_t most,
                            double *numbers) {
    int32_t count = 0;
    char *end;
    do {
        numbers[count++] = strtod(text, &end);
        if (end == text) count = 0;
        text = end + 1;
    } while (count > 0 && count < most && *end == ',');
    if (count >= fewest && !*end) return count;
    if (fewest == most)
        terminal_exit(EXIT_USAGE, "%s takes %d numbers, with commas between", flag, most);
    terminal_exit(EXIT_USAGE, "%s takes %d to %d numbers, with commas between", flag, fewest, most);
}

/* Returns whether the option was given. */
static bool read_vector(const char *flag, const char *text, struct dg_vec3 *vector) {
    double parts[3] = {0};
    if (text) read_numbers(flag, text, 3, 3, parts);
    *vector = (struct dg_vec3){parts[0], parts[1], parts[2]};
    return text != NULL;
}

static void read_lists(struct typed *typed) {
    struct dg_swing *swing = &typed->swing;
    struct dg_swipe *swipe = &typed->swipe;
    if (typed->bat)
        swing->bat_count = read_numbers("--bat", typed->bat, 1, DG_BAT_FRAMES_MAX, swing->bat);
    swipe->has_velocity_m_s = read_vector("--velocity-m-s", typed->velocity, &swipe->velocity_m_s);
    swipe->has_spin_rad_s = read_vector("--spin-rad-s", typed->spin, &swipe->spin_rad_s);
    double move_m[2] = {0};
    if (typed->passer) read_numbers("--passer-m", typed->passer, 2, 2, move_m);
    swipe->passer_dx_m = move_m[0];
    swipe->passer_dz_m = move_m[1];
}

static uint64_t read_seed(const char *text) {
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (digits == 0 || digits > 16 || text[digits]) {
        terminal_exit(EXIT_USAGE, "--seed takes 1 to 16 hex digits");
    }
    return strtoull(text, NULL, 16);
}

static void require(bool holds, const char *complaint) {
    if (!holds) terminal_exit(EXIT_USAGE, "%s", complaint);
}

static void check_single_input(const struct typed *typed, int32_t game) {
    if (game == DG_GAME_PASSING) {
        require(((typed->has_dx || typed->has_dy) && typed->has_duration) || typed->velocity,
                "a throw needs --dx-px or --dy-px, and --duration-ms; or --velocity-m-s");
    } else {
        require(typed->has_zone || (typed->swing.has_exit_mph && typed->swing.has_launch_deg),
                "a swing needs --exit-mph and --launch-deg, or --zone; --help has examples");
    }
}

static void check_combination(const struct sim_options *options, const struct typed *typed) {
    bool is_derby = options->setup.game == DG_GAME_DERBY;
    int jobs = !!options->batch + !!options->map + options->list_parks + options->print_park +
               options->compares;
    const char *picture = options->svg ? options->svg : options->map;
    require(jobs + !!options->svg <= 1,
            "choose one of --batch, --svg, --map, --list-parks, --print-park and a comparison");
    require(is_derby || !has_swing(typed),
            "a swing's options are for the derby, but the game is passing");
    require(!is_derby || !has_swipe(typed),
            "a throw's options are for passing, but the game is the derby");
    require(!options->batch || !(has_swing(typed) || has_swipe(typed)),
            "with --batch, each line gives its own swing or throw");
    require(!options->map || is_derby, "--map needs a derby park");
    require(!options->map || !(has_contact(&typed->swing) || options->paths),
            "--map tries every exit speed, launch and spray itself, and has no paths");
    require(!options->compares || is_derby, "a comparison needs a derby park");
    require(!options->compares || !(has_contact(&typed->swing) || options->paths),
            "a comparison draws each exit speed, launch and spray itself, and has no paths");
    require(!options->compares || typed->swing.zone != DG_ZONE_MISS,
            "a miss has nothing to compare");
    require(options->compares || !typed->has_swings,
            "--swings needs --compare-park or --compare-rules");
    require(!picture || strcmp(picture, "-") != 0 || !options->json,
            "the picture and the JSON cannot both go to standard output");
    if (jobs == 0) check_single_input(typed, options->setup.game);
}

static struct compared side_of(const struct typed *typed, const struct dg_setup *setup) {
    return (struct compared){setup, typed->park ? typed->park : setup->place.name, typed->rules};
}

/* The second side has the first's park or rules, whichever it does not replace. */
static void prepare_comparison(struct sim_options *options, const struct typed *typed) {
    static struct dg_setup other_setup;
    struct typed other = {.has_game = true,
                          .game = DG_GAME_DERBY,
                          .park = typed->other_park ? typed->other_park : typed->park,
                          .rules = typed->other_rules ? typed->other_rules : typed->rules};
    load_setup(&other, "--compare-park", &other_setup);
    struct comparison *comparison = &options->comparison;
    comparison->sides[0] = side_of(typed, &options->setup);
    comparison->sides[1] = side_of(&other, &other_setup);
    comparison->draws_aim = !typed->has_aim;
    if (!typed->has_swings) comparison->swings = 10000;
}

/* Exits after --help, and with status 2 after bad usage or a bad file. */
static void read_options(struct sim_options *options, int argc, char **argv) {
    struct typed typed = {.traits.batter_curve = 1};
    parse(options, &typed, argc, argv);
    options->json |= options->paths;
    options->compares = typed.other_park || typed.other_rules;
    load_setup(&typed, "--park", &options->setup);
    check_combination(options, &typed);

    if (!typed.has_zone) typed.swing.zone = DG_ZONE_NONE;
    read_lists(&typed);
    if (options->compares) prepare_comparison(options, &typed);
    struct sim_request *request = &options->request;
    *request = (struct sim_request){.traits = typed.traits, .has_seed = typed.seed != NULL};
    if (typed.seed) request->seed = read_seed(typed.seed);
    if (options->setup.game == DG_GAME_DERBY) {
        request->input.swing = typed.swing;
    } else {
        request->input.swipe = typed.swipe;
    }
}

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

static int play_one(const struct sim_options *options) {
    struct sim_run run = {.setup = &options->setup, .request = options->request};
    struct dg_problem problem;
    if (!sim_run_play(&run, &problem)) return terminal_fail(EXIT_USAGE, "%s", problem.text);
    if (options->svg) {
        FILE *out = terminal_open_output(options->svg);
        sim_write_picture(&run, out);
        if (out == stdout) return EXIT_SUCCESS;
        terminal_close_output(out, options->svg);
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
    read_options(&options, argc, argv);
    if (options.list_parks) return list_parks();
    if (options.print_park) return print_park(&options.setup);
    if (options.compares)
        return comparison_run(&options.comparison, &options.request, options.json);
    if (options.map) return sim_map(options.map, &options.setup, &options.request, options.json);
    if (options.batch)
        return sim_batch(options.batch, &options.setup, &options.request, options.paths);
    return play_one(&options);
}
