/* A copy of another node's room, for those who watch it here: one snapshot and one subscription,
 * however many they are. NATS may lose a message, so a gap in `seq` is repaired from the owner. */
#include "proto/text.h"
#include "server/cluster/follow.h"
#include "server/hub/audience.h"
#include "server/hub/post.h"
#include "server/hub/session.h"
#include "server/hub/venue.h"

#include <assert.h>

/* Someone who gave a code, and waits for the owner to say what it is. */
struct visitor {
    struct member_wait wait;
    bool is_session;
    struct dg_position position;
    struct guard *guard;
    struct visitor *prev, *next;
};

struct mirror {
    struct cluster *cluster;
    char code[DG_CODE_BYTES];
    char subject[BUS_SUBJECT_BYTES];
    struct venue *venue; /* NULL until the first answer. */
    struct visitor *visitors;
    bool asking, ask_again, has_closed;
    int64_t renew_ms;
    struct mirror *prev, *next; /* In order of `renew_ms`. */
    UT_hash_handle hh;
};

static void answered(void *context, const struct cluster_answer *answers, int32_t count);

static void follow(struct mirror *mirror) {
    struct cluster *cluster = mirror->cluster;
    mirror->ask_again = mirror->asking;
    if (mirror->asking) return;
    mirror->asking = true;
    struct follow_question question = {0};
    DG_TEXT_COPY(question.code, mirror->code);
    if (mirror->venue) {
        question.position =
            (struct dg_position){true, mirror->venue->epoch, mirror->venue->room->match.seq};
    }
    uint8_t bytes[64];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    frame_write_head(&follow_question_schema, &question, &out);
    cluster_ask(cluster, TOPIC_FOLLOW, mirror->code, bytes, out.length, answered, mirror);
}

static void renew_later(struct cluster *cluster, struct mirror *mirror) {
    mirror->renew_ms = cluster->now_ms + MIRROR_RENEW_MS;
    DL_APPEND(cluster->renewals, mirror);
}

/* Never while it is asking, and so never with visitors. */
static void destroy(struct cluster *cluster, struct mirror *mirror, enum dg_error reason) {
    if (mirror->venue) {
        bus_unsubscribe(cluster->bus, mirror->subject);
        venue_destroy(mirror->venue, reason);
    }
    DL_DELETE(cluster->renewals, mirror);
    assert(cluster->mirrors);
    HASH_DEL(cluster->mirrors, mirror);
    free(mirror);
}

/* ---- Events ---- */

static struct post *read_event(struct server *server, const uint8_t *bytes,
                               const struct relayed *head, struct dg_event *event) {
    struct dg_problem problem;
    if (!dg_event_read(event, DG_DIALECT_BINARY, bytes, (size_t)head->length, &problem))
        return NULL;
    struct post *post = post_of_bytes(server, bytes, (size_t)head->length);
    post_describe_event(post, event, head->epoch);
    return post;
}

/* Takes the post. Returns false if events before it are missing. */
static bool apply(struct venue *venue, const struct dg_event *event, struct post *post) {
    if (venue_apply(venue, event)) {
        audience_publish(venue, event, post);
        venue_wake(venue);
        return true;
    }
    free(post);
    return event->seq <= venue->room->match.seq;
}

static bool take_events(struct venue *venue, struct dg_cursor *in, bool are_in_snapshot) {
    while (in->left) {
        struct relayed head;
        struct dg_event event;
        if (!frame_read_head(&relayed_schema, &head, in)) return false;
        const uint8_t *bytes = dg_take_bytes(in, (uint64_t)head.length);
        struct post *post = bytes ? read_event(venue->server, bytes, &head, &event) : NULL;
        if (!post) return false;
        if (!are_in_snapshot) {
            if (!apply(venue, &event, post)) return false;
        } else if (!venue->journal.count || journal_find(&venue->journal, event.seq - 1)) {
            venue_remember(venue, &event, post);
        } else {
            free(post);
            return false;
        }
    }
    return true;
}

static void take_snapshot(struct venue *venue, const struct follow_answer *answer,
                          struct dg_cursor *in) {
    venue->plan = answer->plan;
    venue_set_state(venue, &answer->setup, &answer->match);
    struct journal *journal = &venue->journal;
    journal_clear(journal);
    journal->hold_until_ms = answer->now_ms + 1;
    bool whole = take_events(venue, in, true);
    if (!whole ||
        (journal->count && journal_at(journal, journal->count - 1)->seq != answer->match.seq)) {
        frame_refuse(venue->mirror->cluster, "snapshot");
        journal_clear(journal);
    }
    audience_restart(venue);
}

static void open_venue(struct mirror *mirror) {
    struct venue *venue = mirror->venue = venue_allocate(mirror->cluster->server, 0);
    venue->mirror = mirror;
    DG_TEXT_COPY(venue->watch_code, mirror->code);
    venue_register(venue);
    /* Asking again, once subscribed, fetches whatever was published in between. */
    bus_subscribe(mirror->cluster->bus, mirror->subject);
    mirror->ask_again = true;
}

static void take_answer(struct mirror *mirror, const struct follow_answer *answer,
                        struct dg_cursor *in) {
    if (!mirror->venue) open_venue(mirror);
    struct venue *venue = mirror->venue;
    bool restarted = venue->epoch != answer->epoch;
    if (restarted) venue->previous_epoch = answer->has_snapshot ? answer->epoch : venue->epoch;
    venue->epoch = answer->epoch;
    venue->clock_offset_ms = answer->now_ms - mirror->cluster->now_ms;
    if (answer->has_snapshot) {
        take_snapshot(venue, answer, in);
        return;
    }
    if (restarted) audience_announce_epoch(venue);
    mirror->cluster->repairs += in->left > 0;
    if (!take_events(venue, in, false)) frame_refuse(mirror->cluster, "run of events");
}

static void take_aside(struct mirror *mirror, const uint8_t *bytes, size_t length) {
    struct dg_reply reply;
    struct dg_problem problem;
    if ((bytes[0] == DG_REPLY_EMOTE || bytes[0] == DG_REPLY_NOTICE) &&
        dg_reply_read(&reply, DG_DIALECT_BINARY, bytes, length, &problem)) {
        audience_tell(mirror->venue, post_of_reply(mirror->cluster->server, &reply));
    } else {
        frame_refuse(mirror->cluster, "post");
    }
}

void mirrors_take(struct cluster *cluster, const struct bus_message *message) {
    struct mirror *mirror;
    HASH_FIND_STR(cluster->mirrors, message->subject, mirror);
    if (!mirror || !mirror->venue) return;
    struct dg_cursor in = {message->bytes, message->length};
    struct relayed head;
    if (!frame_read_head(&relayed_schema, &head, &in) || (size_t)head.length != in.left) {
        frame_refuse(cluster, "post");
    } else if (!head.length || head.epoch != mirror->venue->epoch) {
        follow(mirror);
    } else if (in.bytes[0] < DG_EVENT_ROSTER) {
        take_aside(mirror, in.bytes, in.left);
    } else {
        struct dg_event event;
        struct post *post = read_event(cluster->server, in.bytes, &head, &event);
        if (!post) frame_refuse(cluster, "event");
        if (post && !apply(mirror->venue, &event, post)) follow(mirror);
    }
}

/* ---- Visitors ---- */

static void serve(struct mirror *mirror, struct visitor *visitor, enum dg_error code,
                  bool is_for_seat) {
    struct server *server = mirror->cluster->server;
    struct member *member = visitor->wait.member;
    struct session *session =
        visitor->is_session ? CONTAINER_OF(member, struct session, member) : NULL;
    const struct node *owner = nodes_find(mirror->cluster, mirror->code);
    member->wait = NULL;
    /* A spectator who was in the room knows that its node exists, even if this one does not. */
    if (!owner && visitor->position.known) code = DG_ROOM_UNAVAILABLE;
    if (code == DG_OK && mirror->has_closed && !visitor->position.known) code = DG_NO_SUCH_ROOM;
    if (code == DG_OK && hub_is_full(server, DG_ROLE_SPECTATOR)) code = DG_SERVER_FULL;
    if (is_for_seat && session && owner) {
        errand_redirect(session, owner);
    } else if (code != DG_OK && session) {
        session_turn_away(session, code, "");
    } else if (code != DG_OK) {
        member->kind->dismiss(member, code);
    } else if (session) {
        session_watch(session, mirror->venue, &visitor->position);
    } else {
        audience_admit(mirror->venue, member, 0, NULL, &visitor->position);
    }
}

static void serve_visitors(struct mirror *mirror, enum dg_error code, bool is_for_seat) {
    struct server *server = mirror->cluster->server;
    for (struct visitor *visitor; (visitor = mirror->visitors); free(visitor)) {
        DL_DELETE(mirror->visitors, visitor);
        if (code != DG_NO_SUCH_ROOM || is_for_seat) {
            guard_refund_guess(server, visitor->guard, mirror->code);
        }
        guard_release(server, visitor->guard);
        if (visitor->wait.member) serve(mirror, visitor, code, is_for_seat);
    }
}

/* DG_OK if the code is a watch code, and the mirror is now up to date. */
static enum dg_error read_answer(struct mirror *mirror, const struct cluster_answer *given,
                                 bool *is_for_seat) {
    if (!given->answered) return DG_ROOM_UNAVAILABLE;
    struct follow_answer answer = {0};
    struct dg_cursor in = {given->bytes, given->length};
    if (!frame_read_head(&follow_answer_schema, &answer, &in) ||
        (answer.verdict == FOLLOW_WATCH_CODE && !answer.has_snapshot && !mirror->venue)) {
        frame_refuse(mirror->cluster, "answer about a room");
        return DG_ROOM_UNAVAILABLE;
    }
    *is_for_seat = answer.verdict == FOLLOW_PLAYER_CODE;
    if (answer.verdict != FOLLOW_WATCH_CODE) return DG_NO_SUCH_ROOM;
    take_answer(mirror, &answer, &in);
    mirror->has_closed = answer.has_closed;
    return DG_OK;
}

static void answered(void *context, const struct cluster_answer *answers, int32_t count) {
    struct mirror *mirror = context;
    struct cluster *cluster = mirror->cluster;
    bool is_for_seat = false;
    enum dg_error code =
        bus_is_connected(cluster->bus) && !mirror->venue ? DG_NO_SUCH_ROOM : DG_ROOM_UNAVAILABLE;
    if (count) code = read_answer(mirror, answers, &is_for_seat);
    serve_visitors(mirror, code, is_for_seat);
    mirror->asking = false;
    if (!mirror->venue || code == DG_NO_SUCH_ROOM || mirror->has_closed) {
        destroy(cluster, mirror, DG_ROOM_CLOSED);
    } else if (mirror->ask_again && !cluster->server->stopping) {
        follow(mirror);
    }
}

static enum dg_error visit(struct cluster *cluster, struct member *member, const char *code,
                           struct visitor plan) {
    char subject[BUS_SUBJECT_BYTES];
    relay_subject(code, subject);
    struct mirror *mirror;
    HASH_FIND_STR(cluster->mirrors, subject, mirror);
    if (!mirror) {
        mirror = must_allocate(sizeof *mirror);
        mirror->cluster = cluster;
        DG_TEXT_COPY(mirror->code, code);
        DG_TEXT_COPY(mirror->subject, subject);
        HASH_ADD_STR(cluster->mirrors, subject, mirror);
        renew_later(cluster, mirror);
        follow(mirror);
    }
    struct visitor *visitor = must_allocate(sizeof *visitor);
    *visitor = plan;
    visitor->wait.member = member;
    member->wait = &visitor->wait;
    DL_APPEND(mirror->visitors, visitor);
    return DG_OK;
}

static enum dg_error join(void *context, struct session *session, const struct dg_request *request,
                          const char *code) {
    struct guard *guard = guard_hold(session->server, &link_address(session->link)->ip);
    return visit(context, &session->member, code,
                 (struct visitor){
                     .is_session = true, .position = request->as.join.position, .guard = guard});
}

static enum dg_error watch(void *context, struct member *member, const char *code,
                           const struct dg_position *position, const struct ip *from) {
    struct cluster *cluster = context;
    struct visitor plan = {.guard = guard_hold(cluster->server, from)};
    if (position) plan.position = *position;
    return visit(cluster, member, code, plan);
}

/* ---- Upkeep ---- */

void mirrors_repair(struct cluster *cluster, const char *prefix) {
    for (struct mirror *mirror = cluster->mirrors; mirror; mirror = mirror->hh.next) {
        if (!prefix || !strncmp(mirror->code, prefix, CODE_PREFIX_LENGTH)) follow(mirror);
    }
}

int64_t mirrors_advance(struct cluster *cluster) {
    struct mirror *mirror;
    while ((mirror = cluster->renewals) && mirror->renew_ms <= cluster->now_ms) {
        if (!mirror->asking && !mirror->venue->audience) {
            destroy(cluster, mirror, DG_ROOM_CLOSED);
            continue;
        }
        DL_DELETE(cluster->renewals, mirror);
        renew_later(cluster, mirror);
        if (!mirror->asking) follow(mirror);
    }
    return mirror ? mirror->renew_ms : NEVER;
}

int32_t mirrors_count(const struct cluster *cluster) {
    return (int32_t)HASH_COUNT(cluster->mirrors);
}

void mirrors_destroy(struct cluster *cluster) {
    while (cluster->renewals) destroy(cluster, cluster->renewals, DG_SHUTTING_DOWN);
}

void mirrors_install(struct cluster *cluster) {
    cluster->link.join = join;
    cluster->link.watch = watch;
}
