#include "server/cluster/feeds.h"

#include "server/base/assertion.h"
#include "server/base/frame.h"
#include "server/base/memory.h"

#include <uthash.h>

enum { FEED_HEAD_BYTES_MAX = 16 };

static const struct dg_field call_fields[] = {
    {DG_TEXT(struct follow_call, code, "code")},
    {DG_BOOL(struct follow_call, position.known, "known")},
    {DG_INT(struct follow_call, position.epoch, "epoch", 0, INT32_MAX)},
    {DG_INT(struct follow_call, position.seq, "seq", 0, DG_INT_MAX)},
    {DG_BOOL(struct follow_call, relays, "relays"), .flags = DG_DEFAULTED},
};
const struct dg_schema follow_call_schema = {DG_SCHEMA("follow", call_fields)};

static const struct dg_field snapshot_fields[] = {
    {DG_OBJECT(struct follow_answer, plan, "plan", dg_room_plan_schema)},
    {DG_OBJECT(struct follow_answer, setup, "setup", dg_setup_schema)},
    {DG_OBJECT(struct follow_answer, match, "match", dg_match_schema)},
};
static const struct dg_schema snapshot_schema = {DG_SCHEMA("snapshot", snapshot_fields)};

static const struct dg_field answer_fields[] = {
    {DG_INT(struct follow_answer, verdict, "verdict", FOLLOW_NO_ROOM, FOLLOW_WATCH_CODE)},
    {DG_INT(struct follow_answer, epoch, "epoch", 0, INT32_MAX)},
    {DG_INT(struct follow_answer, now_ms, "now_ms", 0, DG_INT_MAX)},
    {DG_GROUP("snapshot", snapshot_schema), DG_IF(struct follow_answer, has_snapshot)},
    {DG_BOOL(struct follow_answer, has_closed, "closed"), .flags = DG_DEFAULTED},
};
const struct dg_schema follow_answer_schema = {DG_SCHEMA("followed", answer_fields)};

static const struct dg_field feed_head_fields[] = {
    {DG_INT(struct feed_head, epoch, "epoch", 0, INT32_MAX)},
    {DG_INT(struct feed_head, length, "length", 0, DG_REPLY_BYTES_MAX)},
};
const struct dg_schema feed_head_schema = {DG_SCHEMA("feed_head", feed_head_fields)};

struct feed {
    struct subscriber subscriber; /* First, so that a subscriber is its feed. */
    struct feeds *feeds;
    int32_t epoch;
    int64_t expires_ms;
    int64_t relays_until_ms; /* Some mirror wants them until then. */
    char subject[BUS_SUBJECT_BYTES];
    UT_hash_handle hh;
};

struct feeds {
    const struct nodes *nodes;
    struct rpc *rpc;
    struct feed *table; /* Earliest to expire first. */
};

/* A digest, because subjects show in a broker's monitoring pages and logs. */
void feed_subject(const char *watch_code, char subject[BUS_SUBJECT_BYTES]) {
    struct digest digest = digest_of_texts((const char *[]){"subject", watch_code, NULL});
    secret_format(digest.bytes, mempcpy(subject, SUBJECT_ROOM, sizeof SUBJECT_ROOM - 1));
}

static void publish(const struct feed *feed, const uint8_t *bytes, uint16_t length) {
    uint8_t head[FEED_HEAD_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(head);
    frame_write_head(&feed_head_schema, &(struct feed_head){feed->epoch, length}, &out);
    bus_publish(feed->feeds->nodes->bus, feed->subject, head, out.length, bytes, length);
}

static void destroy(struct feeds *feeds, struct feed *feed) {
    room_unsubscribe(&feed->subscriber, DG_LEFT);
    assert(feeds->table && (feed == feeds->table) == !feed->hh.prev);
    HASH_DEL(feeds->table, feed);
    free(feed);
}

static bool on_deliver(struct subscriber *subscriber, const struct message *message) {
    publish((struct feed *)subscriber, message->bytes, message->length);
    return true;
}

static bool on_deliver_relay(struct subscriber *subscriber, const struct message *message) {
    const struct feed *feed = (struct feed *)subscriber;
    const struct nodes *nodes = feed->feeds->nodes;
    if (nodes->now_ms >= feed->relays_until_ms) return true;
    return !bus_is_behind(nodes->bus) && on_deliver(subscriber, message);
}

static void on_dismiss(struct subscriber *subscriber, enum dg_error reason) {
    (void)reason;
    struct feed *feed = (struct feed *)subscriber;
    publish(feed, NULL, 0);
    destroy(feed->feeds, feed);
}

static const struct subscriber_kind feed_kind = {
    .deliver = on_deliver, .dismiss = on_dismiss, .deliver_relay = on_deliver_relay};

static void renew(struct feeds *feeds, struct room *room, bool wants_relays) {
    const struct runtime *runtime = feeds->nodes->admission->runtime;
    char subject[BUS_SUBJECT_BYTES];
    feed_subject(room_info(room)->watch_code, subject);
    struct feed *feed;
    HASH_FIND_STR(feeds->table, subject, feed);
    int64_t relays_until_ms = feed ? feed->relays_until_ms : 0;
    if (feed) destroy(feeds, feed);
    feed = must_allocate(sizeof *feed);
    *feed = (struct feed){{&feed_kind, .wants_relays = true},
                          feeds,
                          room_info(room)->epoch,
                          runtime->now_ms + 3 * (int64_t)FEED_RENEW_MS};
    feed->relays_until_ms = wants_relays ? feed->expires_ms : relays_until_ms;
    memcpy(feed->subject, subject, sizeof subject);
    HASH_ADD_STR(feeds->table, subject, feed);
    room_add_feed(room, &feed->subscriber);
    /* The broker may fail at any moment, and the mirror's spectators then need all since. */
    room_hold_events(room, runtime->now_ms + FEED_RENEW_MS + runtime->limits.seat_hold_ms);
}

/* The caller frees the buffer's bytes. */
static struct dg_buffer write_following(struct room *room, const struct dg_position *position,
                                        int64_t now_ms) {
    const struct room_info *info = room_info(room);
    struct room_state state = {0};
    room_get_state(room, &state);
    struct follow_answer answer = {FOLLOW_WATCH_CODE,
                                   info->epoch,
                                   now_ms,
                                   info->is_closed,
                                   !room_can_continue(room, position),
                                   info->plan,
                                   *state.setup,
                                   state.match};
    size_t capacity = 2 * (size_t)DG_REPLY_BYTES_MAX;
    const struct message *event;
    for (uint32_t i = 0; (event = room_kept_event(room, i)); i++)
        capacity += FEED_HEAD_BYTES_MAX + event->length;
    struct dg_buffer out = {must_resize(NULL, capacity), capacity};
    frame_write_head(&follow_answer_schema, &answer, &out);
    for (uint32_t i = 0; (event = room_kept_event(room, i)); i++) {
        if (!answer.has_snapshot && event->seq <= position->seq) continue;
        frame_write_head(&feed_head_schema, &(struct feed_head){event->epoch, event->length}, &out);
        dg_put_bytes(&out, event->bytes, event->length);
    }
    return out;
}

static void answer_follow(void *context, struct rpc_caller caller, const uint8_t *bytes,
                          size_t length) {
    struct feeds *feeds = context;
    struct dg_cursor in = {bytes, length};
    struct follow_call call = {0};
    if (!frame_read_head(&follow_call_schema, &call, &in)) {
        bus_refuse(feeds->nodes->bus, "call about a room");
        return;
    }
    enum dg_role role;
    struct room *room =
        directory_find_by_code(feeds->nodes->admission->directory, call.code, &role);
    if (room && room_info(room)->is_mirror) room = NULL;
    struct dg_buffer out;
    if (room && role == DG_ROLE_SPECTATOR) {
        if (!room_info(room)->is_closed) renew(feeds, room, call.relays);
        out = write_following(room, &call.position, feeds->nodes->now_ms);
    } else {
        out = (struct dg_buffer){must_resize(NULL, FEED_HEAD_BYTES_MAX), FEED_HEAD_BYTES_MAX};
        frame_write_head(&follow_answer_schema,
                         &(struct follow_answer){room ? FOLLOW_PLAYER_CODE : FOLLOW_NO_ROOM}, &out);
    }
    rpc_reply(feeds->rpc, caller, out.bytes, out.length);
    free(out.bytes);
}

struct feeds *feeds_create(const struct nodes *nodes, struct rpc *rpc) {
    struct feeds *feeds = must_allocate(sizeof *feeds);
    *feeds = (struct feeds){nodes, rpc};
    rpc_serve(rpc, RPC_FOLLOW, answer_follow, feeds);
    return feeds;
}

void feeds_expire(struct feeds *feeds) {
    while (feeds->table && feeds->table->expires_ms <= feeds->nodes->now_ms)
        destroy(feeds, feeds->table);
}

void feeds_destroy(struct feeds *feeds) {
    while (feeds->table) destroy(feeds, feeds->table);
    free(feeds);
}
