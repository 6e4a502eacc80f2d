/* What passing refuses. Each field's own range is in passing_fields.c. The checks written out here
 * are those that compare one value with another, or with the rules. */
#include "shared/exact.h"
#include "shared/passing/football.h"
#include "shared/passing/passing.h"
#include "shared/validation.h"

bool dg_passing_check_setup(const struct dg_setup *setup, struct dg_objection *error) {
    const struct dg_passing_physics *physics = &setup->rules.game.passing.physics;
    return dg_validate(&dg_passing_schemas.place, &setup->place, error) &&
           dg_validate(&dg_passing_schemas.rules, &setup->rules.game, error) &&
           (physics->throw_min_m_s <= physics->throw_max_m_s ||
            dg_invalid(error, "physics", "has a throw_min_m_s above its throw_max_m_s"));
}

/* Traits are a batter's, and change nothing here. */
bool dg_passing_check_traits(const struct dg_setup *setup, const struct dg_traits *traits,
                             struct dg_objection *error) {
    (void)setup, (void)traits, (void)error;
    return true;
}

/* To hundredths, so that a vector at the limit is not refused for the rounding of its parts. */
static double size_of(struct dg_vec3 vector) {
    return dg_hundredths(dg_length(dg_vec3_thousandths(vector)));
}

static bool check_swipe(const struct dg_swipe *swipe, struct dg_objection *error) {
    return (dg_hundredths(swipe->dx_px) != 0 || dg_hundredths(swipe->dy_px) != 0 ||
            dg_invalid(error, "dx_px", "and dy_px are both 0, so the swipe has no length")) &&
           dg_require_range(error, "duration_ms", NULL, dg_hundredths(swipe->duration_ms),
                            DG_RANGE_SWIPE_MS);
}

bool dg_passing_check_offline_input(const union dg_input *input, struct dg_objection *error) {
    struct dg_swipe swipe = input->swipe;
    swipe.has_score = false; /* Offline, a claim is clamped rather than refused. */
    if (!dg_validate(&dg_passing_schemas.input, &swipe, error)) return false;
    if (swipe.has_spin_rad_s && !dg_require_range(error, "spin_rad_s", "is too fast",
                                                  size_of(swipe.spin_rad_s), DG_RANGE_SPIN_RAD_S)) {
        return false;
    }
    if (!swipe.has_velocity_m_s) return check_swipe(&swipe, error);
    return dg_require_range(error, "velocity_m_s", "is too fast", size_of(swipe.velocity_m_s),
                            DG_RANGE_THROW_M_S);
}

static bool check_in_pocket(const char *field, double move_m, double pocket_m,
                            struct dg_objection *error) {
    double reach_m = dg_thousandths(pocket_m) / 2;
    return dg_require_range(error, field, "is outside the field's pocket", dg_thousandths(move_m),
                            0 - reach_m, reach_m);
}

static bool check_contact(const struct dg_passing_rules *rules, const struct dg_swipe *swipe,
                          struct dg_objection *error) {
    if (rules->contact != DG_BY_CLIENT) {
        const char *reason = "needs the rule contact to be client; the swipe gives it";
        return (!swipe->has_velocity_m_s || dg_invalid(error, "velocity_m_s", reason)) &&
               (!swipe->has_spin_rad_s || dg_invalid(error, "spin_rad_s", reason));
    }
    /* A client that may claim any verdict gains nothing from any speed. */
    return !swipe->has_velocity_m_s || rules->judge == DG_BY_CLIENT ||
           dg_require_range(error, "velocity_m_s", "has a speed that the rules do not allow",
                            size_of(swipe->velocity_m_s),
                            dg_hundredths(rules->physics.throw_min_m_s),
                            dg_hundredths(rules->physics.throw_max_m_s));
}

bool dg_passing_check_input(const struct dg_setup *setup, const union dg_input *input,
                            struct dg_objection *error) {
    const struct dg_passing_field *field = &setup->place.field;
    const struct dg_passing_rules *rules = &setup->rules.game.passing;
    const struct dg_swipe *swipe = &input->swipe;
    return dg_passing_check_offline_input(input, error) &&
           check_in_pocket("passer_dx_m", swipe->passer_dx_m, field->pocket_width_m, error) &&
           check_in_pocket("passer_dz_m", swipe->passer_dz_m, field->pocket_depth_m, error) &&
           check_contact(rules, swipe, error) &&
           (!swipe->has_score || rules->judge != DG_BY_CLIENT ||
            dg_require_range(error, "score", "is outside what the rules let a client claim",
                             swipe->score, 0, rules->claim_score_max));
}
