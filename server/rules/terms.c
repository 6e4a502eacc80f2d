#include "server/rules/terms.h"

#include "proto/text.h"

bool terms_keep_seats(const struct room_terms *terms) {
    return terms->account_count || terms->host;
}

bool terms_keep_seat_for(const struct room_terms *terms, uint64_t person) {
    for (int32_t i = 0; i < terms->account_count; i++) {
        if (terms->accounts[i] == person) return true;
    }
    return terms->host == person;
}

static bool keeps_rule(const char *rule, bool is_contested, int32_t fixed, int32_t asked,
                       struct dg_problem *problem) {
    return !is_contested || fixed == asked ||
           dg_problem_set(problem, "rules.%s: the organiser has fixed it at %d", rule, fixed);
}

enum dg_error terms_check_choices(const struct room_terms *terms, const struct dg_choices *asked,
                                  struct dg_problem *problem) {
    const struct dg_rule_choices *fixed = &terms->fixed.rules, *rules = &asked->rules;
    if (*terms->fixed.park && *asked->park &&
        !dg_text_equal_caseless(terms->fixed.park, asked->park)) {
        return dg_refuse(problem, DG_TERMS_FIXED, "park: the organiser has fixed it at \"%s\"",
                         terms->fixed.park);
    }
    if (rules->has_seats && rules->values.seats < terms->account_count)
        return dg_refuse(problem, DG_TERMS_FIXED, "rules.seats: the organiser keeps %d seats",
                         terms->account_count);
#define KEPT(rule)                                                                                 \
    &&keeps_rule(#rule, fixed->has_##rule && rules->has_##rule, fixed->values.rule,                \
                 rules->values.rule, problem)
    return (true DG_ROOM_RULES(KEPT)) ? DG_OK : DG_TERMS_FIXED;
}
