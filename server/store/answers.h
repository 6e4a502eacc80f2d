/* The JSON of each history query. It blocks: the server goes through history.h. */
#ifndef DG_SERVER_STORE_ANSWERS_H
#define DG_SERVER_STORE_ANSWERS_H

#include "server/store/archive.h"
#include "server/store/history.h"

#include <stdio.h>

void answers_give(struct database *database, const struct history_query *query,
                  struct history_answer *answer);
void answers_free(struct history_answer *answer);

/* A match's summary, as an object that lacks its closing brace. */
void answers_begin_match(struct database *database, const struct archive_match *match,
                         bool with_accounts, FILE *out);
/* One event in the JSON dialect. */
void answers_put_event(const struct dg_event *event, FILE *out);

#endif
