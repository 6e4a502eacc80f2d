#include "server/store/credits.h"

#include "server/base/memory.h"

struct credit credit_of_player(const struct dg_player *player) {
    return (struct credit){player->id, player->score, player->turns, player->successes,
                           .longest_ft = player->longest_ft};
}

struct credit credit_of_result(const struct dg_result *result) {
    struct dg_player player = {.id = result->player};
    dg_player_credit(&player, result);
    struct credit credit = credit_of_player(&player);
    credit.perfects = dg_game(result->game)->summarize(&result->play).perfect;
    if (credit.longest_ft > 0) credit.longest_turn = result->turn;
    return credit;
}

void credit_add(struct credit *sum, const struct credit *later) {
    sum->score = dg_score_add(sum->score, later->score);
    sum->turns = dg_score_add(sum->turns, later->turns);
    sum->successes = dg_score_add(sum->successes, later->successes);
    sum->perfects = dg_score_add(sum->perfects, later->perfects);
    if (later->longest_ft <= sum->longest_ft) return;
    sum->longest_ft = later->longest_ft;
    sum->longest_turn = later->longest_turn;
}

struct result_run *result_run_extend(struct result_run *run, int64_t previous_event, int64_t event,
                                     const struct credit *credit, int32_t team_score) {
    if (!run || run->last_event != previous_event) {
        free(run);
        run = must_allocate(sizeof *run);
        run->after_event = previous_event;
    }
    run->last_event = event;
    run->team_score = team_score;
    for (int32_t i = 0; i < run->count; i++) {
        if (run->credits[i].player != credit->player) continue;
        credit_add(&run->credits[i], credit);
        return run;
    }
    run = must_resize(run, sizeof *run + (size_t)(run->count + 1) * sizeof *credit);
    run->credits[run->count++] = *credit;
    return run;
}
