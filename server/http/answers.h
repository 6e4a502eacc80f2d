/* Describes the JSON answers that are put together from several parts. These have no struct, and
 * serve only OpenAPI. A part that has a description of its own is included, and not repeated. */
#ifndef DG_SERVER_ANSWERS_H
#define DG_SERVER_ANSWERS_H

#include "proto/schema.h"

extern const struct dg_schema ok_answer, failure_answer, document_answer, parks_answer,
    boards_answer, summary_answer, matches_answer, feed_answer, replay_answer, status_answer,
    nodes_answer, room_answer, room_page_answer, room_detail_answer, account_answer,
    perfects_answer, bans_answer, erasure_answer;

/* The JSON Schema of a value that has a form of its own, as text. */
const char *answers_custom_form(const struct dg_custom_codec *codec);

#endif
