/* From a swing to a launch: contact, bat spin, curve and gravity. */
#include "shared/derby/derby.h"
#include "shared/derby/ranges.h"
#include "shared/random.h"
#include "shared/validation.h"

#define SPRAY_DEG_PER_AIM 32
#define NEUTRAL_PULL_DEG 8.4

struct dg_luck dg_luck_draw(uint64_t seed) {
    /* Three statements, because C leaves the order within an initialiser open. */
    struct dg_luck luck;
    luck.exit = dg_random_between(&seed, 0, 1);
    luck.launch = dg_random_between(&seed, 0, 1);
    luck.scatter = dg_random_between(&seed, 0, 1);
    return luck;
}

static double share_of(double share, double low, double high) {
    low = dg_hundredths(low);
    return dg_hundredths(low + share * (dg_hundredths(high) - low));
}

static void draw_contact(const struct dg_zone_ranges *zone, struct dg_luck luck,
                         struct dg_hit *hit) {
    double scatter_deg = share_of(luck.scatter, -zone->scatter_deg, zone->scatter_deg);
    hit->exit_mph = share_of(luck.exit, zone->exit_mph_min, zone->exit_mph_max);
    hit->launch_deg = share_of(luck.launch, zone->launch_deg_min, zone->launch_deg_max);
    hit->spray_deg = dg_hundredths(SPRAY_DEG_PER_AIM * hit->aim + scatter_deg);
}

static double deflected_spray_deg(const struct dg_swing *swing, double spray_deg) {
    double frames[DG_BAT_FRAMES_MAX];
    for (int32_t i = 0; i < swing->bat_count; i++) frames[i] = dg_hundredths(swing->bat[i]);
    /* A still bat sends a ball that arrives on 90 - spray out on 270 + spray. */
    double heading_deg = dg_bat_deflect(90 - spray_deg, dg_bat_speed(frames, swing->bat_count));
    return dg_hundredths(heading_deg - 270);
}

/* The most that this hit can curve to either side. */
static double fullest_curve(const struct dg_derby_rules *rules, const struct dg_traits *traits,
                            const struct dg_hit *hit) {
    double lift_fade = dg_clamp((78.75 - hit->launch_deg) / 45, 0, 1);
    double batter_curve = dg_hundredths(dg_clamp(traits->batter_curve, 1, rules->batter_curve_max));
    return dg_millionths(rules->physics.curve_m_s2) *
           dg_thousandths(rules->zones[hit->zone].curve_factor) * lift_fade * batter_curve;
}

static double curve_side(const struct dg_traits *traits, const struct dg_hit *hit) {
    if (hit->aim != 0) return hit->aim;
    double neutral_deg = traits->bats == DG_BATS_LEFT ? NEUTRAL_PULL_DEG : -NEUTRAL_PULL_DEG;
    return dg_clamp((hit->spray_deg - neutral_deg) / 45, -1, 1);
}

static double clamp_own_value(double stated, double low, double high, struct dg_hit *hit) {
    double wanted = dg_hundredths(stated);
    double used = dg_hundredths(dg_clamp(wanted, low, high));
    if (used != wanted) hit->adjusted = true;
    return used;
}

static double heaviest_gravity(const struct dg_derby_rules *rules) {
    double heaviest = 0;
    for (int32_t zone = 0; zone < DG_ZONE_MISS; zone++) {
        heaviest = dg_max(heaviest, rules->zones[zone].gravity);
    }
    return heaviest;
}

static void apply_zone(const struct dg_derby_rules *rules, const struct dg_traits *traits,
                       const struct dg_swing *swing, struct dg_hit *hit) {
    double fullest = fullest_curve(rules, traits, hit);
    double lightest = dg_hundredths(rules->zones[hit->zone].gravity);
    hit->curve = dg_hundredths(fullest * curve_side(traits, hit));
    hit->gravity = lightest;
    bool trusted = rules->judge == DG_BY_CLIENT;
    if (swing->has_curve) {
        hit->curve = trusted ? clamp_own_value(swing->curve, DG_RANGE_CURVE, hit)
                             : clamp_own_value(swing->curve, -fullest, fullest, hit);
    }
    if (swing->has_gravity) {
        hit->gravity =
            trusted ? clamp_own_value(swing->gravity, DG_RANGE_GRAVITY, hit)
                    : clamp_own_value(swing->gravity, lightest, heaviest_gravity(rules), hit);
    }
}

double dg_swing_launch(const struct dg_derby_rules *rules, const struct dg_traits *traits,
                       const struct dg_swing *swing, struct dg_luck luck, struct dg_hit *hit) {
    bool hand_built = swing->zone == DG_ZONE_NONE;
    hit->zone = swing->zone;
    hit->aim = dg_hundredths(swing->aim);
    if (!hand_built) draw_contact(&rules->zones[swing->zone], luck, hit);
    if (swing->has_exit_mph) hit->exit_mph = dg_hundredths(swing->exit_mph);
    if (swing->has_launch_deg) hit->launch_deg = dg_hundredths(swing->launch_deg);
    if (swing->has_spray_deg) hit->spray_deg = dg_hundredths(swing->spray_deg);
    double undeflected_deg = hit->spray_deg;
    if (swing->bat_count > 0) hit->spray_deg = deflected_spray_deg(swing, hit->spray_deg);
    if (hand_built) {
        hit->curve = swing->has_curve ? dg_hundredths(swing->curve) : 0;
        hit->gravity = swing->has_gravity ? dg_hundredths(swing->gravity) : 1;
    } else {
        apply_zone(rules, traits, swing, hit);
    }
    return dg_hundredths(hit->spray_deg - undeflected_deg);
}

static bool require_drawn(struct dg_objection *error, const char *field, double value,
                          double drawn) {
    return dg_require_range(error, field, "did not come from the turn's seed", value, drawn, drawn);
}

static bool check_spray(const struct dg_play *recorded, double drawn_deg, bool states_deflection,
                        struct dg_objection *error) {
    const struct dg_swing leftward = {.bat_count = 1, .bat = {-1}};
    const struct dg_swing rightward = {.bat_count = 1, .bat = {1}};
    double spray_deg = recorded->detail.hit.spray_deg;
    if (states_deflection && !require_drawn(error, "spray_deg", spray_deg,
                                            dg_hundredths(drawn_deg + recorded->deflection_deg))) {
        return false;
    }
    return spray_deg == drawn_deg ||
           dg_require_range(error, "spray_deg", "is further from the seed's than a bat can turn it",
                            spray_deg, deflected_spray_deg(&rightward, drawn_deg),
                            deflected_spray_deg(&leftward, drawn_deg));
}

bool dg_swing_check_launch(const struct dg_setup *setup, const struct dg_traits *traits,
                           const struct dg_play *recorded, uint64_t seed, bool states_deflection,
                           struct dg_objection *error) {
    const struct dg_derby_rules *rules = &setup->rules.game.derby;
    const struct dg_hit *hit = &recorded->detail.hit;
    if (hit->zone == DG_ZONE_MISS) return dg_invalid(error, "zone", "cannot hit the ball");
    /* The swing that states all it may. Where the client picks the contact, no seed binds it. */
    bool is_stated = rules->contact == DG_BY_CLIENT;
    union dg_input input = {.swing = {.zone = hit->zone,
                                      .aim = hit->aim,
                                      .curve = hit->curve,
                                      .has_curve = true,
                                      .gravity = hit->gravity,
                                      .has_gravity = true,
                                      .exit_mph = hit->exit_mph,
                                      .has_exit_mph = is_stated,
                                      .launch_deg = hit->launch_deg,
                                      .has_launch_deg = is_stated}};
    if (!dg_derby_check_input(setup, &input, error)) return false;

    static const char beyond_zone[] = "is beyond what the zone allows";
    uint64_t callers_mode = dg_float_mode_enter();
    struct dg_hit drawn = {0};
    dg_swing_launch(rules, traits, &input.swing, dg_luck_draw(seed), &drawn);
    bool fits = require_drawn(error, "exit_mph", hit->exit_mph, drawn.exit_mph) &&
                require_drawn(error, "launch_deg", hit->launch_deg, drawn.launch_deg) &&
                (is_stated || check_spray(recorded, drawn.spray_deg, states_deflection, error)) &&
                (hit->curve == drawn.curve || dg_invalid(error, "curve", beyond_zone)) &&
                (hit->gravity == drawn.gravity || dg_invalid(error, "gravity", beyond_zone));
    dg_float_mode_leave(callers_mode);
    return fits;
}
