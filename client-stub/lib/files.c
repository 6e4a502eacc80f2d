/* Reads a studio's park and rules files as the server does. */
#include "dinger/client.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/text.h"

#include <cjson/cJSON.h>
#include <string.h>

typedef bool setup_reader(const cJSON *json, struct dg_setup *setup, struct dg_problem *problem);

static bool read_into(struct dg_setup *setup, struct dg_setup draft, setup_reader *read,
                      const char *text, char *problem) {
    struct dg_problem cause;
    cJSON *json = dg_json_parse(text ? text : "", text ? strlen(text) : 0, &cause);
    bool is_read = json && (dg_game(draft.game) ? read(json, &draft, &cause)
                                                : dg_problem_set(&cause, "the setup has no game"));
    cJSON_Delete(json);
    if (is_read) *setup = draft;
    if (!is_read && problem) dg_text_copy(problem, DG_CLIENT_TEXT_BYTES, cause.text);
    return is_read;
}

bool dg_setup_read_place(struct dg_setup *setup, const char *json, char *problem) {
    return read_into(setup, (struct dg_setup){0}, dg_place_read, json, problem);
}

bool dg_setup_read_rules(struct dg_setup *setup, const char *json, char *problem) {
    return read_into(setup, *setup, dg_rules_read, json, problem);
}
