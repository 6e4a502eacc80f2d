/* Takes erased accounts out of the streams. Its thread goes through the store's queue of rewrites,
 * publishes each record again without them, and has the broker overwrite the older copies. Every
 * node does that for every record, so none depends on the node that made it. */
#ifndef DG_SERVER_CLUSTER_REWRITER_H
#define DG_SERVER_CLUSTER_REWRITER_H

#include "server/cluster/jetstream.h"
#include "server/store/store.h"

struct rewriter;

/* NULL on failure. */
struct rewriter *rewriter_start(struct jetstream *jetstream, struct store *store,
                                struct dg_problem *problem);
/* Close the JetStream connection first. */
void rewriter_stop(struct rewriter *rewriter);

#endif
