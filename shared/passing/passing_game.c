/* Passing as a game: its field, its rules, and how a throw is scored. */
#include "shared/passing/football.h"
#include "shared/passing/passing.h"
#include "shared/play.h"
#include "shared/random.h"
#include "shared/validation.h"

#include <string.h>

static void blank_place(union dg_place *place) {
    memset(place, 0, sizeof *place);
}

static bool builtin_place(int32_t index, union dg_place *place) {
    static const struct dg_passing_field gridiron = {
        .name = "gridiron",
        .target_count = 5,
        .targets = {{"screen", {-2.5, 2.5, 10}, 1},
                    {"slant", {4, 2, 20}, 1.5},
                    {"post", {-5, 2, 30}, 2},
                    {"corner", {7, 2, 40}, 2},
                    {"bomb", {0, 2, 50}, 2.5}},
    };
    if (index != 0) return false;
    blank_place(place);
    memcpy(&place->field, &gridiron, sizeof gridiron);
    return true;
}

static void default_rules(struct dg_rules *rules) {
    static const struct dg_passing_rules defaults = {
        .flight = DG_FLIGHT_MAGNUS,
        .physics = {.drag_per_m = 0.002,
                    .magnus = 0.0001,
                    .linear_damping = 0.12,
                    .angular_damping = 0.18,
                    .restitution = 0.35,
                    .friction = 0.7,
                    .ball_radius_m = 0.143,
                    .release_height_m = 1.8,
                    .throw_min_m_s = 10,
                    .throw_max_m_s = 30},
        .claim_score_max = 10000,
    };
    memcpy(&rules->game.passing, &defaults, sizeof defaults);
}

static bool server_judges(const struct dg_rules *rules) {
    return rules->game.passing.judge == DG_BY_SERVER;
}

static struct dg_vec3 spot_position(const struct dg_field_spot *spot) {
    return (struct dg_vec3){dg_thousandths(spot->x_m), dg_thousandths(spot->height_m),
                            dg_thousandths(spot->downfield_yd) * DG_METRES_PER_YARD};
}

/* The target that the ball touches first, or NULL if it touches none. */
static const struct dg_field_target *first_target(const struct dg_setup *setup,
                                                  const struct dg_flight *flight,
                                                  const struct dg_flight_log *log,
                                                  struct dg_passage *first) {
    const struct dg_passing_field *field = &setup->place.field;
    double ball_radius_m = dg_millionths(setup->rules.game.passing.physics.ball_radius_m);
    const struct dg_field_target *found = NULL;
    for (int32_t i = 0; i < field->target_count; i++) {
        const struct dg_field_target *target = &field->targets[i];
        double reach_m = dg_thousandths(target->radius_m) + ball_radius_m;
        struct dg_passage passage;
        if (!dg_flight_passes(flight, log, spot_position(&target->centre), reach_m, &passage))
            continue;
        if (found && passage.step + passage.entry >= first->step + first->entry) continue;
        found = target;
        *first = passage;
    }
    return found;
}

static void score_pass(const struct dg_field_target *target, double off_centre_m,
                       const struct dg_release *release, struct dg_play *play) {
    struct dg_pass_points exact = {
        .accuracy = dg_max(100 * (1 - off_centre_m / dg_thousandths(target->radius_m)), 0),
        .distance = dg_clamp(dg_thousandths(target->centre.downfield_yd), 0, 50),
        .power = release->power >= 50 && release->power <= 80 ? 20 : 10,
        .spiral = dg_min(30 * dg_abs(release->spin.z) / 20, 30),
    };
    play->outcome = DG_COMPLETE;
    play->score = (int32_t)dg_nearest(exact.accuracy + exact.distance + exact.power + exact.spiral);
    play->detail.pass.points =
        (struct dg_pass_points){dg_thousandths(exact.accuracy), dg_thousandths(exact.distance),
                                exact.power, dg_thousandths(exact.spiral)};
}

static void report_release(const struct dg_release *release, struct dg_pass *pass) {
    pass->power = dg_thousandths(release->power);
    pass->tilt = dg_thousandths(release->tilt);
    pass->launch = dg_vec3_thousandths(release->velocity);
    pass->spin = dg_vec3_thousandths(release->spin);
    pass->impulse = dg_vec3_thousandths(release->impulse);
}

static struct dg_vec3 passer_position(const struct dg_setup *setup, const struct dg_swipe *swipe) {
    return dg_add(spot_position(&setup->place.field.passer),
                  (struct dg_vec3){swipe->passer_dx_m, 0, swipe->passer_dz_m});
}

static void complete_pass(const struct dg_setup *setup, const struct dg_field_target *target,
                          double off_centre_m, const struct dg_release *release,
                          struct dg_play *play) {
    struct dg_pass *pass = &play->detail.pass;
    struct dg_vec3 away =
        dg_sub(spot_position(&target->centre), passer_position(setup, &pass->swipe));
    pass->has_target = dg_name_copy(pass->target, target->name);
    pass->target_distance_ft = dg_hundredths(dg_ground_length(away) / DG_METRES_PER_FOOT);
    score_pass(target, off_centre_m, release, play);
}

static void throw_ball(const struct dg_setup *setup, const struct dg_swipe *swipe,
                       struct dg_play *play, struct dg_flight *flight) {
    const struct dg_passing_rules *rules = &setup->rules.game.passing;
    struct dg_pass *pass = &play->detail.pass;
    dg_swipe_round(swipe, &pass->swipe);
    /* A throw may have no swipe, but every reader of a result expects a duration. */
    pass->swipe.duration_ms = dg_max(pass->swipe.duration_ms, DG_SWIPE_MS_MIN);
    struct dg_vec3 passer = passer_position(setup, &pass->swipe);
    struct dg_release release = dg_football_release(&rules->physics, &pass->swipe);
    struct dg_flight_log log = dg_football_fly(rules, passer, &release, flight);

    play->outcome = DG_OUT;
    play->flew = true;
    play->path_hash = log.hash;
    report_release(&release, pass);
    pass->bounces = log.bounces;
    pass->distance_m =
        dg_hundredths(dg_ground_length(dg_sub(flight->points[log.landing_step], passer)));
    pass->landing_s = dg_steps_to_seconds(log.landing_step);
    pass->path_s = dg_steps_to_seconds(flight->steps);

    struct dg_passage passage = {0};
    const struct dg_field_target *target = first_target(setup, flight, &log, &passage);
    if (!target) return;
    dg_marks_add(&flight->marks, passage.step, DG_MARK_TARGET);
    complete_pass(setup, target, passage.closest_m, &release, play);
}

/* Takes the passer's word for another target than the flight's. One of the field's scores as if the
 * ball had grazed it. Any other scores nothing, and is taken to be where the ball landed. */
static void accept_target(const struct dg_setup *setup, const char *name, struct dg_play *play) {
    const struct dg_passing_field *field = &setup->place.field;
    struct dg_pass *pass = &play->detail.pass;
    for (int32_t i = 0; i < field->target_count; i++) {
        const struct dg_field_target *target = &field->targets[i];
        if (!dg_names_equal(target->name, name)) continue;
        struct dg_release release =
            dg_football_release(&setup->rules.game.passing.physics, &pass->swipe);
        complete_pass(setup, target, dg_thousandths(target->radius_m), &release, play);
        return;
    }
    pass->has_target = dg_name_copy(pass->target, name);
    pass->points = (struct dg_pass_points){0};
    double landing_ft = dg_min(pass->distance_m / DG_METRES_PER_FOOT, DG_TARGET_DISTANCE_FT_MAX);
    pass->target_distance_ft = pass->has_target ? dg_hundredths(landing_ft) : 0;
    play->outcome = pass->has_target ? DG_COMPLETE : DG_OUT;
    play->score = 0;
}

static void accept_claims(const struct dg_setup *setup, const struct dg_swipe *swipe,
                          struct dg_play *play) {
    if (swipe->has_target && !dg_names_equal(swipe->target, play->detail.pass.target)) {
        accept_target(setup, swipe->target, play);
    }
    if (swipe->has_score) {
        play->score = (int32_t)dg_clamp(swipe->score, 0, setup->rules.game.passing.claim_score_max);
    }
}

static void play_swipe(const struct dg_setup *setup, const struct dg_traits *traits,
                       const union dg_input *input, uint64_t seed, struct dg_play *play,
                       struct dg_flight *flight) {
    (void)traits, (void)seed;
    uint64_t callers_mode = dg_play_begin(play, flight);
    throw_ball(setup, &input->swipe, play, flight);
    if (!server_judges(&setup->rules)) accept_claims(setup, &input->swipe, play);
    dg_play_end(play, flight, callers_mode);
}

static void play_average(const struct dg_setup *setup, const struct dg_traits *traits,
                         const union dg_input *input, struct dg_play *play,
                         struct dg_flight *flight) {
    play_swipe(setup, traits, input, 0, play, flight);
}

static void resimulate(const struct dg_setup *setup, const struct dg_play *recorded,
                       struct dg_play *again, struct dg_flight *flight) {
    uint64_t callers_mode = dg_play_begin(again, flight);
    again->outcome = DG_OUT;
    if (recorded->flew) throw_ball(setup, &recorded->detail.pass.swipe, again, flight);
    dg_float_mode_leave(callers_mode);
}

static void preview_swipe(const struct dg_setup *setup, const struct dg_traits *traits,
                          const union dg_input *input, struct dg_preview *preview) {
    (void)traits;
    struct dg_play play;
    struct dg_flight flight;
    uint64_t callers_mode = dg_play_begin(&play, &flight);
    throw_ball(setup, &input->swipe, &play, &flight);
    dg_flight_preview(&flight, preview);
    dg_float_mode_leave(callers_mode);
}

/* A throw has no luck, so its release need only be one that the rules and the pocket allow. */
static bool check_launch(const struct dg_setup *setup, const struct dg_traits *traits,
                         const struct dg_play *recorded, uint64_t seed, bool states_deflection,
                         struct dg_objection *error) {
    (void)traits, (void)seed, (void)states_deflection;
    union dg_input input = {.swipe = recorded->detail.pass.swipe};
    return dg_passing_check_input(setup, &input, error);
}

static void overwrite(struct dg_play *local, const struct dg_play *authoritative) {
    const struct dg_pass *verdict = &authoritative->detail.pass;
    struct dg_pass *pass = &local->detail.pass;
    local->outcome = authoritative->outcome;
    local->score = authoritative->score;
    pass->has_target = verdict->has_target;
    memcpy(pass->target, verdict->target, sizeof pass->target);
    pass->points = verdict->points;
    pass->distance_m = verdict->distance_m;
    pass->target_distance_ft = verdict->target_distance_ft;
}

static struct dg_play_summary summarize(const struct dg_play *play) {
    const struct dg_pass *pass = &play->detail.pass;
    return dg_summary_of(play, pass->landing_s, pass->path_s, DG_COMPLETE,
                         pass->target_distance_ft);
}

static bool count_outcome(struct dg_count *count, int32_t outcome) {
    if (outcome != DG_COMPLETE) count->outs++;
    return true;
}

/* A throw roughly at one of the targets, judged by eye as a person would. */
static void bot_input(const struct dg_setup *setup, uint64_t seed, union dg_input *input) {
    const struct dg_passing_field *field = &setup->place.field;
    const struct dg_field_target *target =
        &field->targets[dg_random_word(&seed) % (uint64_t)field->target_count];
    struct dg_vec3 away = dg_sub(spot_position(&target->centre), spot_position(&field->passer));
    /* For a swipe that is nearly straight up, the throw's bearing is about 0.31 of the swipe's
     * tilt, and it carries about speed^2 / 10.4 metres. */
    double tilt_deg = dg_bearing_deg(away.x, away.z) / 0.31 + dg_random_between(&seed, -20, 20);
    double speed = sqrt(10.4 * dg_ground_length(away)) * dg_random_between(&seed, 0.9, 1.12);
    double pace = 2.5 * dg_max(dg_football_effort(&setup->rules.game.passing.physics, speed), 0.1);
    struct dg_sine_cosine tilt = dg_sine_cosine(tilt_deg);
    const double length_px = 300;
    struct dg_swipe swipe = {length_px * tilt.sine, -length_px * tilt.cosine, length_px / pace};
    memset(input, 0, sizeof *input);
    dg_swipe_round(&swipe, &input->swipe);
}

const struct dg_game dg_passing = {
    .name = "passing",
    .input_name = "throw",
    .builtin_place = builtin_place,
    .blank_place = blank_place,
    .default_rules = default_rules,
    .check_setup = dg_passing_check_setup,
    .check_traits = dg_passing_check_traits,
    .check_input = dg_passing_check_input,
    .check_offline_input = dg_passing_check_offline_input,
    .server_judges = server_judges,
    .play = play_swipe,
    .resimulate = resimulate,
    .preview = preview_swipe,
    .overwrite = overwrite,
    .summarize = summarize,
    .forfeit_outcome = DG_OUT,
    .count = count_outcome,
    .bot_input = bot_input,
    .play_average = play_average,
    .check_launch = check_launch,
};
