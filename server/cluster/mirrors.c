#include "server/cluster/mirrors.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/frame.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/cluster/feeds.h"

#include <uthash.h>
#include <utlist.h>

struct waiting_join {
    struct forwarded *join;
    struct waiting_join *prev, *next;
};

struct mirror {
    struct mirrors *mirrors;
    char code[DG_CODE_BYTES];
    char subject[BUS_SUBJECT_BYTES];
    struct room *room; /* NULL until the first answer. */
    struct waiting_join *joins;
    bool is_asking, must_ask_again, asked_for_relays;
    int64_t renew_ms;
    struct mirror *prev, *next; /* In order of `renew_ms`. */
    UT_hash_handle hh;
};

struct mirrors {
    const struct nodes *nodes;
    struct rpc *rpc;
    struct mirror *table, *renewals;
    uint64_t repairs;
};

static rpc_done on_answer;

static void follow(struct mirror *mirror) {
    mirror->must_ask_again = mirror->is_asking;
    if (mirror->is_asking) return;
    mirror->is_asking = true;
    struct follow_call call = {0};
    DG_TEXT_COPY(call.code, mirror->code);
    if (mirror->room) {
        struct room_state state;
        room_get_state(mirror->room, &state);
        call.position = (struct dg_position){true, room_info(mirror->room)->epoch, state.match.seq};
        call.relays = mirror->asked_for_relays = mirror_has_listeners(mirror->room);
    }
    uint8_t bytes[64];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    frame_write_head(&follow_call_schema, &call, &out);
    rpc_call(mirror->mirrors->rpc, RPC_FOLLOW, mirror->code, bytes, out.length, on_answer, mirror);
}

/* The room's node publishes relays only while a mirror asks for them. A recent call still counts,
 * so that listeners who come and go cause no more calls. */
static void on_listener(void *context) {
    struct mirror *mirror = context;
    if (!mirror->asked_for_relays) follow(mirror);
}

static void renew_later(struct mirrors *mirrors, struct mirror *mirror) {
    mirror->renew_ms = mirrors->nodes->now_ms + FEED_RENEW_MS;
    DL_APPEND(mirrors->renewals, mirror);
}

static void destroy(struct mirrors *mirrors, struct mirror *mirror, enum dg_error reason) {
    assert(mirrors->table && !mirror->is_asking && !mirror->joins);
    if (mirror->room) {
        bus_unsubscribe(mirrors->nodes->bus, mirror->subject);
        mirror_destroy(mirror->room, reason);
    }
    DL_DELETE(mirrors->renewals, mirror);
    HASH_DEL(mirrors->table, mirror);
    free(mirror);
}

/* ---- Events ---- */

static struct message *read_event(struct dg_cursor *in, struct dg_event *event) {
    struct feed_head head;
    struct dg_problem problem;
    if (!frame_read_head(&feed_head_schema, &head, in)) return NULL;
    const uint8_t *bytes = dg_take_bytes(in, (uint64_t)head.length);
    return bytes ? message_read_event(bytes, (size_t)head.length, head.epoch, event, &problem)
                 : NULL;
}

static bool take_events(struct room *room, struct dg_cursor *in) {
    while (in->left) {
        struct dg_event event;
        struct message *message = read_event(in, &event);
        if (!message || !mirror_feed(room, &event, message)) return false;
    }
    return true;
}

static bool take_snapshot(struct room *room, const struct follow_answer *answer,
                          struct dg_cursor *in) {
    struct message **events = NULL;
    struct dg_event event;
    size_t count = 0;
    for (struct message *message; in->left && (message = read_event(in, &event));) {
        events = must_resize(events, (count + 1) * sizeof(struct message *));
        events[count++] = message;
    }
    bool is_whole =
        mirror_restart(room, &answer->plan, &answer->setup, &answer->match, events, count);
    free(events);
    return is_whole && !in->left;
}

static void take_answer(struct mirror *mirror, const struct follow_answer *answer,
                        struct dg_cursor *in) {
    const struct nodes *nodes = mirror->mirrors->nodes;
    if (!mirror->room) {
        mirror->room = mirror_create(directory_rooms(nodes->admission->directory), mirror->code);
        mirror_notice_listeners(mirror->room, on_listener, mirror);
        /* Asking again, once subscribed, fetches whatever was published in between. */
        bus_subscribe(nodes->bus, mirror->subject);
        mirror->must_ask_again = true;
    }
    mirror_follow(mirror->room, answer->epoch, answer->now_ms, !answer->has_snapshot);
    mirror->mirrors->repairs += !answer->has_snapshot && in->left > 0;
    if (!(answer->has_snapshot ? take_snapshot(mirror->room, answer, in)
                               : take_events(mirror->room, in))) {
        bus_refuse(nodes->bus, "run of events");
    }
}

static bool take_transient(struct room *room, struct dg_cursor in) {
    struct dg_reply reply;
    struct dg_problem problem;
    if (in.bytes[0] != DG_REPLY_EMOTE && in.bytes[0] != DG_REPLY_NOTICE &&
        in.bytes[0] != DG_REPLY_RELAY)
        return false;
    if (!dg_reply_read(&reply, DG_DIALECT_BINARY, in.bytes, in.left, &problem)) return false;
    if (reply.type == DG_REPLY_RELAY) {
        room_relay(room, &reply.as.relay);
    } else {
        room_tell(room, message_create(reply.type, &reply.as));
    }
    return true;
}

void mirrors_take(struct mirrors *mirrors, const struct bus_message *message) {
    struct mirror *mirror;
    HASH_FIND_STR(mirrors->table, message->subject, mirror);
    if (!mirror || !mirror->room) return;
    struct dg_cursor whole = {message->bytes, message->length}, in = whole;
    struct feed_head head;
    bool is_sound =
        frame_read_head(&feed_head_schema, &head, &in) && (size_t)head.length == in.left;
    if (is_sound && (!head.length || head.epoch != room_info(mirror->room)->epoch)) {
        follow(mirror);
    } else if (is_sound && in.bytes[0] < DG_EVENT_ROSTER) {
        is_sound = take_transient(mirror->room, in);
    } else if (is_sound) {
        struct dg_event event;
        struct message *encoded = read_event(&whole, &event);
        is_sound = encoded != NULL;
        if (encoded && !mirror_feed(mirror->room, &event, encoded)) follow(mirror);
    }
    if (!is_sound) bus_refuse(mirrors->nodes->bus, "message of a room");
}

/* ---- Joins ---- */

/* `answer` is NULL if the room's node gave none. */
static void finish_join(const struct mirror *mirror, struct forwarded *join,
                        const struct follow_answer *answer, bool was_asked) {
    const struct nodes *nodes = mirror->mirrors->nodes;
    const struct node *owner = nodes_find(nodes, mirror->code);
    bool is_back = forwarded_request(join)->as.join.position.known;
    if (!answer || !owner) {
        /* A spectator who was in the room knows that its node exists, even if this one does not. */
        bool may_exist = was_asked || is_back || !bus_is_connected(nodes->bus);
        forwarded_refuse(join, may_exist ? DG_ROOM_UNAVAILABLE : DG_NO_SUCH_ROOM);
    } else if (answer->verdict == FOLLOW_PLAYER_CODE) {
        forwarded_redirect(join, &owner->address);
    } else if (answer->verdict == FOLLOW_NO_ROOM || (answer->has_closed && !is_back)) {
        forwarded_refuse(join, DG_NO_SUCH_ROOM);
    } else {
        forwarded_watch(join, mirror->room);
    }
}

static void on_answer(void *context, const struct rpc_answer *answers, int32_t count) {
    struct mirror *mirror = context;
    struct mirrors *mirrors = mirror->mirrors;
    struct follow_answer answer = {0};
    bool is_answered = count && answers->answered;
    if (is_answered) {
        struct dg_cursor in = {answers->bytes, answers->length};
        is_answered = frame_read_head(&follow_answer_schema, &answer, &in) &&
                      (answer.verdict != FOLLOW_WATCH_CODE || answer.has_snapshot || mirror->room);
        if (!is_answered) bus_refuse(mirrors->nodes->bus, "answer about a room");
        if (is_answered && answer.verdict == FOLLOW_WATCH_CODE) take_answer(mirror, &answer, &in);
    }
    for (struct waiting_join *waiting; (waiting = mirror->joins); free(waiting)) {
        DL_DELETE(mirror->joins, waiting);
        finish_join(mirror, waiting->join, is_answered ? &answer : NULL, count > 0);
    }
    mirror->is_asking = false;
    if (!mirror->room ||
        (is_answered && (answer.verdict != FOLLOW_WATCH_CODE || answer.has_closed))) {
        destroy(mirrors, mirror, DG_ROOM_CLOSED);
    } else if (mirror->must_ask_again && !mirrors->nodes->admission->runtime->stopping) {
        follow(mirror);
    }
}

void mirrors_join(struct mirrors *mirrors, struct forwarded *join) {
    const char *code = forwarded_request(join)->as.join.code;
    char subject[BUS_SUBJECT_BYTES];
    feed_subject(code, subject);
    struct mirror *mirror;
    HASH_FIND_STR(mirrors->table, subject, mirror);
    if (!mirror) {
        mirror = must_allocate(sizeof *mirror);
        mirror->mirrors = mirrors;
        DG_TEXT_COPY(mirror->code, code);
        DG_TEXT_COPY(mirror->subject, subject);
        HASH_ADD_STR(mirrors->table, subject, mirror);
        renew_later(mirrors, mirror);
        follow(mirror);
    }
    assert(mirror->is_asking);
    struct waiting_join *waiting = must_allocate(sizeof *waiting);
    waiting->join = join;
    DL_APPEND(mirror->joins, waiting);
}

/* ---- Upkeep ---- */

void mirrors_repair(struct mirrors *mirrors, const char *prefix) {
    for (struct mirror *mirror = mirrors->table; mirror; mirror = mirror->hh.next) {
        if (!prefix || !strncmp(mirror->code, prefix, CODE_PREFIX_LENGTH)) follow(mirror);
    }
}

int64_t mirrors_advance(struct mirrors *mirrors) {
    struct mirror *mirror;
    while ((mirror = mirrors->renewals) && mirror->renew_ms <= mirrors->nodes->now_ms) {
        if (!mirror->is_asking && !room_audience(mirror->room)) {
            destroy(mirrors, mirror, DG_ROOM_CLOSED);
            continue;
        }
        DL_DELETE(mirrors->renewals, mirror);
        renew_later(mirrors, mirror);
        if (!mirror->is_asking) follow(mirror);
    }
    return mirror ? mirror->renew_ms : NEVER;
}

int32_t mirrors_count(const struct mirrors *mirrors) {
    return (int32_t)HASH_COUNT(mirrors->table);
}

uint64_t mirrors_repairs(const struct mirrors *mirrors) {
    return mirrors->repairs;
}

struct mirrors *mirrors_create(const struct nodes *nodes, struct rpc *rpc) {
    struct mirrors *mirrors = must_allocate(sizeof *mirrors);
    *mirrors = (struct mirrors){nodes, rpc};
    return mirrors;
}

void mirrors_destroy(struct mirrors *mirrors) {
    while (mirrors->renewals) destroy(mirrors, mirrors->renewals, DG_SHUTTING_DOWN);
    free(mirrors);
}
