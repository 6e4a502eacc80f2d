/* How an account is named where its id must not be kept, and what erasing it leaves of a player. */
#ifndef DG_SERVER_BASE_ACCOUNTS_H
#define DG_SERVER_BASE_ACCOUNTS_H

#include "dinger/match.h"
#include "proto/buffer.h"

#define ERASED_NAME "Erased player"

enum { ACCOUNT_DIGEST_BYTES = 33 };

/* One-way, as 32 hex digits. */
void account_digest(const char *account, char digest[ACCOUNT_DIGEST_BYTES]);
/* An account's key is 62 bits of its digest, and is positive. The empty account's is 0. */
int64_t account_key(const char *account);
int64_t account_key_of_digest(const char *digest);

/* These take out the name and data of the player with this id, and leave the figures that a replay
 * needs. Each returns whether it changed anything. */
bool team_erase_player(struct dg_player *players, int32_t count, int32_t id);
bool event_erase_player(struct dg_event *event, int32_t id);
/* For an event in the binary dialect, and any number of players. It writes to `out` only if the
 * event has changed. Bytes that are no event are left as they are. */
bool event_bytes_erase_players(const uint8_t *bytes, size_t length, const int32_t *ids,
                               size_t count, struct dg_buffer *out);

#endif
