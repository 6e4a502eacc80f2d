#include "client-stub/cli/play/aim.h"

#include "proto/json.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* An aim that holds still is sent again, since a relay may be lost. */
enum { CHANGE_MS_MIN = 50, REPEAT_MS = 500, SHOWN_MS = 3000 };

void aim_share(struct shared_aim *shared, struct dg_client *client, double aim, int64_t now_ms) {
    int64_t wait_ms = aim == shared->sent ? REPEAT_MS : CHANGE_MS_MIN;
    if (!dg_client_my_turn(client) || now_ms < shared->sent_ms + wait_ms) return;
    char data[32];
    snprintf(data, sizeof data, "{\"aim\":%.2f}", aim);
    dg_client_relay(client, data, 0);
    shared->sent = aim;
    shared->sent_ms = now_ms;
}

void aim_hear(struct shared_aim *shared, const struct dg_client *client,
              const struct dg_relay *relay, int64_t now_ms) {
    if (relay->player != dg_client_match(client)->next.player) return;
    struct dg_problem ignored;
    cJSON *json = dg_json_parse(relay->data, strlen(relay->data), &ignored);
    double aim = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(json, "aim"));
    cJSON_Delete(json);
    if (!(fabs(aim) <= 1)) return;
    shared->heard = aim;
    shared->heard_ms = now_ms;
    shared->heard_from = relay->player;
}

const struct dg_player *aim_batter(const struct shared_aim *shared, const struct dg_client *client,
                                   int64_t now_ms) {
    const struct dg_match *match = dg_client_match(client);
    int32_t place = dg_team_find(&match->team, shared->heard_from);
    bool is_shown = place >= 0 && shared->heard_from == match->next.player &&
                    now_ms < shared->heard_ms + SHOWN_MS;
    return is_shown ? &match->team.players[place] : NULL;
}
