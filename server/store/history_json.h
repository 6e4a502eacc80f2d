/* Runs a history query and writes its JSON. It blocks, so only history.c's thread calls it. */
#ifndef DG_SERVER_STORE_HISTORY_JSON_H
#define DG_SERVER_STORE_HISTORY_JSON_H

#include "server/store/history.h"

/* Overwrites the answer, whose JSON and boards the caller must then free with the next function. */
void history_json_answer(struct database *database, const struct history_query *query,
                         struct history_answer *answer);
void history_json_free(struct history_answer *answer);

#endif
