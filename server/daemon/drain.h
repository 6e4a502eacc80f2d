/* Decides when a draining server may exit: once its matches have ended and been handed on. */
#ifndef DG_SERVER_DRAIN_H
#define DG_SERVER_DRAIN_H

#include "server/http/api.h"

/* Its members are drain.c's own. */
struct drain {
    struct api *api;
    uint64_t matches_ended; /* When it began. */
    int64_t idle_ms;        /* When it first found no match running, or 0. */
    int64_t count_ms;       /* When it next counts the outbox. */
    bool counts_keys, is_published;
    int32_t unpublished;
};

/* The drain must outlive the store's tasks. */
void drain_begin(struct drain *drain, struct api *api);
/* Returns 0 if the server may exit, or else when to ask again. */
int64_t drain_advance(struct drain *drain);
/* For any node that stops. Logs what it has not published. It blocks. */
void drain_report_outbox(struct store *store);

#endif
