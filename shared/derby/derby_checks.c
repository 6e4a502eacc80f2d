/* What the derby refuses. Each field's own range is in derby_fields.c. The checks written out here
 * are those that compare one value with another, or with the rules. */
#include "shared/derby/derby.h"
#include "shared/derby/ranges.h"
#include "shared/games.h"
#include "shared/validation.h"

static bool check_wall_point(const struct dg_park *park, int32_t i, struct dg_objection *error) {
    double spray_deg = dg_thousandths(park->wall[i].spray_deg);
    if (i == 0 && spray_deg != -45) {
        return dg_invalid(error, "wall", "is the first point, so its spray_deg must be -45");
    }
    if (i > 0 && spray_deg < dg_thousandths(park->wall[i - 1].spray_deg)) {
        return dg_invalid(error, "wall", "has a lower spray_deg than the point before it");
    }
    if (i > 0 && spray_deg == dg_thousandths(park->wall[i - 1].spray_deg)) {
        if (dg_abs(spray_deg) == 45) {
            return dg_invalid(error, "wall", "makes a step on a foul line, where the wall ends");
        }
        if (spray_deg == dg_thousandths(park->wall[i - 2].spray_deg)) {
            return dg_invalid(error, "wall", "is the third point at one spray_deg; a step has two");
        }
    }
    if (i == park->wall_count - 1 && spray_deg != 45) {
        return dg_invalid(error, "wall", "is the last point, so its spray_deg must be 45");
    }
    return true;
}

static bool check_park(const struct dg_park *park, struct dg_objection *error) {
    if (!dg_validate(&dg_derby_schemas.place, park, error)) return false;
    for (int32_t i = 0; i < park->wall_count; i++) {
        if (!check_wall_point(park, i, error)) return dg_invalid_item(error, i);
    }
    return !park->has_scoreboard || park->scoreboard.top_ft > park->scoreboard.bottom_ft ||
           dg_invalid(error, "scoreboard.top_ft", "must be above bottom_ft");
}

static bool check_zone(const struct dg_zone_ranges *zone, const char *name,
                       struct dg_objection *error) {
    return (zone->exit_mph_min <= zone->exit_mph_max ||
            dg_invalid(error, name, "has an exit_mph_min above its exit_mph_max")) &&
           (zone->launch_deg_min <= zone->launch_deg_max ||
            dg_invalid(error, name, "has a launch_deg_min above its launch_deg_max"));
}

bool dg_derby_check_setup(const struct dg_setup *setup, struct dg_objection *error) {
    const struct dg_derby_rules *rules = &setup->rules.game.derby;
    return check_park(&setup->place.park, error) &&
           dg_validate(&dg_derby_schemas.rules, rules, error) &&
           check_zone(&rules->zones[DG_ZONE_PERFECT], "zones.perfect", error) &&
           check_zone(&rules->zones[DG_ZONE_NICE], "zones.nice", error) &&
           check_zone(&rules->zones[DG_ZONE_SOUR], "zones.sour", error);
}

bool dg_derby_check_traits(const struct dg_setup *setup, const struct dg_traits *traits,
                           struct dg_objection *error) {
    return (traits->batter_curve == 0 ||
            dg_require_range(error, "batter_curve", "is outside what the rules allow",
                             traits->batter_curve, 1, setup->rules.game.derby.batter_curve_max)) &&
           dg_validate(&dg_traits_schema, traits, error);
}

static bool check_hand_built(const struct dg_swing *swing, struct dg_objection *error) {
    const char *needed = "is needed by a swing that has no zone";
    return (swing->has_exit_mph || dg_invalid(error, "exit_mph", needed)) &&
           (swing->has_launch_deg || dg_invalid(error, "launch_deg", needed)) &&
           (!swing->has_curve ||
            dg_require_range(error, "curve", NULL, swing->curve, DG_RANGE_CURVE)) &&
           (!swing->has_gravity ||
            dg_require_range(error, "gravity", NULL, swing->gravity, DG_RANGE_GRAVITY));
}

bool dg_derby_check_offline_input(const union dg_input *input, struct dg_objection *error) {
    struct dg_swing swing = input->swing;
    if (swing.zone == DG_ZONE_NONE && !check_hand_built(&swing, error)) return false;
    /* Offline, a swing's claims are clamped rather than refused. */
    swing.has_distance_ft = swing.has_score = false;
    return dg_validate(&dg_derby_schemas.input, &swing, error);
}

static bool check_contact_value(const struct dg_derby_rules *rules, const char *field, double value,
                                double min, double max, struct dg_objection *error) {
    if (rules->contact == DG_BY_CLIENT) {
        return dg_require_range(error, field, "is outside the zone's range", dg_hundredths(value),
                                dg_hundredths(min), dg_hundredths(max));
    }
    *error = (struct dg_objection){
        field, "needs the rule contact to be client; the server draws it", -1, true, min, max};
    return false;
}

static bool check_contact(const struct dg_derby_rules *rules, const struct dg_swing *swing,
                          struct dg_objection *error) {
    const struct dg_zone_ranges *zone = &rules->zones[swing->zone];
    return (!swing->has_exit_mph ||
            check_contact_value(rules, "exit_mph", swing->exit_mph, zone->exit_mph_min,
                                zone->exit_mph_max, error)) &&
           (!swing->has_launch_deg ||
            check_contact_value(rules, "launch_deg", swing->launch_deg, zone->launch_deg_min,
                                zone->launch_deg_max, error)) &&
           (!swing->has_spray_deg || check_contact_value(rules, "spray_deg", swing->spray_deg,
                                                         DG_RANGE_SWING_SPRAY_DEG, error));
}

static bool check_claims(const struct dg_derby_rules *rules, const struct dg_swing *swing,
                         struct dg_objection *error) {
    const char *too_much = "is outside what the rules let a client claim";
    if (swing->has_home_run && swing->home_run && swing->has_fair && !swing->fair) {
        return dg_invalid(error, "fair", "cannot be false for a home run");
    }
    return (!swing->has_distance_ft ||
            dg_require_range(error, "distance_ft", too_much, swing->distance_ft, 0,
                             rules->claim_distance_ft_max)) &&
           (!swing->has_score ||
            dg_require_range(error, "score", too_much, swing->score, 0, rules->claim_score_max));
}

bool dg_derby_check_input(const struct dg_setup *setup, const union dg_input *input,
                          struct dg_objection *error) {
    const struct dg_derby_rules *rules = &setup->rules.game.derby;
    const struct dg_swing *swing = &input->swing;
    /* A client that may claim any verdict gains nothing from any launch. */
    bool is_free = rules->contact == DG_BY_CLIENT && rules->judge == DG_BY_CLIENT;
    if (swing->zone < DG_ZONE_PERFECT || swing->zone > DG_ZONE_NONE) {
        return dg_invalid(error, "zone", "must be perfect, nice, sour, miss or none");
    }
    if (swing->zone == DG_ZONE_NONE && !is_free) {
        return dg_invalid(error, "zone",
                          "can be none only if the rules contact and judge are client");
    }
    if (swing->zone != DG_ZONE_MISS) {
        if (!is_free && !check_contact(rules, swing, error)) return false;
        if (rules->judge == DG_BY_CLIENT && !check_claims(rules, swing, error)) return false;
    }
    return dg_derby_check_offline_input(input, error);
}
