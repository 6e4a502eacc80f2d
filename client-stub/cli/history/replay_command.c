/* `dinger replay`: plays a stored or exported match, or exports one. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/history/recording.h"
#include "client-stub/cli/history/verifier.h"
#include "client-stub/cli/options.h"
#include "client-stub/cli/printer.h"
#include "client-stub/cli/terminal.h"

#include <stdlib.h>
#include <time.h>

/* Nobody wants to sit through a batter's absence. */
enum { PAUSE_MS_MAX = 3000 };

struct playback {
    double speed; /* 0 for no pauses. */
    bool json, paths;
    bool told_of_version;
    struct verifier verifier;
    struct printer printer;
};

static void pause_for(const struct playback *playback, int64_t match_ms) {
    if (playback->speed == 0 || match_ms <= 0) return;
    fflush(stdout);
    int64_t ms = (int64_t)((double)match_ms / playback->speed);
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

/* Waits out a ball in the air, and then the time to the next event. */
static void pass_time(struct playback *playback, int64_t from_ms, int64_t to_ms) {
    int64_t verdict_ms = printer_advance(&playback->printer, from_ms);
    if (verdict_ms != INT64_MAX) {
        pause_for(playback, verdict_ms - from_ms);
        printer_advance(&playback->printer, verdict_ms);
        from_ms = verdict_ms;
    }
    pause_for(playback, to_ms - from_ms < PAUSE_MS_MAX ? to_ms - from_ms : PAUSE_MS_MAX);
}

static void print_flight(struct verifier *verifier, const struct dg_result *result) {
    struct dg_flight *flight = &verifier->flight;
    if (!verifier->has_flight && !dg_path_expand(&result->play.path, flight)) return;
    printf("{\"type\":\"flight\",\"turn\":%d,\"source\":\"%s\",\"points\":[", result->turn,
           verifier->has_flight ? "simulated" : "recorded");
    for (int32_t step = 0; step <= flight->steps; step++) {
        struct dg_vec3 point = flight->points[step];
        printf("%s[%.3f,%.3f,%.3f]", step > 0 ? "," : "", point.x, point.y, point.z);
    }
    puts("]}");
}

static void check(struct playback *playback, const struct dg_event *event) {
    struct dg_problem problem;
    if (!verifier_check(&playback->verifier, event, &problem)) {
        terminal_fail(0, "%s; playing it as recorded", problem.text);
    }
    if (event->type != DG_EVENT_RESULT || event->as.result.sim_version == DG_SIM_VERSION) return;
    if (!playback->told_of_version) {
        terminal_fail(
            0, "recorded with simulation version %d, and this is %d; playing the recorded paths",
            event->as.result.sim_version, DG_SIM_VERSION);
    }
    playback->told_of_version = true;
}

static void play(struct playback *playback, struct recording *recording) {
    static struct dg_event event;
    if (playback->json) recording_put_header(stdout);
    for (int64_t before_ms = -1; recording_next(recording, &event); before_ms = event.at_ms) {
        if (before_ms >= 0) pass_time(playback, before_ms, event.at_ms);
        check(playback, &event);
        if (playback->json) {
            printer_json(event.type, &event, stdout);
        } else {
            printer_event(&playback->printer, &event, event.at_ms);
        }
        if (playback->paths && event.type == DG_EVENT_RESULT && event.as.result.play.flew) {
            print_flight(&playback->verifier, &event.as.result);
        }
    }
    pass_time(playback, event.at_ms, event.at_ms);
    if (playback->verifier.match.phase != DG_PHASE_ENDED) {
        terminal_fail(0, "the recording stops before the end of the match");
    }
}

static int export_to(const char *path, struct recording *recording) {
    static struct dg_event event;
    FILE *out = terminal_open_output(path);
    recording_put_header(out);
    while (recording_next(recording, &event)) printer_json(event.type, &event, out);
    terminal_close_output(out, path);
    return EXIT_SUCCESS;
}

int replay_command(int argc, char **argv) {
    static struct playback playback;
    const char *name = NULL, *folder = NULL, *export_path = NULL;
    bool has_speed = false;
    const struct option_spec options[] = {
        {"MATCH", NULL, "a match's id or its start, `last`, or an exported file", .text = &name,
         .required = true},
        RECORDING_DATA_OPTION(&folder),
        {"--export", "FILE", "write the match as JSON Lines, and do not play it",
         .text = &export_path},
        {"--speed", "N", "1 is real time, as on a terminal; 0 has no pauses",
         .number = &playback.speed, .min = 0, .max = 1000, .given = &has_speed},
        {"--json", NULL, "print each event as a line of JSON", .flag = &playback.json},
        {"--paths", NULL, "as --json, with a line of points for each flight",
         .flag = &playback.paths},
        {0},
    };
    const char *about = "Plays a match from the data folder or from a file. `dinger matches` lists "
                        "the\nstored ones. The server may be running.";
    options_parse("replay MATCH [options]", about, options, argc, argv);
    playback.json |= playback.paths;
    if (!has_speed) playback.speed = !playback.json && terminal_is_live(stdout);
    if (playback.speed > 0 && playback.speed < 0.01) playback.speed = 0.01;
    playback.printer = (struct printer){.out = stdout, .suspense = playback.speed > 0};

    static struct recording recording;
    recording_load(name, folder, &recording);
    if (export_path) return export_to(export_path, &recording);
    play(&playback, &recording);
    return EXIT_SUCCESS;
}
