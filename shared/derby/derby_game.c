/* The derby as a game: its rules, how a hit is judged and scored, and what it does to the count. */
#include "shared/derby/derby.h"
#include "shared/derby/solids.h"
#include "shared/play.h"
#include "shared/random.h"
#include "shared/validation.h"

#include <string.h>

enum { STRIKES_PER_OUT = 3 };

static const struct dg_luck average_luck = {0.5, 0.5, 0.5};

static void default_rules(struct dg_rules *rules) {
    static const struct dg_derby_rules defaults = {
        .zones = {{103, 113, 25, 35, 8, 1, 1},
                  {94, 106, 18, 42, 18, 0.6, 1.05},
                  {55, 88, -15, 70, 35, 0.3, 1.15}},
        .points_per_foot = 1,
        .scoreboard_points = 250,
        .claim_score_max = 10000,
        .claim_distance_ft_max = 2000,
        .batter_curve_max = 2,
        .physics = {.drag_per_m = 0.0042,
                    .curve_m_s2 = 2.4,
                    .curve_toward_plate = 0.25,
                    .ball_radius_m = 0.037,
                    .ground_restitution = 0.45,
                    .bounce_friction = 0.62,
                    .bounce_min_m_s = DG_SLOWEST_BOUNCE_M_S,
                    .rolling_friction = DG_ROLLING_FRICTION,
                    .stop_m_s = DG_SLOWEST_ROLL_M_S,
                    .wall_restitution = 0.4,
                    .wall_friction = 0.8,
                    .board_restitution = 0.15,
                    .board_friction = 0.35},
    };
    memcpy(&rules->game.derby, &defaults, sizeof defaults);
}

static bool server_judges(const struct dg_rules *rules) {
    return rules->game.derby.judge == DG_BY_SERVER;
}

/* Names the most valuable target on a home run's path, and returns its points. */
static int32_t find_target(const struct dg_setup *setup, const struct dg_flight_log *log,
                           struct dg_flight *flight, struct dg_hit *hit) {
    const struct dg_park *park = &setup->place.park;
    double ball_radius_m = dg_millionths(setup->rules.game.derby.physics.ball_radius_m);
    const struct dg_park_target *best = NULL;
    struct dg_passage passage;
    for (int32_t i = 0; i < park->target_count; i++) {
        const struct dg_park_target *target = &park->targets[i];
        if (best && target->points <= best->points) continue;
        struct dg_vec3 centre = dg_scale(dg_park_metres(target->distance_ft),
                                         dg_heading(dg_thousandths(target->spray_deg)));
        centre.y = dg_park_metres(target->height_ft);
        double reach_m = dg_park_metres(target->radius_ft) + ball_radius_m;
        if (dg_flight_passes(flight, log, centre, reach_m, &passage)) best = target;
    }
    if (!best) return 0;
    hit->has_target = dg_name_copy(hit->target, best->name);
    dg_marks_add(&flight->marks, passage.step, DG_MARK_TARGET);
    return best->points;
}

static void judge(const struct dg_derby_rules *rules, int32_t target_points, struct dg_play *play) {
    const struct dg_hit *hit = &play->detail.hit;
    if (!hit->home_run) {
        play->outcome = hit->fair ? DG_OUT : DG_FOUL;
        return;
    }
    play->outcome = DG_HOME_RUN;
    play->score = (int32_t)hit->distance_ft * rules->points_per_foot + target_points +
                  (hit->smashed_scoreboard ? rules->scoreboard_points : 0);
}

/* Flies the launch values in `play`, and returns the points of the target that it hit. */
static int32_t fly(const struct dg_setup *setup, struct dg_play *play, struct dg_flight *flight) {
    struct dg_hit *hit = &play->detail.hit;
    struct dg_flight_log log = dg_baseball_fly(setup, hit, flight);
    play->flew = true;
    play->path_hash = log.hash;
    return hit->home_run ? find_target(setup, &log, flight, hit) : 0;
}

/* Returns its points, which are 0 if the park has no target of that name. */
static int32_t accept_target(const struct dg_park *park, const char *name, struct dg_hit *hit) {
    hit->has_target = dg_name_copy(hit->target, name);
    for (int32_t i = 0; i < park->target_count; i++) {
        if (dg_names_equal(park->targets[i].name, name)) return park->targets[i].points;
    }
    return 0;
}

/* Where the hole goes when neither the swing nor the server's flight says. */
static struct dg_vec3 likely_hole(const struct dg_park *park, const struct dg_flight *flight) {
    const struct dg_scoreboard *board = &park->scoreboard;
    if (!park->has_scoreboard)
        return flight->points[dg_marks_find(&flight->marks, DG_MARK_LANDING)];
    struct dg_vec3 middle =
        dg_scale(dg_park_metres(board->distance_ft), dg_heading(dg_thousandths(board->spray_deg)));
    middle.y = (dg_park_metres(board->bottom_ft) + dg_park_metres(board->top_ft)) / 2;
    return middle;
}

static void accept_smash(const struct dg_park *park, const struct dg_swing *swing,
                         const struct dg_flight *flight, struct dg_hit *hit) {
    struct dg_vec3 hole = swing->has_scoreboard_hole ? swing->scoreboard_hole
                          : hit->smashed_scoreboard  ? hit->scoreboard_hole
                                                     : likely_hole(park, flight);
    if (swing->has_smashed_scoreboard) hit->smashed_scoreboard = swing->smashed_scoreboard;
    hit->scoreboard_hole =
        hit->smashed_scoreboard ? dg_vec3_thousandths(hole) : (struct dg_vec3){0};
}

/* Takes the batter's word for the verdict. A value that the batter leaves out keeps the server's,
 * unless that would make a home run foul. */
static void accept_claims(const struct dg_derby_rules *rules, const struct dg_swing *swing,
                          struct dg_hit *hit) {
    if (swing->has_hit_wall) hit->hit_wall = swing->hit_wall;
    if (swing->has_fair) hit->fair = swing->fair;
    hit->home_run = swing->has_home_run ? swing->home_run : hit->home_run && hit->fair;
    if (hit->home_run) hit->fair = true;
    if (swing->has_distance_ft) {
        hit->distance_ft =
            dg_hundredths(dg_clamp(swing->distance_ft, 0, rules->claim_distance_ft_max));
    }
}

static void play_contact(const struct dg_setup *setup, const struct dg_traits *traits,
                         const struct dg_swing *swing, struct dg_luck luck, struct dg_play *play,
                         struct dg_flight *flight) {
    const struct dg_derby_rules *rules = &setup->rules.game.derby;
    bool client_judges = rules->judge == DG_BY_CLIENT;
    play->deflection_deg = dg_swing_launch(rules, traits, swing, luck, &play->detail.hit);
    int32_t target_points = fly(setup, play, flight);
    if (client_judges) {
        const struct dg_park *park = &setup->place.park;
        accept_claims(rules, swing, &play->detail.hit);
        accept_smash(park, swing, flight, &play->detail.hit);
        if (swing->has_target)
            target_points = accept_target(park, swing->target, &play->detail.hit);
    }
    judge(rules, target_points, play);
    if (client_judges && swing->has_score) {
        play->score = (int32_t)dg_clamp(swing->score, 0, rules->claim_score_max);
    }
}

static void play_with_luck(const struct dg_setup *setup, const struct dg_traits *traits,
                           const struct dg_swing *swing, struct dg_luck luck, struct dg_play *play,
                           struct dg_flight *flight) {
    uint64_t callers_mode = dg_play_begin(play, flight);
    if (swing->zone == DG_ZONE_MISS) {
        play->outcome = DG_STRIKE;
    } else {
        play_contact(setup, traits, swing, luck, play, flight);
    }
    dg_play_end(play, flight, callers_mode);
}

static void play_swing(const struct dg_setup *setup, const struct dg_traits *traits,
                       const union dg_input *input, uint64_t seed, struct dg_play *play,
                       struct dg_flight *flight) {
    /* A draw is exact, so it needs no particular floating-point mode. */
    play_with_luck(setup, traits, &input->swing, dg_luck_draw(seed), play, flight);
}

static void play_average(const struct dg_setup *setup, const struct dg_traits *traits,
                         const union dg_input *input, struct dg_play *play,
                         struct dg_flight *flight) {
    play_with_luck(setup, traits, &input->swing, average_luck, play, flight);
}

static void fly_again(const struct dg_setup *setup, const struct dg_play *recorded,
                      struct dg_play *again, struct dg_flight *flight) {
    const struct dg_hit *from = &recorded->detail.hit;
    struct dg_hit *hit = &again->detail.hit;
    hit->zone = from->zone;
    hit->adjusted = from->adjusted;
    again->deflection_deg = recorded->deflection_deg;
    /* Rounded again, in case the codec read them in another floating-point mode. */
    hit->aim = dg_hundredths(from->aim);
    hit->curve = dg_hundredths(from->curve);
    hit->gravity = dg_hundredths(from->gravity);
    hit->exit_mph = dg_hundredths(from->exit_mph);
    hit->launch_deg = dg_hundredths(from->launch_deg);
    hit->spray_deg = dg_hundredths(from->spray_deg);
    judge(&setup->rules.game.derby, fly(setup, again, flight), again);
}

static void resimulate(const struct dg_setup *setup, const struct dg_play *recorded,
                       struct dg_play *again, struct dg_flight *flight) {
    uint64_t callers_mode = dg_play_begin(again, flight);
    again->outcome = DG_STRIKE;
    if (recorded->flew) fly_again(setup, recorded, again, flight);
    dg_float_mode_leave(callers_mode);
}

static void preview_swing(const struct dg_setup *setup, const struct dg_traits *traits,
                          const union dg_input *input, struct dg_preview *preview) {
    preview->count = 0;
    if (input->swing.zone == DG_ZONE_MISS) return;
    uint64_t callers_mode = dg_float_mode_enter();
    struct dg_hit hit = {0};
    struct dg_flight flight;
    dg_swing_launch(&setup->rules.game.derby, traits, &input->swing, average_luck, &hit);
    dg_baseball_fly(setup, &hit, &flight);
    dg_flight_preview(&flight, preview);
    dg_float_mode_leave(callers_mode);
}

static void overwrite(struct dg_play *local, const struct dg_play *authoritative) {
    const struct dg_hit *verdict = &authoritative->detail.hit;
    struct dg_hit *hit = &local->detail.hit;
    local->outcome = authoritative->outcome;
    local->score = authoritative->score;
    hit->home_run = verdict->home_run;
    hit->fair = verdict->fair;
    hit->distance_ft = verdict->distance_ft;
    hit->hit_wall = verdict->hit_wall;
    hit->smashed_scoreboard = verdict->smashed_scoreboard;
    hit->scoreboard_hole = verdict->scoreboard_hole;
    hit->has_target = verdict->has_target;
    memcpy(hit->target, verdict->target, sizeof hit->target);
}

static struct dg_play_summary summarize(const struct dg_play *play) {
    const struct dg_hit *hit = &play->detail.hit;
    struct dg_play_summary summary =
        dg_summary_of(play, hit->landing_s, hit->path_s, DG_HOME_RUN, hit->distance_ft);
    summary.perfect = play->flew && hit->zone == DG_ZONE_PERFECT;
    return summary;
}

static bool count_outcome(struct dg_count *count, int32_t outcome) {
    bool last_strike = count->strikes >= STRIKES_PER_OUT - 1;
    if (outcome == DG_FOUL || (outcome == DG_STRIKE && !last_strike)) {
        if (!last_strike) count->strikes++;
        return false;
    }
    if (outcome != DG_HOME_RUN) count->outs++;
    count->strikes = 0;
    return true;
}

static void bot_input(const struct dg_setup *setup, uint64_t seed, union dg_input *input) {
    static const int32_t zones[] = {
        DG_ZONE_PERFECT, DG_ZONE_PERFECT, DG_ZONE_PERFECT, DG_ZONE_PERFECT, DG_ZONE_PERFECT,
        DG_ZONE_NICE,    DG_ZONE_NICE,    DG_ZONE_NICE,    DG_ZONE_SOUR,    DG_ZONE_MISS};
    (void)setup;
    /* A bot may be given its turn's seed, and must not draw the same numbers as the turn does. */
    seed = ~seed;
    memset(input, 0, sizeof *input);
    input->swing.zone = zones[dg_random_word(&seed) % (sizeof zones / sizeof zones[0])];
    input->swing.aim = dg_hundredths(dg_random_between(&seed, -1, 1));
}

const struct dg_game dg_derby = {
    .name = "derby",
    .input_name = "swing",
    .builtin_place = dg_park_builtin,
    .blank_place = dg_park_blank,
    .default_rules = default_rules,
    .check_setup = dg_derby_check_setup,
    .check_traits = dg_derby_check_traits,
    .check_input = dg_derby_check_input,
    .check_offline_input = dg_derby_check_offline_input,
    .server_judges = server_judges,
    .play = play_swing,
    .resimulate = resimulate,
    .preview = preview_swing,
    .overwrite = overwrite,
    .summarize = summarize,
    .forfeit_outcome = DG_STRIKE,
    .count = count_outcome,
    .bot_input = bot_input,
    .play_average = play_average,
    .check_launch = dg_swing_check_launch,
    .has_luck = true,
};
