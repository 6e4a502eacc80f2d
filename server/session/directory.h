/* Finds this node's rooms: by code, by id, as a public list, and for quick join. It owns them. */
#ifndef DG_SERVER_DIRECTORY_H
#define DG_SERVER_DIRECTORY_H

#include "server/room/room.h"

struct directory;

/* `options` lacks only its context and callbacks, which the directory supplies. */
struct directory *directory_create(struct rooms_options options);
void directory_destroy(struct directory *directory);
struct rooms *directory_rooms(const struct directory *directory);

/* `code` is normalized. A mirror or a closed room is found by its watch code only. */
struct room *directory_find_by_code(const struct directory *directory, const char *code,
                                    enum dg_role *role);
/* An open, stored room of this node, by its id or either code as typed; or NULL. */
struct room *directory_find(const struct directory *directory, const char *name);
/* The public room that was named, or else the best for `identity`, which may be NULL. */
struct room *directory_find_open(const struct directory *directory,
                                 const struct dg_quick_join *asked,
                                 const struct identity *identity);
/* The stored rooms of this node, oldest first: the first whose id is above `id`, or NULL. */
struct room *directory_room_after(const struct directory *directory, int64_t id);

void directory_describe(const struct directory *directory, const struct room *room,
                        struct dg_client_room *listed);
void directory_list_public(const struct directory *directory, const struct dg_room_filter *filter,
                           struct dg_rooms *rooms);

#endif
