/* Sees erasures through, whichever node they were asked of. It has the store take its steps between
 * commits, and does for it what needs the loop. */
#ifndef DG_SERVER_ERASURES_H
#define DG_SERVER_ERASURES_H

#include "server/http/api.h"

struct erasures;

/* It goes on with whatever an earlier run left undone. */
struct erasures *erasures_open(struct api *api);
/* After the server is destroyed, since rooms may still answer it. Answers whoever is waiting. */
void erasures_close(struct erasures *erasures);
/* Call it in each turn of the loop. Returns when it next has work. */
int64_t erasures_advance(struct erasures *erasures);

/* `reply` is answered once the erasure is stored: when this node's files are rid of the account, or
 * after a second if that takes longer. */
void erasures_add(struct erasures *erasures, const char *account, struct api_reply reply);
/* The erasures that are not done here, and the records that this node has yet to rewrite. */
int32_t erasures_pending(const struct erasures *erasures);

#endif
