/* Which accounts a match's events name, and how one is taken out of a match.
 *
 * `accounts` has a row for each player of a live room who came with a ticket. `appearances` has one
 * for each of those who had a seat during a match, even if they left without a turn. Both have the
 * account's key and the time at which the seat was taken. An erasure covers the seats that were
 * taken before it, and leaves their keys NULL. All of this works in the caller's transaction. */
#ifndef DG_SERVER_STORE_APPEARANCES_H
#define DG_SERVER_STORE_APPEARANCES_H

#include "server/store/record.h"

/* The values of `erasures.stage`, in the order in which an erasure goes through them. */
enum erasure_stage { STAGE_DONE, STAGE_SEATS, STAGE_LOBBIES, STAGE_LOG };

/* The time of the latest erasure of the account with this digest, or 0. */
int64_t erased_at_ms(struct database *database, const char *digest);

/* A player of the running match whose first event is `match`. It does nothing without an account.
 */
void appearances_note(struct database *database, int64_t match, int32_t player);

/* Erases the player from a finished match's rows, and queues that for its events and its records.
 */
void appearances_erase(const struct transaction *transaction, int64_t match, int32_t player);
/* Erases the player from a live room's rows. Its running match must have been counted. */
void appearances_erase_in_room(struct database *database, int64_t room, int32_t player);
/* Queues the erasing of a room's events, from `last_event` back to the end of the match before. */
void appearances_queue_run(struct database *database, int64_t room, int64_t last_event,
                           int32_t player);

/* The players of the match with this id whom an erasure covers, whether or not it has reached them.
 * The caller frees the list. */
int32_t *appearances_erased(struct database *database, const char *match, size_t *count);

/* A match's appearances as its summary carries them. */
void appearances_write(struct database *database, int64_t match, struct dg_buffer *out);
/* Moves the cursor past them, and returns whether they are well formed. */
bool appearances_skip(struct dg_cursor *in);
/* Stores those of a summary that has arrived, once the match has its rows. Any that an erasure
 * covers is erased at once, and the stream's copy is queued for rewriting. */
void appearances_apply(const struct transaction *transaction, int64_t match, struct dg_cursor in);

#endif
