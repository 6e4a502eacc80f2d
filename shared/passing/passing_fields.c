/* Describes passing's structs: the playing field with its targets, the rules, a swipe and a pass.
 */
#include "shared/passing/football.h"
#include "shared/passing/passing.h"

#include <string.h>

#define SPOT_FIELDS(field_flags)                                                                   \
    {DG_THOUSANDTHS(struct dg_field_spot, x_m, DG_RANGE_FIELD_X_M), .flags = (field_flags),        \
     .doc = "To the right of the field's middle."},                                                \
        {DG_THOUSANDTHS(struct dg_field_spot, height_m, DG_RANGE_FIELD_HEIGHT_M),                  \
         .flags = (field_flags), .doc = "Above the grass."},                                       \
        {DG_THOUSANDTHS(struct dg_field_spot, downfield_yd, DG_RANGE_DOWNFIELD_YD),                \
         .flags = (field_flags), .doc = "From the origin."}

static const struct dg_field passer_fields[] = {SPOT_FIELDS(DG_DEFAULTED)};
static const struct dg_schema passer_schema = {DG_SCHEMA("passer", passer_fields)};

static const struct dg_field centre_fields[] = {SPOT_FIELDS(0)};
static const struct dg_schema centre_schema = {DG_SCHEMA("centre", centre_fields)};

static const struct dg_field target_fields[] = {
    {DG_PLACE_NAME(struct dg_field_target), .doc = "What a result calls it."},
    {DG_OBJECT(struct dg_field_target, centre, "centre", centre_schema), .flags = DG_INLINE,
     .doc = "Where it stands."},
    {DG_THOUSANDTHS(struct dg_field_target, radius_m, DG_RANGE_RADIUS_M), .doc = "Of the sphere."},
};
static const struct dg_schema target_schema = {DG_SCHEMA("field target", target_fields)};

static const struct dg_field field_fields[] = {
    {DG_PLACE_NAME(struct dg_passing_field), .path = "park", .doc = "What a room's host asks for."},
    {DG_OBJECT(struct dg_passing_field, passer, "passer", passer_schema), .flags = DG_DEFAULTED,
     .doc = "The origin if left out. The ball is released above it."},
    {DG_LIST(struct dg_passing_field, targets, target_count, "targets", target_schema, 1),
     .doc = "Spheres that do not stop the ball."},
    {DG_THOUSANDTHS(struct dg_passing_field, pocket_width_m, DG_RANGE_POCKET_M), .flags = DG_QUIET,
     .doc = "The passer may stand up to half of this to either side of `passer`."},
    {DG_THOUSANDTHS(struct dg_passing_field, pocket_depth_m, DG_RANGE_POCKET_M), .flags = DG_QUIET,
     .doc = "And up to half of this ahead of it or behind it."},
};

#define CONSTANT(member, ...)                                                                      \
    DG_MILLIONTHS(struct dg_passing_physics, member, __VA_ARGS__), .flags = DG_DEFAULTED
static const struct dg_field physics_fields[] = {
    {CONSTANT(drag_per_m, DG_RANGE_FOOTBALL_DRAG_PER_M),
     .doc = "In the `magnus` flight, drag is this times the square of the speed."},
    {CONSTANT(magnus, DG_RANGE_MAGNUS),
     .doc = "In that flight, the drift is this times the cross product of spin and velocity."},
    {CONSTANT(linear_damping, DG_RANGE_DAMPING),
     .doc = "In `basic`, the share of horizontal speed lost each second; half that of vertical."},
    {CONSTANT(angular_damping, DG_RANGE_DAMPING), .doc = "The share of spin lost each second."},
    {CONSTANT(restitution, DG_RANGE_RESTITUTION),
     .doc = "The share of its vertical speed that a bounce keeps."},
    {CONSTANT(friction, DG_RANGE_KEPT),
     .doc = "The share of its horizontal speed that a bounce keeps."},
    {CONSTANT(ball_radius_m, DG_RANGE_BALL_RADIUS_M), .doc = "For the ground and targets."},
    {CONSTANT(release_height_m, DG_RANGE_RELEASE_HEIGHT_M), .doc = "Above the passer."},
    {CONSTANT(throw_min_m_s, DG_RANGE_THROW_M_S), .doc = "The speed at power 0."},
    {CONSTANT(throw_max_m_s, DG_RANGE_THROW_M_S), .doc = "The speed at power 100."},
};
static const struct dg_schema physics_schema = {DG_SCHEMA("passing physics", physics_fields)};

static const char *const flight_names[] = {"magnus", "basic", NULL};

static const struct dg_field rules_fields[] = {
    {DG_ENUM(struct dg_passing_rules, flight, "flight", flight_names), .flags = DG_DEFAULTED,
     .doc = "Drag and the spiral's drift, or plain damping."},
    {DG_OBJECT(struct dg_passing_rules, physics, "physics", physics_schema), .flags = DG_DEFAULTED,
     .doc = "The constants of the throw and the ball's flight."},
    {DG_ENUM(struct dg_passing_rules, contact, "contact", dg_authority_names),
     .flags = DG_DEFAULTED, .doc = "Who picks a throw's velocity and spin."},
    {DG_ENUM(struct dg_passing_rules, judge, "judge", dg_authority_names), .flags = DG_DEFAULTED,
     .doc = "Who decides `target` and `score`."},
    {DG_WHOLE(struct dg_passing_rules, claim_score_max, DG_RANGE_SCORE), .flags = DG_DEFAULTED,
     .doc = "The highest `score` that a judging client may claim."},
};

#define STATED(member) DG_IF(struct dg_swipe, has_##member)
/* What a throw and its result have in common. */
#define RELEASE_FIELDS(swipe_flags)                                                                \
    {DG_HUNDREDTHS(struct dg_swipe, dx_px, DG_RANGE_SWIPE_PX),                                     \
     .flags = DG_ROUND_FIRST | (swipe_flags), .doc = "The swipe's move to the right."},            \
        {DG_HUNDREDTHS(struct dg_swipe, dy_px, DG_RANGE_SWIPE_PX),                                 \
         .flags = DG_ROUND_FIRST | (swipe_flags),                                                  \
         .doc = "Its move down the screen, so negative for an upward swipe."},                     \
        {DG_HUNDREDTHS(struct dg_swipe, duration_ms, 0, DG_SWIPE_MS_MAX),                          \
         .flags = DG_ROUND_FIRST | (swipe_flags),                                                  \
         .doc = "How long it took. A throw with `velocity_m_s` needs no swipe."},                  \
        {DG_THOUSANDTHS(struct dg_swipe, passer_dx_m, DG_RANGE_PASSER_MOVE_M), .flags = DG_QUIET,  \
         .doc = "How far right of the field's `passer` the passer stands, within the pocket."},    \
        {DG_THOUSANDTHS(struct dg_swipe, passer_dz_m, DG_RANGE_PASSER_MOVE_M), .flags = DG_QUIET,  \
         .doc = "How far downfield of it."},                                                       \
        {DG_OBJECT(struct dg_swipe, velocity_m_s, "velocity_m_s", dg_vec3_schema),                 \
         STATED(velocity_m_s),                                                                     \
         .doc = "In place of the swipe's. Only if the rule `contact` is `client`."},               \
        {DG_OBJECT(struct dg_swipe, spin_rad_s, "spin_rad_s", dg_vec3_schema), STATED(spin_rad_s), \
         .doc = "In place of the swipe's. Only if the rule `contact` is `client`."}

static const struct dg_field release_fields[] = {RELEASE_FIELDS(0)};
static const struct dg_schema release_schema = {DG_SCHEMA("release", release_fields)};

static const struct dg_field swipe_fields[] = {
    RELEASE_FIELDS(DG_DEFAULTED),
    {DG_TEXT(struct dg_swipe, target, "target"), STATED(target),
     .doc = "Ignored unless the rule `judge` is `client`; then any name, or empty if incomplete."},
    {DG_WHOLE(struct dg_swipe, score, DG_RANGE_ANY_CLAIM), STATED(score),
     .doc = "Ignored unless the rule `judge` is `client`; then 0 to `claim_score_max`."},
};

static const struct dg_field points_fields[] = {
    {DG_THOUSANDTHS(struct dg_pass_points, accuracy, 0, 100),
     .doc = "100 through the centre, falling to 0 at the rim."},
    {DG_THOUSANDTHS(struct dg_pass_points, distance, 0, 50),
     .doc = "A point for each yard that the target stands downfield."},
    {DG_THOUSANDTHS(struct dg_pass_points, power, 0, 20),
     .doc = "20 for power 50 to 80, or else 10."},
    {DG_THOUSANDTHS(struct dg_pass_points, spiral, 0, 30), .doc = "1.5 for each rad/s of spiral."},
};
static const struct dg_schema points_schema = {DG_SCHEMA("pass points", points_fields)};

static const struct dg_field pass_fields[] = {
    {DG_OBJECT(struct dg_pass, swipe, "swipe", release_schema), .flags = DG_INLINE,
     .doc = "The throw's."},
    {DG_THOUSANDTHS(struct dg_pass, power, 0, 100),
     .doc = "From the swipe's pace, or the stated speed."},
    {DG_THOUSANDTHS(struct dg_pass, tilt, -3.142, 3.142),
     .doc = "The swipe's angle from straight up, in radians, positive to the right."},
    {DG_OBJECT(struct dg_pass, launch, "launch", dg_vec3_schema), .doc = "The velocity, in m/s."},
    {DG_OBJECT(struct dg_pass, spin, "spin", dg_vec3_schema),
     .doc = "In rad/s; `z` is the spiral."},
    {DG_OBJECT(struct dg_pass, impulse, "impulse", dg_vec3_schema),
     .doc = "Mass times launch, in newton seconds."},
    {DG_TARGET_HIT(struct dg_pass), .doc = "The first target that the ball touched."},
    {DG_OBJECT(struct dg_pass, points, "points", points_schema),
     .doc = "The score's four parts; all 0 for a miss."},
    {DG_HUNDREDTHS(struct dg_pass, distance_m, 0, 1000), .doc = "From the passer to the landing."},
    {DG_HUNDREDTHS(struct dg_pass, target_distance_ft, 0, DG_TARGET_DISTANCE_FT_MAX),
     .doc = "From the passer to that target, over the ground; leaderboards rank by it."},
    {DG_BOUNCES(struct dg_pass)},
    {DG_LANDING_S(struct dg_pass)},
    {DG_PATH_S(struct dg_pass)},
};

static void preset_field(void *field) {
    memset(field, 0, sizeof(union dg_place));
}

const struct dg_game_schemas dg_passing_schemas = {
    .place = {DG_SCHEMA("field", field_fields), .preset = preset_field},
    .rules = {DG_SCHEMA("passing rules", rules_fields)},
    .input = {DG_SCHEMA("throw", swipe_fields)},
    .detail = {DG_SCHEMA("pass", pass_fields)},
};
