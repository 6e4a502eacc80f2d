#include "server/session/directory.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/session/room_list.h"

#include <inttypes.h>
#include <uthash.h>
#include <utlist.h>

/* Codes are looked up by a keyed digest, so a lookup's time says nothing of any real code. */
struct code_entry {
    struct digest digest;
    struct listing *listing; /* NULL unless it is in the table. */
    UT_hash_handle hh;
};

struct listing {
    struct room *room;
    struct list_entry entry;
    struct offer offer;
    int64_t id;
    UT_hash_handle hh;
    struct code_entry codes[2]; /* By enum dg_role. */
};

struct directory {
    struct rooms *rooms;
    const struct runtime *runtime;
    const char *prefix;
    struct listing *by_id; /* Oldest first. */
    struct room_list public;
    struct code_entry *by_code;
    struct pool *pools;
};

static struct digest digest_of_code(const struct directory *directory, const char *code) {
    return digest_keyed(directory->runtime->digest_key, code, strlen(code));
}

static void add_code(struct directory *directory, struct listing *listing, enum dg_role role,
                     const char *code) {
    struct code_entry *entry = &listing->codes[role];
    entry->listing = listing;
    entry->digest = digest_of_code(directory, code);
    HASH_ADD(hh, directory->by_code, digest, sizeof entry->digest, entry);
}

static void remove_code(struct directory *directory, struct code_entry *entry) {
    assert(directory->by_code && entry->listing);
    HASH_DEL(directory->by_code, entry);
}

static void add(struct directory *directory, struct room *room) {
    const struct room_info *info = room_info(room);
    struct listing *listing = must_allocate(sizeof *listing);
    listing->room = room;
    listing->id = info->id;
    room_set_owner(room, listing);
    add_code(directory, listing, DG_ROLE_SPECTATOR, info->watch_code);
    if (info->is_mirror) return;
    add_code(directory, listing, DG_ROLE_PLAYER, info->code);
    HASH_ADD(hh, directory->by_id, id, sizeof listing->id, listing);
}

static void update_public(struct directory *directory, struct listing *listing, bool closes) {
    const struct room_info *info = room_info(listing->room);
    struct room_state state;
    room_get_state(listing->room, &state);
    struct room_class class = room_class_of(directory->runtime, state.setup->game,
                                            state.setup->place.name, info->plan.tag);
    struct vacancy vacancy = closes ? (struct vacancy){APPEAL_NONE} : room_vacancy(listing->room);
    matchmaking_offer(&directory->pools, &listing->offer, listing->room, class, vacancy);
    if (closes) {
        room_list_remove(&directory->public, &listing->entry);
    } else if (info->is_stored) {
        int64_t cursor = room_list_cursor(listing->room, vacancy.appeal, directory->prefix);
        room_list_put(
            &directory->public,
            (struct list_row){class, cursor, vacancy.appeal != APPEAL_NONE, &listing->entry});
    }
}

static void on_change(void *context, struct room *room, enum room_change change) {
    struct directory *directory = context;
    if (change == ROOM_ADDED) add(directory, room);
    const struct room_info *info = room_info(room);
    struct listing *listing = info->owner;
    if (change == ROOM_REMOVED) {
        remove_code(directory, &listing->codes[DG_ROLE_SPECTATOR]);
        free(listing);
        return;
    }
    if (info->is_mirror) return;
    bool closes = change == ROOM_CLOSED;
    if (closes) {
        remove_code(directory, &listing->codes[DG_ROLE_PLAYER]);
        HASH_DEL(directory->by_id, listing);
    }
    if (info->plan.is_public && !info->plan.load) update_public(directory, listing, closes);
}

struct room *directory_find_by_code(const struct directory *directory, const char *code,
                                    enum dg_role *role) {
    struct digest digest = digest_of_code(directory, code);
    struct code_entry *entry;
    HASH_FIND(hh, directory->by_code, &digest, sizeof digest, entry);
    if (!entry) return NULL;
    *role = (enum dg_role)(entry - entry->listing->codes);
    return entry->listing->room;
}

static struct listing *find_by_number(const struct directory *directory, int64_t number) {
    struct listing *listing;
    HASH_FIND(hh, directory->by_id, &number, sizeof number, listing);
    return listing;
}

static struct listing *find_by_id(const struct directory *directory, const char *id) {
    if (strncasecmp(id, directory->prefix, CODE_PREFIX_LENGTH) != 0 ||
        id[CODE_PREFIX_LENGTH] != '-')
        return NULL;
    char *end;
    int64_t number = strtoll(id + CODE_PREFIX_LENGTH + 1, &end, 10);
    return *end ? NULL : find_by_number(directory, number);
}

struct room *directory_find(const struct directory *directory, const char *name) {
    char code[DG_CODE_BYTES];
    enum dg_role role;
    const struct listing *listing = find_by_id(directory, name);
    struct room *room = listing ? listing->room
                        : code_normalize(name, code)
                            ? directory_find_by_code(directory, code, &role)
                            : NULL;
    const struct room_info *info = room ? room_info(room) : NULL;
    return info && info->is_stored && !info->is_mirror && !info->is_closed ? room : NULL;
}

struct room *directory_find_open(const struct directory *directory,
                                 const struct dg_quick_join *asked,
                                 const struct identity *identity) {
    if (*asked->room) {
        const struct listing *listing = find_by_id(directory, asked->room);
        return listing && listing->entry.position ? listing->room : NULL;
    }
    struct room_class class =
        room_class_of(directory->runtime, asked->game, asked->park, asked->tag);
    return directory->runtime->draining ? NULL
                                        : matchmaking_find(directory->pools, class, asked->seats,
                                                           identity, directory->runtime->now_ms);
}

struct room *directory_room_after(const struct directory *directory, int64_t id) {
    const struct listing *listing = find_by_number(directory, id);
    /* If it has closed, try the ids after it and walk from the oldest by turns, since either way
     * alone can be long. */
    const struct listing *older = directory->by_id;
    for (int64_t later = id + 1; !listing && older; later++, older = older->hh.next)
        listing = older->id > id ? older : find_by_number(directory, later);
    while (listing && (listing->id <= id || !room_info(listing->room)->is_stored))
        listing = listing->hh.next;
    return listing ? listing->room : NULL;
}

void directory_describe(const struct directory *directory, const struct room *room,
                        struct dg_client_room *listed) {
    const struct room_info *info = room_info(room);
    struct room_state state;
    room_get_state(room, &state);
    *listed = (struct dg_client_room){.game = state.setup->game,
                                      .phase = state.match.phase,
                                      .players = state.match.team.count,
                                      .seats = state.setup->rules.room.seats,
                                      .audience = room_audience(room),
                                      .team_score = state.match.team_score,
                                      .locked = state.match.locked};
    snprintf(listed->id, sizeof listed->id, "%s-%" PRId64, directory->prefix, info->id);
    DG_TEXT_COPY(listed->watch_code, info->watch_code);
    DG_TEXT_COPY(listed->park, state.setup->place.name);
    DG_TEXT_COPY(listed->data, info->plan.data);
    DG_TEXT_COPY(listed->tag, info->plan.tag);
    const struct listing *listing = info->owner;
    if (!listing->entry.position) return;
    const struct list_row *row = &directory->public.rows[listing->entry.position - 1];
    listed->open = row->open;
    listed->cursor = row->cursor;
}

void directory_list_public(const struct directory *directory, const struct dg_room_filter *filter,
                           struct dg_rooms *rooms) {
    struct room_selection selection;
    room_list_select(&directory->public, filter,
                     room_class_of(directory->runtime, filter->game, filter->park, filter->tag),
                     &selection);
    *rooms = (struct dg_rooms){selection.count, .total = selection.total, .more = selection.more};
    for (int32_t i = 0; i < selection.count; i++) {
        const struct list_row *row = selection.rows[i];
        directory_describe(directory, CONTAINER_OF(row->entry, struct listing, entry)->room,
                           &rooms->rooms[i]);
        rooms->cursor = row->cursor;
    }
}

static bool is_code_taken(void *context, const char *code) {
    enum dg_role role;
    return directory_find_by_code(context, code, &role) != NULL;
}

struct directory *directory_create(struct rooms_options options) {
    struct directory *directory = options.context = must_allocate(sizeof *directory);
    options.changed = on_change;
    options.is_code_taken = is_code_taken;
    *directory = (struct directory){rooms_create(&options), options.runtime, options.prefix};
    return directory;
}

void directory_destroy(struct directory *directory) {
    rooms_destroy(directory->rooms);
    free(directory->public.rows);
    free(directory);
}

struct rooms *directory_rooms(const struct directory *directory) {
    return directory->rooms;
}
