/* A finished match as two records: its summary, which every node keeps, and its events.
 *
 * Matches are listed in the order of `finish`. In a cluster that is the position of the match's
 * first record in the stream, and its row is then `placed`. A record that is published again
 * carries that position, so the order outlives the stream. Until a node's own match is placed, its
 * `finish` is above FORMAT_UNPLACED. Another node's match has a negative `first_event`, and no
 * events here. */
#ifndef DG_SERVER_STORE_MATCH_RECORDS_H
#define DG_SERVER_STORE_MATCH_RECORDS_H

#include "server/store/event_rows.h"
#include "server/store/record.h"

/* Renumbers the matches that no stream has placed, when a server joins or leaves a cluster.
 * One that leaves also puts its backlog on the boards. */
void match_records_renumber(struct database *database, bool is_clustered);

/* Takes the next event from a part of a match's events. The parts, and the events in each, go from
 * the newest to the oldest, whose `previous` is 0. The row's bytes are the part's. */
bool match_part_next(struct dg_cursor *part, struct event_row *row);

/* Writes a part of this match's events again, without the players whom an erasure covers. Returns
 * false if the part is malformed. */
bool match_part_rewrite(struct database *database, const char *id, struct dg_cursor part,
                        struct dg_buffer *out);

/* For the table of kinds. */
record_applier match_apply;
record_writer match_write, match_write_events;

#endif
