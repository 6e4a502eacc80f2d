#include "server/http/new_room.h"

#include "proto/text.h"
#include "server/rules/identity.h"

static const struct dg_field account_fields[] = {
    {.kind = DG_KIND_TEXT, .size = DG_TICKET_CLAIM_BYTES, .min = 1}};
static const struct dg_schema account_schema = {DG_SCHEMA("account", account_fields)};

static const struct dg_field new_room_fields[] = {
    {DG_OBJECT(struct new_room, plan, "plan", dg_room_plan_schema), .flags = DG_INLINE},
    {DG_LIST(struct new_room, accounts, account_count, "accounts", account_schema, 1),
     .flags = DG_QUIET, .doc = "Only these may sit, and their seats are kept for them."},
    {DG_TEXT(struct new_room, host, "host"), .min = 1, .flags = DG_QUIET,
     .doc = "The account that is host."},
    {DG_INT(struct new_room, matches_max, "matches_max", 1, INT32_MAX), .flags = DG_QUIET,
     .doc = "The room closes after this many matches."},
    {DG_WORD(struct new_room, seed, "seed"), DG_IF(struct new_room, has_seed),
     .doc = "Rooms with one seed have the same luck, turn for turn."},
    {DG_TEXT(struct new_room, board, "board"), .min = 1, .flags = DG_QUIET,
     .doc = "The room's matches rank on this named board, and no other."},
};
const struct dg_schema new_room_schema = {DG_SCHEMA("new room", new_room_fields)};

bool new_room_terms(const struct new_room *room, bool has_tickets, struct room_terms *terms,
                    struct dg_problem *problem) {
    *terms = (struct room_terms){room->plan.choices, .matches_max = room->matches_max,
                                 room->has_seed, room->seed};
    DG_TEXT_COPY(terms->board, room->board);
    terms->fixes_data = *room->plan.data != '\0';
    for (int32_t i = 0; i < room->account_count; i++) {
        uint64_t person = identity_of_account(room->accounts[i]);
        if (terms_keep_seat_for(terms, person))
            return dg_problem_set(problem, "accounts[%d]: is there twice", i);
        terms->accounts[terms->account_count++] = person;
    }
    uint64_t host = *room->host ? identity_of_account(room->host) : 0;
    if (host && terms->account_count && !terms_keep_seat_for(terms, host))
        return dg_problem_set(problem, "host: is not one of the accounts");
    terms->host = host;
    if (terms_keep_seats(terms) && !has_tickets) {
        return dg_problem_set(problem,
                              "%s: this server knows no accounts; give it --ticket-secret-file",
                              host ? "host" : "accounts");
    }
    const struct dg_rule_choices *rules = &room->plan.choices.rules;
    return !rules->has_seats || rules->values.seats >= terms->account_count ||
           dg_problem_set(problem, "rules.seats: %d is fewer than the %d accounts",
                          rules->values.seats, terms->account_count);
}
