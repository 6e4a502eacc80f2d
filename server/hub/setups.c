#include "server/hub/setups.h"

#include "proto/binary.h"
#include "server/hub/hub.h"

struct shared_setup {
    struct dg_setup setup;
    struct digest digest; /* Of its encoding, which has no padding to differ in. */
    int32_t holders;
    UT_hash_handle hh;
};

const struct dg_setup *setup_share(struct server *server, const struct dg_setup *setup) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_binary_write(&dg_setup_schema, setup, 0, &out);
    struct digest digest = digest_keyed(server->digest_key, bytes, out.length);
    struct shared_setup *shared;
    HASH_FIND(hh, server->setups, &digest, sizeof digest, shared);
    if (!shared) {
        shared = must_allocate(sizeof *shared);
        shared->setup = *setup;
        shared->digest = digest;
        HASH_ADD(hh, server->setups, digest, sizeof digest, shared);
    }
    shared->holders++;
    return &shared->setup;
}

void setup_release(struct server *server, const struct dg_setup *setup) {
    if (!setup) return;
    struct shared_setup *shared = CONTAINER_OF(setup, struct shared_setup, setup);
    if (--shared->holders) return;
    HASH_DEL(server->setups, shared);
    free(shared);
}

static enum dg_error refuse_park(const struct server *server, int32_t game, const char *name,
                                 struct dg_problem *problem) {
    dg_problem_set(problem, "park: \"%s\" is not one of", name);
    const struct dg_setup *known;
    for (int32_t i = 0; (known = catalog_at(server->catalog, game, i)); i++) {
        dg_problem_set(problem, "%s%s %s", problem->text, i ? "," : "", known->place.name);
    }
    return DG_NO_SUCH_PARK;
}

static bool within_bound(const char *rule, bool chosen, int32_t value, int32_t bound,
                         struct dg_problem *problem) {
    return !chosen || value <= bound ||
           dg_problem_set(problem, "rules.%s: %d is above this server's limit of %d", rule, value,
                          bound);
}

enum dg_error setup_choose(const struct server *server, int32_t game,
                           const struct dg_choices *choices, struct dg_setup *setup,
                           struct dg_problem *problem) {
    const struct dg_setup *offered = catalog_find(server->catalog, game, choices->park);
    if (!offered) return refuse_park(server, game, choices->park, problem);
    const struct dg_rule_choices *rules = &choices->rules;
    const struct dg_room_rules *bounds = &server->options.limits.rules_max;
#define WITHIN(rule)                                                                               \
    &&within_bound(#rule, rules->has_##rule, rules->values.rule, bounds->rule, problem)
    if (!(true DG_ROOM_RULES(WITHIN))) return DG_BAD_MESSAGE;
    *setup = *offered;
    dg_rule_choices_apply(rules, &setup->rules.room);
    return DG_OK;
}

bool setup_is_standard(const struct server *server, const struct dg_setup *setup) {
    const struct dg_setup *offered = catalog_find(server->catalog, setup->game, setup->place.name);
    return offered && !memcmp(&offered->rules.room, &setup->rules.room, sizeof setup->rules.room);
}
