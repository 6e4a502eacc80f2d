/* The public rooms, filtered and paged. Each has a small row in one array, so a scan of 20,000
 * costs about as much as encoding the page. A row's cursor is its whole place in the order, so
 * pages from several nodes merge, and the server keeps nothing between pages. */
#ifndef DG_SERVER_ROOM_LIST_H
#define DG_SERVER_ROOM_LIST_H

#include "server/session/matchmaking.h"

/* Lives inside a room's listing. All zero is not listed. */
struct list_entry {
    int32_t position; /* From 1. */
};

/* All zero is empty. Its owner frees `rows`. */
struct room_list {
    struct list_row {
        struct room_class class;
        int64_t cursor;
        bool open;
        struct list_entry *entry;
    } *rows;
    int32_t count, capacity;
};

/* Open rooms with players come first, then matches to watch, and then the rest. Within each, a
 * large audience comes first, and then the newest. `prefix` is the node's. */
int64_t room_list_cursor(const struct room *room, enum appeal appeal, const char *prefix);
/* Adds the row, or replaces the one that has the same entry. */
void room_list_put(struct room_list *list, struct list_row row);
void room_list_remove(struct room_list *list, struct list_entry *entry);

struct room_selection {
    int32_t count, total;
    bool more;
    const struct list_row *rows[DG_ROOMS_LISTED_MAX]; /* They last until the list changes. */
};
/* `class` is that of the filter. */
void room_list_select(const struct room_list *list, const struct dg_room_filter *filter,
                      struct room_class class, struct room_selection *selection);
/* Adds another node's page for the same filter. */
void room_list_merge(struct dg_rooms *page, const struct dg_rooms *other);

#endif
