#include "server/session/room_list.h"

#include "server/base/memory.h"

#include <string.h>

/* A cursor's digits, from the least significant. It stays below DG_INT_MAX. */
#define PREFIXES (INT64_C(43) * 43) /* The characters from 0 to Z. */
#define ROOM_IDS INT64_C(10000000000)
#define AUDIENCE_SIZES 4

static int64_t group_of(enum appeal appeal, bool is_playing) {
    if (appeal == APPEAL_LOBBY || appeal == APPEAL_YOUNG_MATCH) return appeal;
    if (is_playing) return appeal == APPEAL_LATE_MATCH ? 2 : 3;
    return appeal == APPEAL_EMPTY_LOBBY ? 4 : 5;
}

int64_t room_list_cursor(const struct room *room, enum appeal appeal, const char *prefix) {
    struct room_state state;
    room_get_state(room, &state);
    /* In coarse steps, so that a room seldom moves between two pages. */
    int32_t audience = room_audience(room);
    int64_t cursor = group_of(appeal, state.match.phase == DG_PHASE_PLAYING);
    cursor = cursor * AUDIENCE_SIZES + (audience < 10) + (audience < 100) + (audience < 1000);
    cursor = cursor * ROOM_IDS + ROOM_IDS - 1 - room_info(room)->id % ROOM_IDS;
    return cursor * PREFIXES + (prefix[0] - '0') * INT64_C(43) + (prefix[1] - '0') + 1;
}

void room_list_put(struct room_list *list, struct list_row row) {
    if (!row.entry->position) {
        if (list->count == list->capacity) {
            list->capacity = 2 * list->capacity + DG_ROOMS_LISTED_MAX;
            list->rows = must_resize(list->rows, (size_t)list->capacity * sizeof row);
        }
        row.entry->position = ++list->count;
    }
    list->rows[row.entry->position - 1] = row;
}

void room_list_remove(struct room_list *list, struct list_entry *entry) {
    if (!entry->position) return;
    struct list_row *row = &list->rows[entry->position - 1];
    *row = list->rows[--list->count];
    row->entry->position = entry->position;
    entry->position = 0;
}

static bool passes(const struct list_row *row, const struct dg_room_filter *filter,
                   struct room_class class) {
    return (!filter->has_game || row->class.game == class.game) &&
           (!class.park || row->class.park == class.park) &&
           (!class.tag || row->class.tag == class.tag) && (!filter->open || row->open);
}

void room_list_select(const struct room_list *list, const struct dg_room_filter *filter,
                      struct room_class class, struct room_selection *selection) {
    *selection = (struct room_selection){0};
    const struct list_row **rows = selection->rows;
    /* Newest first, which is near the list's own order, so that few rows displace another. */
    for (int32_t i = list->count - 1; i >= 0; i--) {
        const struct list_row *row = &list->rows[i];
        if (!passes(row, filter, class)) continue;
        selection->total++;
        if (row->cursor <= filter->after) continue;
        if (selection->count == DG_ROOMS_LISTED_MAX) {
            selection->more = true;
            if (row->cursor > rows[selection->count - 1]->cursor) continue;
            selection->count--;
        }
        int32_t at = selection->count++;
        for (; at > 0 && rows[at - 1]->cursor > row->cursor; at--) rows[at] = rows[at - 1];
        rows[at] = row;
    }
}

void room_list_merge(struct dg_rooms *page, const struct dg_rooms *other) {
    const struct dg_rooms own = *page;
    page->total = dg_score_add(own.total, other->total);
    page->more = own.more || other->more || own.count + other->count > DG_ROOMS_LISTED_MAX;
    page->count = 0;
    for (int32_t i = 0, j = 0;
         page->count < DG_ROOMS_LISTED_MAX && i + j < own.count + other->count;) {
        bool takes_own =
            j == other->count || (i < own.count && own.rooms[i].cursor < other->rooms[j].cursor);
        page->rooms[page->count] = takes_own ? own.rooms[i++] : other->rooms[j++];
        page->cursor = page->rooms[page->count++].cursor;
    }
}
