/* TCP between libdinger and the real server's WebSocket transport. Bytes arrive in order, but late
 * and cut at any point. It reads the upgrade request itself, in place of libmicrohttpd. */
#include "tests/simnet/world.h"

#include "server/base/memory.h"

#include <string.h>
#include <utlist.h>

enum { RESEND_MS = 300, OPEN_MAX = 4096, CUT_PERCENT = 20, BLOCK_PERCENT = 3 };

struct segment {
    struct segment *prev, *next;
    int64_t due_ms;
    size_t length, taken; /* An empty one ends the stream. */
    uint8_t bytes[];
};

struct stream {
    struct stream *prev, *next;
    int socket; /* The same number at both ends. */
    uint16_t port;
    struct actor *actor;         /* NULL once the client has closed it. */
    struct websocket *websocket; /* NULL unless the server has it open. */
    struct address client;
    bool was_accepted, is_severed;
    int64_t connected_ms, writable_ms;
    struct segment *up, *down, *arrived;
    char request[WORLD_REQUEST_BYTES];
};

static struct stream *find(const struct world *world, int64_t socket) {
    struct stream *stream;
    LL_SEARCH_SCALAR(world->streams, stream, socket, socket);
    return must_have(stream);
}

static void post(struct world *world, struct segment **queue, const uint8_t *bytes, size_t length) {
    const struct weather *weather = &world->weather;
    if (length > 1 && world_chance(world, CUT_PERCENT)) {
        size_t first = 1 + (size_t)world_draw(world, (int32_t)length - 1);
        post(world, queue, bytes, first);
        post(world, queue, bytes + first, length - first);
        return;
    }
    struct segment *segment = must_allocate(sizeof *segment + length);
    segment->length = length;
    if (length) memcpy(segment->bytes, bytes, length);
    segment->due_ms = world->now_ms + weather->delay_ms + world_draw(world, weather->jitter_ms + 1);
    if (world_chance(world, weather->loss_percent)) segment->due_ms += RESEND_MS;
    world->trace =
        world->trace * 31 + (uint64_t)world->now_ms + world_digest(segment->bytes, length);
    DL_APPEND(*queue, segment);
}

static void empty(struct segment **queue) {
    struct segment *segment, *following;
    DL_FOREACH_SAFE(*queue, segment, following) free(segment);
    *queue = NULL;
}

/* ---- The client's end ---- */

static int64_t client_dials(void *context, const struct dg_ip *server, uint16_t port) {
    (void)server;
    struct world *world = context;
    struct actor *actor = world->running;
    actor->descriptor = -1;
    actor_empty_inbox(actor);
    struct stream *stream = must_allocate(sizeof *stream);
    stream->socket = ++world->streams_made;
    stream->port = port;
    stream->actor = actor;
    stream->client = (struct address){actor->address.ip, (uint16_t)stream->socket};
    stream->connected_ms = world->now_ms + 2 * (int64_t)world->weather.delay_ms;
    stream->writable_ms = INT64_MAX;
    DL_APPEND(world->streams, stream);
    return stream->socket;
}

static ptrdiff_t client_sends(void *context, int64_t socket, const uint8_t *bytes, size_t length) {
    struct world *world = context;
    struct stream *stream = find(world, socket);
    bool is_cut_off = stream->actor->deaf || stream->actor->mute;
    if (!stream->was_accepted && (world->now_ms < stream->connected_ms || is_cut_off)) return 0;
    if (world_chance(world, BLOCK_PERCENT)) length /= 2;
    if (length) post(world, &stream->up, bytes, length);
    return (ptrdiff_t)length;
}

static ptrdiff_t client_reads(void *context, int64_t socket, uint8_t *bytes, size_t length) {
    struct stream *stream = find(context, socket);
    struct segment *segment = stream->arrived;
    if (!segment) return 0;
    if (segment->length == 0) return DG_TCP_ENDED;
    if (length > segment->length - segment->taken) length = segment->length - segment->taken;
    memcpy(bytes, segment->bytes + segment->taken, length);
    segment->taken += length;
    if (segment->taken == segment->length) {
        DL_DELETE(stream->arrived, segment);
        free(segment);
    }
    return (ptrdiff_t)length;
}

static void client_closes(void *context, int64_t socket) {
    struct stream *stream = find(context, socket);
    if (stream->actor->mute) {
        empty(&stream->up);
    } else {
        post(context, &stream->up, NULL, 0);
    }
    stream->actor = NULL;
}

/* ---- The server's end ---- */

static size_t server_writes(void *context, int socket, const uint8_t *bytes, size_t length) {
    struct world *world = context;
    struct stream *stream = find(world, socket);
    if (world_chance(world, BLOCK_PERCENT)) {
        length /= 2;
        stream->writable_ms = world->now_ms + world->weather.delay_ms;
    }
    if (length && !stream->is_severed) post(world, &stream->down, bytes, length);
    return length;
}

static void server_finishes(void *context, int socket) {
    struct stream *stream = find(context, socket);
    if (!stream->is_severed) post(context, &stream->down, NULL, 0);
}

static void server_closes(void *context, int socket) {
    server_finishes(context, socket);
    find(context, socket)->websocket = NULL;
}

static void read_request(struct world *world, struct stream *stream,
                         const struct segment *segment) {
    static const char header[] = "Sec-WebSocket-Key: ";
    char *request = stream->request;
    size_t used = strlen(request);
    snprintf(request + used, sizeof stream->request - used, "%.*s", (int)segment->length,
             segment->bytes);
    if (!strstr(request, "\r\n\r\n")) return;
    memcpy(world->last_upgrade, request, sizeof world->last_upgrade);
    char *key = (char *)must_have(strstr(request, header)) + strlen(header);
    key[strcspn(key, "\r")] = '\0';
    stream->was_accepted = true;
    stream->websocket = websockets_open(
        world->websockets, &(struct websocket_client){stream->socket, key, stream->client},
        OPEN_MAX, machine_wake(world));
}

static void deliver_up(struct world *world, struct stream *stream, const struct segment *segment) {
    bool is_heard = world->websockets && stream->port == WORLD_FIRST_PORT && !stream->is_severed;
    if (!is_heard || (stream->was_accepted && !stream->websocket)) {
        stream->is_severed = true;
        post(world, &stream->down, NULL, 0);
    } else if (!stream->was_accepted) {
        read_request(world, stream, segment);
    } else if (segment->length) {
        websocket_receive(stream->websocket, segment->bytes, segment->length, machine_wake(world));
    } else {
        machine_wake(world);
        websocket_ended(stream->websocket);
    }
}

/* ---- The wire ---- */

/* NULL if the first is not due. One that cannot get through is sent again later. */
static struct segment *take_due(struct world *world, struct segment **queue, bool is_blocked) {
    struct segment *segment = *queue;
    if (!segment || segment->due_ms > world->now_ms) return NULL;
    if (is_blocked) {
        segment->due_ms = world->now_ms + RESEND_MS;
        return NULL;
    }
    DL_DELETE(*queue, segment);
    return segment;
}

static void discard(struct world *world, struct stream *stream) {
    DL_DELETE(world->streams, stream);
    empty(&stream->up);
    empty(&stream->down);
    empty(&stream->arrived);
    free(stream);
}

static void run_stream(struct world *world, struct stream *stream) {
    struct actor *actor = stream->actor;
    for (struct segment *segment; (segment = take_due(world, &stream->up, actor && actor->mute));) {
        deliver_up(world, stream, segment);
        free(segment);
    }
    for (struct segment *segment;
         (segment = take_due(world, &stream->down, actor && actor->deaf));) {
        DL_APPEND(stream->arrived, segment);
        if (actor) actor->due_ms = world->now_ms;
    }
    if (stream->writable_ms <= world->now_ms) {
        stream->writable_ms = INT64_MAX;
        if (stream->websocket) {
            machine_wake(world);
            websocket_writable(stream->websocket);
        }
    }
    if (!actor && !stream->websocket && !stream->up) discard(world, stream);
}

void streams_run(struct world *world) {
    struct stream *stream, *following;
    DL_FOREACH_SAFE(world->streams, stream, following) run_stream(world, stream);
}

int64_t streams_due_ms(const struct world *world) {
    int64_t due_ms = INT64_MAX;
    for (const struct stream *stream = world->streams; stream; stream = stream->next) {
        if (stream->writable_ms < due_ms) due_ms = stream->writable_ms;
        if (stream->up && stream->up->due_ms < due_ms) due_ms = stream->up->due_ms;
        if (stream->down && stream->down->due_ms < due_ms) due_ms = stream->down->due_ms;
    }
    return due_ms;
}

void streams_sever(struct world *world, const struct actor *actor) {
    for (struct stream *stream = world->streams; stream; stream = stream->next)
        stream->is_severed |= !actor || stream->actor == actor;
}

void streams_start(struct world *world) {
    world->tcp_route =
        (struct tcp_route){world, client_dials, client_sends, client_reads, client_closes};
    fake_tcp_route(&world->tcp_route);
}

struct websockets_output streams_output(struct world *world) {
    return (struct websockets_output){world, server_writes, server_finishes, server_closes};
}

void streams_destroy(struct world *world) {
    while (world->streams) discard(world, world->streams);
    fake_tcp_route(NULL);
}
