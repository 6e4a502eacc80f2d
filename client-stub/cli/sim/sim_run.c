#include "client-stub/cli/sim/sim_run.h"

#include "proto/json.h"
#include "proto/messages.h"

#include <inttypes.h>
#include <math.h>

/* Two paths of 841 points, at most 43 bytes each, and the result. */
enum { LINE_BYTES_MAX = 96 * 1024, PATH_DECIMALS = 6 };

bool sim_run_play(struct sim_run *run, struct dg_problem *problem) {
    struct sim_request *request = &run->request;
    /* Someone who states the contact and gives no seed expects no luck, so the spray is 0. */
    if (run->setup->game == DG_GAME_DERBY && !request->has_seed) {
        struct dg_swing *swing = &request->input.swing;
        if (swing->has_exit_mph && swing->has_launch_deg) swing->has_spray_deg = true;
    }
    struct dg_objection invalid;
    return dg_simulate(run->setup, &request->traits, &request->input, request->seed, &run->play,
                       &run->flight, &invalid) ||
           dg_problem_from_validation_error(problem, &invalid);
}

bool sim_run_used_seed(const struct sim_run *run) {
    const struct dg_swing *swing = &run->request.input.swing;
    return run->setup->game == DG_GAME_DERBY && swing->zone < DG_ZONE_MISS &&
           !(swing->has_exit_mph && swing->has_launch_deg && swing->has_spray_deg);
}

static void put_points(struct dg_buffer *out, const char *key, const struct dg_flight *flight) {
    const double scale = (double)dg_power_of_ten(PATH_DECIMALS);
    dg_json_put_key(out, key);
    for (int32_t i = 0; i <= flight->steps; i++) {
        const double metres[] = {flight->points[i].x, flight->points[i].y, flight->points[i].z};
        dg_put_byte(out, i ? ',' : '[');
        for (int axis = 0; axis < 3; axis++) {
            dg_put_byte(out, axis ? ',' : '[');
            dg_json_put_decimal(out, llround(metres[axis] * scale), PATH_DECIMALS);
        }
        dg_put_byte(out, ']');
    }
    dg_put_byte(out, ']');
}

static void put_paths(struct dg_buffer *out, const struct sim_run *run) {
    struct dg_flight drawn;
    if (!dg_path_expand(&run->play.path, &drawn)) return; /* Nothing flew. */
    put_points(out, "full_path", &run->flight);
    put_points(out, "compact_path", &drawn);
    dg_json_add_number(out, "path_bytes", run->play.path.length);
}

void sim_run_print_json(const struct sim_run *run, bool with_paths) {
    static char line[LINE_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(line);
    dg_put_byte(&out, '{');
    dg_json_write_fields(&dg_play_schema, &run->play, run->setup->game, &out);
    if (sim_run_used_seed(run)) {
        char seed[17];
        snprintf(seed, sizeof seed, "%016" PRIx64, run->request.seed);
        dg_json_add_text(&out, "seed", seed);
    }
    if (run->request.has_data) dg_json_add_text(&out, "data", run->request.data);
    if (with_paths) put_paths(&out, run);
    dg_put_text(&out, "}\n");
    fwrite(line, 1, out.length, stdout);
}
