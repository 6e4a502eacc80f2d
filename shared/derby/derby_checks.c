/* What the derby refuses. A program may fill in the structs itself, so nothing is taken on trust
 * from the codecs. */
#include "shared/derby/derby.h"
#include "shared/derby/ranges.h"
#include "shared/objection.h"

static bool check_wall_point(const struct dg_park *park, int32_t i, struct dg_objection *no) {
    const struct dg_wall_point *point = &park->wall[i];
    double spray_deg = dg_thousandths(point->spray_deg);
    if (i == 0 && spray_deg != -45) {
        return dg_object(no, "wall", "is the first point, so its spray_deg must be -45");
    }
    if (i > 0 && spray_deg <= dg_thousandths(park->wall[i - 1].spray_deg)) {
        return dg_object(no, "wall", "must have a greater spray_deg than the point before it");
    }
    if (i == park->wall_count - 1 && spray_deg != 45) {
        return dg_object(no, "wall", "is the last point, so its spray_deg must be 45");
    }
    return dg_require_range(no, "wall", "has a distance_ft out of range", point->distance_ft,
                            DG_RANGE_DISTANCE_FT) &&
           dg_require_range(no, "wall", "has a height_ft out of range", point->height_ft,
                            DG_RANGE_HEIGHT_FT);
}

static bool check_stands(const struct dg_stands *stands, struct dg_objection *no) {
    return dg_require(no, "stands.gap_ft", stands->gap_ft, DG_RANGE_GAP_FT) &&
           dg_require(no, "stands.steps", stands->steps, DG_RANGE_STAND_STEPS) &&
           dg_require(no, "stands.step_depth_ft", stands->step_depth_ft, DG_RANGE_SIZE_FT) &&
           dg_require(no, "stands.step_rise_ft", stands->step_rise_ft, DG_RANGE_SIZE_FT);
}

static bool check_scoreboard(const struct dg_scoreboard *board, struct dg_objection *no) {
    return dg_require(no, "scoreboard.spray_deg", board->spray_deg, DG_RANGE_BEARING_DEG) &&
           dg_require(no, "scoreboard.distance_ft", board->distance_ft, DG_RANGE_DISTANCE_FT) &&
           dg_require(no, "scoreboard.width_ft", board->width_ft, DG_RANGE_SIZE_FT) &&
           dg_require(no, "scoreboard.bottom_ft", board->bottom_ft, DG_RANGE_HEIGHT_FT) &&
           dg_require(no, "scoreboard.top_ft", board->top_ft, DG_RANGE_HEIGHT_FT) &&
           (board->top_ft > board->bottom_ft ||
            dg_object(no, "scoreboard.top_ft", "must be above bottom_ft"));
}

static bool check_target(const struct dg_park_target *target, struct dg_objection *no) {
    const char *list = "targets";
    return dg_require_name(no, list, target->name) &&
           dg_require_range(no, list, "has a spray_deg out of range", target->spray_deg,
                            DG_RANGE_BEARING_DEG) &&
           dg_require_range(no, list, "has a distance_ft out of range", target->distance_ft,
                            DG_RANGE_DISTANCE_FT) &&
           dg_require_range(no, list, "has a height_ft out of range", target->height_ft,
                            DG_RANGE_HEIGHT_FT) &&
           dg_require_range(no, list, "has a radius_ft out of range", target->radius_ft,
                            DG_RANGE_SIZE_FT) &&
           dg_require_range(no, list, "has points out of range", target->points, DG_RANGE_POINTS);
}

static bool check_lists(const struct dg_park *park, struct dg_objection *no) {
    if (!dg_require_range(no, "wall", "has too few or too many points", park->wall_count, 2,
                          DG_WALL_POINTS_MAX) ||
        !dg_require_range(no, "targets", "has too many items", park->target_count, 0,
                          DG_TARGETS_MAX)) {
        return false;
    }
    for (int32_t i = 0; i < park->wall_count; i++) {
        if (!check_wall_point(park, i, no)) return dg_object_in_item(no, i);
    }
    for (int32_t i = 0; i < park->target_count; i++) {
        if (!check_target(&park->targets[i], no)) return dg_object_in_item(no, i);
    }
    return true;
}

static bool check_park(const struct dg_park *park, struct dg_objection *no) {
    return dg_require_name(no, "park", park->name) && check_lists(park, no) &&
           dg_require(no, "wind_mph", park->wind_mph, DG_RANGE_WIND_MPH) &&
           dg_require(no, "wind_toward_deg", park->wind_toward_deg, DG_RANGE_WIND_TOWARD_DEG) &&
           dg_require(no, "gravity_scale", park->gravity_scale, DG_RANGE_GRAVITY_SCALE) &&
           dg_require(no, "air_density", park->air_density, DG_RANGE_AIR_DENSITY) &&
           dg_require(no, "flight", park->flight, DG_FLIGHT_ARCADE, DG_FLIGHT_REALISTIC) &&
           (!park->has_stands || check_stands(&park->stands, no)) &&
           (!park->has_scoreboard || check_scoreboard(&park->scoreboard, no));
}

static bool check_zone(const struct dg_zone_ranges *zone, const char *name,
                       struct dg_objection *no) {
    const char *bad_exit = "has an exit speed out of range";
    const char *bad_launch = "has a launch angle out of range";
    return dg_require_range(no, name, bad_exit, zone->exit_mph_min, DG_RANGE_EXIT_MPH) &&
           dg_require_range(no, name, bad_exit, zone->exit_mph_max, DG_RANGE_EXIT_MPH) &&
           dg_require_range(no, name, bad_launch, zone->launch_deg_min, DG_RANGE_LAUNCH_DEG) &&
           dg_require_range(no, name, bad_launch, zone->launch_deg_max, DG_RANGE_LAUNCH_DEG) &&
           dg_require_range(no, name, "has a scatter_deg out of range", zone->scatter_deg,
                            DG_RANGE_SCATTER_DEG) &&
           (zone->exit_mph_min <= zone->exit_mph_max ||
            dg_object(no, name, "has an exit_mph_min above its exit_mph_max")) &&
           (zone->launch_deg_min <= zone->launch_deg_max ||
            dg_object(no, name, "has a launch_deg_min above its launch_deg_max"));
}

static bool check_rules(const struct dg_derby_rules *rules, struct dg_objection *no) {
    return check_zone(&rules->zones[DG_ZONE_PERFECT], "zones.perfect", no) &&
           check_zone(&rules->zones[DG_ZONE_NICE], "zones.nice", no) &&
           check_zone(&rules->zones[DG_ZONE_SOUR], "zones.sour", no) &&
           dg_require(no, "points_per_foot", rules->points_per_foot, DG_RANGE_POINTS_PER_FOOT) &&
           dg_require(no, "scoreboard_points", rules->scoreboard_points, DG_RANGE_POINTS) &&
           dg_require(no, "contact", rules->contact, DG_BY_SERVER, DG_BY_CLIENT) &&
           dg_require(no, "judge", rules->judge, DG_BY_SERVER, DG_BY_CLIENT) &&
           dg_require(no, "claim_score_max", rules->claim_score_max, DG_RANGE_SCORE) &&
           dg_require(no, "claim_distance_ft_max", rules->claim_distance_ft_max,
                      DG_RANGE_CARRY_FT) &&
           dg_require(no, "batter_curve_max", rules->batter_curve_max, DG_RANGE_BATTER_CURVE);
}

bool dg_derby_check_setup(const struct dg_setup *setup, struct dg_objection *objection) {
    return check_park(&setup->place.park, objection) &&
           check_rules(&setup->rules.game.derby, objection);
}

bool dg_derby_check_traits(const struct dg_setup *setup, const struct dg_traits *traits,
                           struct dg_objection *objection) {
    return dg_require(objection, "bats", traits->bats, DG_BATS_RIGHT, DG_BATS_LEFT) &&
           (traits->batter_curve == 0 ||
            dg_require_range(objection, "batter_curve", "is outside what the rules allow",
                             traits->batter_curve, 1, setup->rules.game.derby.batter_curve_max));
}

static bool check_bat(const struct dg_swing *swing, struct dg_objection *no) {
    if (!dg_require_range(no, "bat", "has too many frames", swing->bat_count, 0,
                          DG_BAT_FRAMES_MAX)) {
        return false;
    }
    for (int32_t i = 0; i < swing->bat_count; i++) {
        if (!dg_require(no, "bat", swing->bat[i], DG_RANGE_SHARE)) return dg_object_in_item(no, i);
    }
    return true;
}

static bool check_hand_built(const struct dg_swing *swing, struct dg_objection *no) {
    const char *needed = "is needed by a swing that has no zone";
    return (swing->has_exit_mph || dg_object(no, "exit_mph", needed)) &&
           (swing->has_launch_deg || dg_object(no, "launch_deg", needed)) &&
           (!swing->has_curve || dg_require(no, "curve", swing->curve, DG_RANGE_CURVE)) &&
           (!swing->has_gravity || dg_require(no, "gravity", swing->gravity, DG_RANGE_GRAVITY));
}

bool dg_derby_check_offline_input(const union dg_input *input, struct dg_objection *objection) {
    const struct dg_swing *swing = &input->swing;
    struct dg_objection *no = objection;
    return dg_require(no, "zone", swing->zone, DG_ZONE_PERFECT, DG_ZONE_NONE) &&
           dg_require(no, "aim", swing->aim, DG_RANGE_SHARE) && check_bat(swing, no) &&
           (swing->zone != DG_ZONE_NONE || check_hand_built(swing, no)) &&
           (!swing->has_curve || dg_require(no, "curve", swing->curve, DG_RANGE_TO_BE_CLAMPED)) &&
           (!swing->has_gravity ||
            dg_require(no, "gravity", swing->gravity, DG_RANGE_TO_BE_CLAMPED)) &&
           (!swing->has_exit_mph ||
            dg_require(no, "exit_mph", swing->exit_mph, DG_RANGE_EXIT_MPH)) &&
           (!swing->has_launch_deg ||
            dg_require(no, "launch_deg", swing->launch_deg, DG_RANGE_LAUNCH_DEG)) &&
           (!swing->has_spray_deg ||
            dg_require(no, "spray_deg", swing->spray_deg, DG_RANGE_BEARING_DEG));
}

static bool check_contact_value(const struct dg_derby_rules *rules, const char *field, double value,
                                double min, double max, struct dg_objection *no) {
    if (rules->contact == DG_BY_CLIENT) {
        return dg_require_range(no, field, "is outside the zone's range", dg_hundredths(value),
                                dg_hundredths(min), dg_hundredths(max));
    }
    *no = (struct dg_objection){
        field, "needs the rule contact to be client; the server draws it", -1, true, min, max};
    return false;
}

static bool check_contact(const struct dg_derby_rules *rules, const struct dg_swing *swing,
                          struct dg_objection *no) {
    const struct dg_zone_ranges *zone = &rules->zones[swing->zone];
    return (!swing->has_exit_mph ||
            check_contact_value(rules, "exit_mph", swing->exit_mph, zone->exit_mph_min,
                                zone->exit_mph_max, no)) &&
           (!swing->has_launch_deg ||
            check_contact_value(rules, "launch_deg", swing->launch_deg, zone->launch_deg_min,
                                zone->launch_deg_max, no)) &&
           (!swing->has_spray_deg || check_contact_value(rules, "spray_deg", swing->spray_deg,
                                                         DG_RANGE_SWING_SPRAY_DEG, no));
}

static bool check_claims(const struct dg_derby_rules *rules, const struct dg_swing *swing,
                         struct dg_objection *no) {
    const char *too_much = "is outside what the rules let a client claim";
    if (swing->has_home_run && swing->home_run && swing->has_fair && !swing->fair) {
        return dg_object(no, "fair", "cannot be false for a home run");
    }
    return (!swing->has_distance_ft ||
            dg_require_range(no, "distance_ft", too_much, swing->distance_ft, 0,
                             rules->claim_distance_ft_max)) &&
           (!swing->has_score ||
            dg_require_range(no, "score", too_much, swing->score, 0, rules->claim_score_max));
}

bool dg_derby_check_input(const struct dg_setup *setup, const union dg_input *input,
                          struct dg_objection *objection) {
    const struct dg_derby_rules *rules = &setup->rules.game.derby;
    const struct dg_swing *swing = &input->swing;
    if (swing->zone < DG_ZONE_PERFECT || swing->zone > DG_ZONE_MISS) {
        return dg_object(objection, "zone", "must be perfect, nice, sour or miss");
    }
    if (swing->zone != DG_ZONE_MISS) {
        if (!check_contact(rules, swing, objection)) return false;
        if (rules->judge == DG_BY_CLIENT && !check_claims(rules, swing, objection)) return false;
    }
    return dg_derby_check_offline_input(input, objection);
}
