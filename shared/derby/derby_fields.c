/* The fields of the derby's parks, rules, swings and hits. */
#include "shared/derby/derby.h"
#include "shared/derby/ranges.h"
#include "shared/games.h"

static const struct dg_field wall_point_fields[] = {
    {DG_THOUSANDTHS(struct dg_wall_point, spray_deg, DG_RANGE_FAIR_DEG), .flags = DG_ROUND_FIRST,
     .doc = "From -45 at the first point to 45 at the last. Two points at one spray are a step."},
    {DG_THOUSANDTHS(struct dg_wall_point, distance_ft, DG_RANGE_DISTANCE_FT),
     .doc = "From the plate."},
    {DG_THOUSANDTHS(struct dg_wall_point, height_ft, DG_RANGE_HEIGHT_FT), .doc = "Of its top."},
    {DG_BOOL(struct dg_wall_point, straight, "straight"), .flags = DG_QUIET,
     .doc = "The fence runs in a straight line from the point before."},
};
static const struct dg_schema wall_point_schema = {DG_SCHEMA("wall point", wall_point_fields)};

static const struct dg_field stands_fields[] = {
    {DG_THOUSANDTHS(struct dg_stands, gap_ft, DG_RANGE_GAP_FT), .path = "stands.gap_ft",
     .doc = "From the wall to the first step."},
    {DG_WHOLE(struct dg_stands, steps, DG_RANGE_STAND_STEPS), .path = "stands.steps",
     .doc = "Behind the last is grass."},
    {DG_THOUSANDTHS(struct dg_stands, step_depth_ft, DG_RANGE_SIZE_FT),
     .path = "stands.step_depth_ft", .doc = "From a step's front to its back."},
    {DG_THOUSANDTHS(struct dg_stands, step_rise_ft, DG_RANGE_SIZE_FT),
     .path = "stands.step_rise_ft", .doc = "How much higher each step is than the one before."},
};
static const struct dg_schema stands_schema = {DG_SCHEMA("stands", stands_fields)};

static const struct dg_field scoreboard_fields[] = {
    {DG_THOUSANDTHS(struct dg_scoreboard, spray_deg, DG_RANGE_BEARING_DEG),
     .path = "scoreboard.spray_deg", .doc = "Of its middle."},
    {DG_THOUSANDTHS(struct dg_scoreboard, distance_ft, DG_RANGE_DISTANCE_FT),
     .path = "scoreboard.distance_ft", .doc = "From the plate to its middle."},
    {DG_THOUSANDTHS(struct dg_scoreboard, width_ft, DG_RANGE_SIZE_FT),
     .path = "scoreboard.width_ft", .doc = "From edge to edge."},
    {DG_THOUSANDTHS(struct dg_scoreboard, bottom_ft, DG_RANGE_HEIGHT_FT),
     .path = "scoreboard.bottom_ft", .doc = "The height of its lower edge."},
    {DG_THOUSANDTHS(struct dg_scoreboard, top_ft, DG_RANGE_HEIGHT_FT), .path = "scoreboard.top_ft",
     .doc = "The height of its upper edge."},
};
static const struct dg_schema scoreboard_schema = {DG_SCHEMA("scoreboard", scoreboard_fields)};

static const struct dg_field target_fields[] = {
    {DG_PLACE_NAME(struct dg_park_target), .doc = "What a result calls it."},
    {DG_THOUSANDTHS(struct dg_park_target, spray_deg, DG_RANGE_BEARING_DEG),
     .doc = "Of its centre."},
    {DG_THOUSANDTHS(struct dg_park_target, distance_ft, DG_RANGE_DISTANCE_FT),
     .doc = "From the plate, over the ground."},
    {DG_THOUSANDTHS(struct dg_park_target, height_ft, DG_RANGE_HEIGHT_FT), .doc = "Of its centre."},
    {DG_THOUSANDTHS(struct dg_park_target, radius_ft, DG_RANGE_SIZE_FT), .doc = "Of the sphere."},
    {DG_WHOLE(struct dg_park_target, points, DG_RANGE_POINTS),
     .doc = "Added to a home run that touches it."},
};
static const struct dg_schema target_schema = {DG_SCHEMA("park target", target_fields)};

static const char *const flight_names[] = {"arcade", "realistic", NULL};

static const struct dg_field park_fields[] = {
    {DG_PLACE_NAME(struct dg_park), .path = "park", .doc = "What a room's host asks for."},
    {DG_LIST(struct dg_park, wall, wall_count, "wall", wall_point_schema, 2),
     .doc = "From left to right. Between points it is `straight`, or else linear in spray."},
    {DG_THOUSANDTHS(struct dg_park, wind_mph, DG_RANGE_WIND_MPH), .flags = DG_DEFAULTED,
     .doc = "Calm if left out."},
    {DG_THOUSANDTHS(struct dg_park, wind_toward_deg, DG_RANGE_WIND_TOWARD_DEG),
     .flags = DG_DEFAULTED,
     .doc = "Where it blows to: 0 is out to centre, -45 out to left, 180 straight in."},
    {DG_THOUSANDTHS(struct dg_park, gravity_scale, DG_RANGE_GRAVITY_SCALE), .flags = DG_DEFAULTED,
     .doc = "1, the default, is the Earth's."},
    {DG_THOUSANDTHS(struct dg_park, air_density, DG_RANGE_AIR_DENSITY), .flags = DG_DEFAULTED,
     .doc = "1, the default, is at sea level."},
    {DG_ENUM(struct dg_park, flight, "flight", flight_names), .flags = DG_DEFAULTED,
     .doc = "Drag alone, the default, or drag and the lift of backspin."},
    {DG_OBJECT(struct dg_park, stands, "stands", stands_schema), DG_IF(struct dg_park, has_stands),
     .doc = "Solid steps that follow the wall."},
    {DG_OBJECT(struct dg_park, scoreboard, "scoreboard", scoreboard_schema),
     DG_IF(struct dg_park, has_scoreboard), .doc = "A solid rectangle that faces the plate."},
    {DG_LIST(struct dg_park, targets, target_count, "targets", target_schema, 0),
     .flags = DG_DEFAULTED, .doc = "Spheres that pay, and do not stop the ball."},
};

#define ZONE_RANGE(member, ...)                                                                    \
    DG_HUNDREDTHS(struct dg_zone_ranges, member, __VA_ARGS__), .flags = DG_DEFAULTED
static const struct dg_field zone_fields[] = {
    {ZONE_RANGE(exit_mph_min, DG_RANGE_EXIT_MPH), .doc = "The softest contact."},
    {ZONE_RANGE(exit_mph_max, DG_RANGE_EXIT_MPH), .doc = "The hardest contact."},
    {ZONE_RANGE(launch_deg_min, DG_RANGE_LAUNCH_DEG), .doc = "The lowest launch."},
    {ZONE_RANGE(launch_deg_max, DG_RANGE_LAUNCH_DEG), .doc = "The highest launch."},
    {ZONE_RANGE(scatter_deg, DG_RANGE_SCATTER_DEG), .doc = "How far spray may stray from the aim."},
    {DG_THOUSANDTHS(struct dg_zone_ranges, curve_factor, DG_RANGE_CURVE_FACTOR),
     .flags = DG_DEFAULTED, .doc = "Scales the curve."},
    {ZONE_RANGE(gravity, DG_RANGE_ZONE_GRAVITY), .doc = "Scales gravity until the landing."},
};
static const struct dg_schema zone_schema = {DG_SCHEMA("zone", zone_fields)};

#define ZONE(index, key)                                                                           \
    .name = (key), .kind = DG_KIND_OBJECT, .offset = (index) * sizeof(struct dg_zone_ranges),      \
    .size = sizeof(struct dg_zone_ranges), .schema = &zone_schema, .path = "zones." key,           \
    .flags = DG_DEFAULTED
static const struct dg_field zones_fields[] = {
    {ZONE(DG_ZONE_PERFECT, "perfect"), .doc = "The sweet spot."},
    {ZONE(DG_ZONE_NICE, "nice"), .doc = "Near it."},
    {ZONE(DG_ZONE_SOUR, "sour"), .doc = "Any other contact."},
};
static const struct dg_schema zones_schema = {DG_SCHEMA("zones", zones_fields)};

#define CONSTANT(member, ...)                                                                      \
    DG_MILLIONTHS(struct dg_derby_physics, member, __VA_ARGS__), .flags = DG_DEFAULTED
static const struct dg_field physics_fields[] = {
    {CONSTANT(drag_per_m, DG_RANGE_DRAG_PER_M),
     .doc = "Drag is this, times the air's density and the square of the airspeed."},
    {CONSTANT(curve_m_s2, DG_RANGE_CURVE_M_S2), .doc = "The sideways pull of a full curve."},
    {CONSTANT(curve_toward_plate, DG_RANGE_CURVE_TOWARD_PLATE),
     .doc = "The share of the curve's size that also pulls against the launch."},
    {CONSTANT(ball_radius_m, DG_RANGE_BALL_RADIUS_M), .doc = "For the floor and targets."},
    {CONSTANT(ground_restitution, DG_RANGE_RESTITUTION),
     .doc = "The share of its vertical speed that a bounce keeps."},
    {CONSTANT(bounce_friction, DG_RANGE_KEPT),
     .doc = "The share of its horizontal speed that a bounce keeps."},
    {CONSTANT(bounce_min_m_s, DG_RANGE_BOUNCE_MIN_M_S),
     .doc = "A ball that comes down more slowly rolls."},
    {CONSTANT(rolling_friction, DG_RANGE_ROLLING_FRICTION),
     .doc = "A rolling ball slows by this times gravity."},
    {CONSTANT(stop_m_s, DG_RANGE_STOP_M_S), .doc = "A ball that rolls more slowly stops."},
    {CONSTANT(wall_restitution, DG_RANGE_RESTITUTION),
     .doc = "The share of its speed into the wall or the stands that a ball keeps."},
    {CONSTANT(wall_friction, DG_RANGE_KEPT),
     .doc = "The share of its speed along them that it keeps."},
    {CONSTANT(board_restitution, DG_RANGE_RESTITUTION),
     .doc = "The share of its speed into the scoreboard that a ball keeps."},
    {CONSTANT(board_friction, DG_RANGE_KEPT),
     .doc = "The share of its speed along the scoreboard that it keeps."},
};
static const struct dg_schema physics_schema = {DG_SCHEMA("derby physics", physics_fields)};

static const struct dg_field rules_fields[] = {
    {DG_OBJECT(struct dg_derby_rules, zones, "zones", zones_schema), .flags = DG_DEFAULTED,
     .doc = "The ranges that each zone's contact is drawn from."},
    {DG_WHOLE(struct dg_derby_rules, points_per_foot, DG_RANGE_POINTS_PER_FOOT),
     .flags = DG_DEFAULTED, .doc = "For each whole foot of a home run's carry."},
    {DG_WHOLE(struct dg_derby_rules, scoreboard_points, DG_RANGE_POINTS), .flags = DG_DEFAULTED,
     .doc = "Added to a home run that smashes the scoreboard."},
    {DG_HUNDREDTHS(struct dg_derby_rules, batter_curve_max, DG_RANGE_BATTER_CURVE),
     .flags = DG_DEFAULTED, .doc = "The most `batter_curve` that a player may state."},
    {DG_ENUM(struct dg_derby_rules, contact, "contact", dg_authority_names), .flags = DG_DEFAULTED,
     .doc = "Who picks exit speed, launch and spray."},
    {DG_ENUM(struct dg_derby_rules, judge, "judge", dg_authority_names), .flags = DG_DEFAULTED,
     .doc = "Who decides the verdict. A judging client's launch is also flown as it is stated."},
    {DG_HUNDREDTHS(struct dg_derby_rules, claim_distance_ft_max, DG_RANGE_CARRY_FT),
     .flags = DG_DEFAULTED, .doc = "The longest `distance_ft` that a judging client may claim."},
    {DG_WHOLE(struct dg_derby_rules, claim_score_max, DG_RANGE_SCORE), .flags = DG_DEFAULTED,
     .doc = "The highest `score` that a judging client may claim."},
    {DG_OBJECT(struct dg_derby_rules, physics, "physics", physics_schema), .flags = DG_DEFAULTED,
     .doc = "The constants of the ball's flight."},
};

static const struct dg_field bat_frame_fields[] = {
    {.kind = DG_KIND_DECIMAL,
     .size = sizeof(double),
     .decimals = 2,
     .min = -1,
     .max = 1,
     .doc = "A share of the bat's top speed; negative is to the left."},
};
static const struct dg_schema bat_frame_schema = {DG_SCHEMA("bat frame", bat_frame_fields)};

static const char *const zone_names[] = {"perfect", "nice", "sour", "miss", "none", NULL};

#define STATED(member) DG_IF(struct dg_swing, has_##member)
static const struct dg_field swing_fields[] = {
    {DG_ENUM(struct dg_swing, zone, "zone", zone_names),
     .doc = "How well the bat met the ball; `none` if the client has `contact` and `judge`."},
    {DG_HUNDREDTHS(struct dg_swing, aim, DG_RANGE_SHARE), .flags = DG_DEFAULTED,
     .doc = "From -1 (left) to 1 (right); 0 if left out."},
    {DG_HUNDREDTHS(struct dg_swing, curve, DG_RANGE_TO_BE_CLAMPED), STATED(curve),
     .doc = "Sideways pull in m/s², positive to the right. Clamped to what the rules allow."},
    {DG_HUNDREDTHS(struct dg_swing, gravity, DG_RANGE_TO_BE_CLAMPED), STATED(gravity),
     .doc = "Scales gravity until the landing. Clamped to what the rules allow."},
    {DG_LIST(struct dg_swing, bat, bat_count, "bat", bat_frame_schema, 0), .flags = DG_QUIET,
     .doc = "The bat's sideways move in each of its last frames, oldest first."},
    {DG_HUNDREDTHS(struct dg_swing, exit_mph, DG_RANGE_EXIT_MPH), STATED(exit_mph),
     .doc = "Only if `contact` is `client`. Within the zone's range, unless `judge` is too."},
    {DG_HUNDREDTHS(struct dg_swing, launch_deg, DG_RANGE_LAUNCH_DEG), STATED(launch_deg),
     .doc = "Only if `contact` is `client`. Within the zone's range, unless `judge` is too."},
    {DG_HUNDREDTHS(struct dg_swing, spray_deg, DG_RANGE_BEARING_DEG), STATED(spray_deg),
     .doc = "Only if `contact` is `client`. Within 80 of centre, unless `judge` is too."},
    {DG_BOOL(struct dg_swing, home_run, "home_run"), STATED(home_run),
     .doc = "Ignored unless the rule `judge` is `client`."},
    {DG_BOOL(struct dg_swing, fair, "fair"), STATED(fair),
     .doc = "Ignored unless the rule `judge` is `client`."},
    {DG_HUNDREDTHS(struct dg_swing, distance_ft, DG_RANGE_ANY_CLAIM), STATED(distance_ft),
     .doc = "Ignored unless the rule `judge` is `client`; then 0 to `claim_distance_ft_max`."},
    {DG_WHOLE(struct dg_swing, score, DG_RANGE_ANY_CLAIM), STATED(score),
     .doc = "Ignored unless the rule `judge` is `client`; then 0 to `claim_score_max`."},
    {DG_TEXT(struct dg_swing, target, "target"), STATED(target),
     .doc = "Ignored unless the rule `judge` is `client`; then any name, or empty for none."},
    {DG_BOOL(struct dg_swing, hit_wall, "hit_wall"), STATED(hit_wall),
     .doc = "Ignored unless the rule `judge` is `client`."},
    {DG_BOOL(struct dg_swing, smashed_scoreboard, "smashed_scoreboard"), STATED(smashed_scoreboard),
     .doc = "Ignored unless the rule `judge` is `client`."},
    {DG_OBJECT(struct dg_swing, scoreboard_hole, "scoreboard_hole", dg_vec3_schema),
     STATED(scoreboard_hole),
     .doc = "Ignored unless the rule `judge` is `client`; then where it was smashed, in metres."},
};

static const struct dg_field hit_fields[] = {
    {DG_ENUM(struct dg_hit, zone, "zone", zone_names),
     .doc = "The swing's; `none` for a hand-built swing."},
    {DG_HUNDREDTHS(struct dg_hit, aim, DG_RANGE_SHARE), .doc = "The swing's."},
    {DG_HUNDREDTHS(struct dg_hit, curve, DG_RANGE_CURVE),
     .doc = "The sideways pull used, in m/s²."},
    {DG_HUNDREDTHS(struct dg_hit, gravity, DG_RANGE_GRAVITY), .doc = "The gravity factor used."},
    {DG_BOOL(struct dg_hit, adjusted, "adjusted"),
     .doc = "The swing's own curve or gravity was clamped."},
    {DG_HUNDREDTHS(struct dg_hit, exit_mph, DG_RANGE_EXIT_MPH), .doc = "The speed off the bat."},
    {DG_HUNDREDTHS(struct dg_hit, launch_deg, DG_RANGE_LAUNCH_DEG), .doc = "Above the horizontal."},
    {DG_HUNDREDTHS(struct dg_hit, spray_deg, DG_RANGE_BEARING_DEG),
     .doc = "Off the bat, after any bat spin. -45 is the left-field line."},
    {DG_BOOL(struct dg_hit, home_run, "home_run"), .doc = "It cleared the wall on the fly."},
    {DG_BOOL(struct dg_hit, fair, "fair"),
     .doc = "It cleared the wall, or landed between the foul lines."},
    {DG_HUNDREDTHS(struct dg_hit, distance_ft, DG_RANGE_CARRY_FT),
     .doc = "The carry: to the landing, or to the scoreboard if that is further."},
    {DG_HUNDREDTHS(struct dg_hit, total_distance_ft, DG_RANGE_CARRY_FT),
     .doc = "To where it came to rest."},
    {DG_HUNDREDTHS(struct dg_hit, max_height_ft, DG_RANGE_CARRY_FT), .doc = "Its highest point."},
    {DG_BOUNCES(struct dg_hit)},
    {DG_BOOL(struct dg_hit, hit_wall, "hit_wall"), .doc = "It hit the wall on the fly."},
    {DG_BOOL(struct dg_hit, smashed_scoreboard, "smashed_scoreboard"),
     .doc = "It hit the scoreboard's face."},
    {DG_OBJECT(struct dg_hit, scoreboard_hole, "scoreboard_hole", dg_vec3_schema),
     DG_IF(struct dg_hit, smashed_scoreboard), .doc = "Where, in metres."},
    {DG_TARGET_HIT(struct dg_hit), .doc = "The most valuable target that a home run touched."},
    {DG_HUNDREDTHS(struct dg_hit, landing_spray_deg, DG_RANGE_BEARING_DEG),
     .doc = "Where it landed."},
    {DG_LANDING_S(struct dg_hit)},
    {DG_PATH_S(struct dg_hit)},
};

static void preset_park(void *park) {
    dg_park_blank(park);
}

const struct dg_game_schemas dg_derby_schemas = {
    .place = {DG_SCHEMA("park", park_fields), .preset = preset_park},
    .rules = {DG_SCHEMA("derby rules", rules_fields)},
    .input = {DG_SCHEMA("swing", swing_fields)},
    .detail = {DG_SCHEMA("hit", hit_fields)},
};

static const char *const bats_names[] = {"right", "left", NULL};

static const struct dg_field traits_fields[] = {
    {DG_ENUM(struct dg_traits, bats, "bats", bats_names), .flags = DG_DEFAULTED,
     .doc = "The batter's side; right if left out."},
    {DG_HUNDREDTHS(struct dg_traits, batter_curve, 0, 2), .flags = DG_QUIET,
     .doc = "1, or up to 2 for a super-curve batter if the rules allow. 0 or left out means 1."},
};
const struct dg_schema dg_traits_schema = {DG_SCHEMA("traits", traits_fields)};
