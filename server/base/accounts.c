#include "server/base/accounts.h"

#include "proto/messages.h"
#include "proto/text.h"
#include "server/base/codes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void account_digest(const char *account, char digest[ACCOUNT_DIGEST_BYTES]) {
    secret_format(digest_of_texts((const char *[]){"account digest", account, NULL}).bytes, digest);
}

int64_t account_key_of_digest(const char *digest) {
    char first[17];
    snprintf(first, sizeof first, "%.16s", digest);
    return (int64_t)(strtoull(first, NULL, 16) >> 1) | 1;
}

int64_t account_key(const char *account) {
    if (!*account) return 0;
    char digest[ACCOUNT_DIGEST_BYTES];
    account_digest(account, digest);
    return account_key_of_digest(digest);
}

bool team_erase_player(struct dg_player *players, int32_t count, int32_t id) {
    for (struct dg_player *player = players; player < players + count; player++) {
        if (player->id != id) continue;
        bool changes = strcmp(player->name, ERASED_NAME) != 0 || *player->data || player->namesake;
        DG_TEXT_COPY(player->name, ERASED_NAME);
        player->data[0] = '\0';
        /* The number would show that the name was a team-mate's too. */
        player->namesake = 0;
        return changes;
    }
    return false;
}

static bool erase_from(struct dg_team *team, int32_t id) {
    return team_erase_player(team->players, team->count, id);
}

bool event_erase_player(struct dg_event *event, int32_t id) {
    switch (event->type) {
    case DG_EVENT_ROSTER:
        return erase_from(&event->as.roster.team, id);
    case DG_EVENT_STARTED:
        return erase_from(&event->as.started.team, id);
    case DG_EVENT_ENDED:
        return erase_from(&event->as.ended.team, id) || erase_from(&event->as.ended.overflow, id);
    case DG_EVENT_RESULT:
        if (event->as.result.player != id || !*event->as.result.data) return false;
        event->as.result.data[0] = '\0';
        return true;
    default:
        return false;
    }
}

bool event_bytes_erase_players(const uint8_t *bytes, size_t length, const int32_t *ids,
                               size_t count, struct dg_buffer *out) {
    struct dg_event event;
    struct dg_problem problem;
    if (!count || !dg_event_read(&event, DG_DIALECT_BINARY, bytes, length, &problem)) return false;
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) has_changed |= event_erase_player(&event, ids[i]);
    if (has_changed) dg_event_write(&event, DG_DIALECT_BINARY, out);
    return has_changed;
}
