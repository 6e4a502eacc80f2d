/* An owner's side of remote spectating. It publishes each post once, whatever the number of nodes
 * and viewers, and keeps nothing about them but the time until which any is listening. */
#include "server/cluster/follow.h"
#include "server/hub/audience.h"
#include "server/hub/venue.h"

static const struct dg_field question_fields[] = {
    {DG_TEXT(struct follow_question, code, "code")},
    {DG_BOOL(struct follow_question, position.known, "known")},
    {DG_INT(struct follow_question, position.epoch, "epoch", 0, INT32_MAX)},
    {DG_INT(struct follow_question, position.seq, "seq", 0, DG_INT_MAX)},
};
const struct dg_schema follow_question_schema = {DG_SCHEMA("follow", question_fields)};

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

static const struct dg_field relayed_fields[] = {
    {DG_INT(struct relayed, epoch, "epoch", 0, INT32_MAX)},
    {DG_INT(struct relayed, length, "length", 0, DG_REPLY_BYTES_MAX)},
};
const struct dg_schema relayed_schema = {DG_SCHEMA("relayed", relayed_fields)};

enum { RELAYED_HEAD_BYTES_MAX = 16 };

/* A digest, because subjects show in a broker's monitoring pages and logs. */
void relay_subject(const char *watch_code, char subject[BUS_SUBJECT_BYTES]) {
    struct digest digest = digest_of_texts((const char *[]){"subject", watch_code, NULL});
    memcpy(subject, SUBJECT_ROOM, sizeof SUBJECT_ROOM);
    secret_format(digest.bytes, subject + sizeof SUBJECT_ROOM - 1);
}

static void relay(void *context, struct venue *venue, const struct post *post) {
    struct cluster *cluster = context;
    /* Each node confirms its own unacknowledged sends. */
    if (post && post->bytes[0] == DG_REPLY_MARK) return;
    char subject[BUS_SUBJECT_BYTES];
    relay_subject(venue->watch_code, subject);
    struct relayed head = {venue->epoch, post ? (int32_t)post->length : 0};
    uint8_t bytes[RELAYED_HEAD_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    frame_write_head(&relayed_schema, &head, &out);
    bus_publish(cluster->bus, subject, bytes, out.length, post ? post->bytes : NULL,
                (size_t)head.length);
}

static void write_following(struct venue *venue, const struct dg_position *position,
                            struct dg_buffer *out) {
    struct follow_answer answer;
    answer.verdict = FOLLOW_WATCH_CODE;
    answer.epoch = venue->epoch;
    answer.has_closed = venue->closed_until_ms != 0;
    answer.now_ms = venue->server->now_ms;
    answer.has_snapshot = !audience_can_continue(venue, position);
    if (answer.has_snapshot) {
        answer.plan = venue->plan;
        answer.setup = *venue->room->setup;
        dg_match_copy(&answer.match, &venue->room->match);
    }
    frame_write_head(&follow_answer_schema, &answer, out);
    for (uint32_t i = 0; i < venue->journal.count; i++) {
        const struct post *post = journal_at(&venue->journal, i);
        if (!answer.has_snapshot && post->seq <= position->seq) continue;
        frame_write_head(&relayed_schema, &(struct relayed){post->epoch, (int32_t)post->length},
                         out);
        dg_put_bytes(out, post->bytes, post->length);
    }
}

static void answer_follow(void *context, struct cluster_asker asker, const uint8_t *bytes,
                          size_t length) {
    struct cluster *cluster = context;
    struct server *server = cluster->server;
    struct dg_cursor in = {bytes, length};
    struct follow_question question;
    if (!frame_read_head(&follow_question_schema, &question, &in)) {
        frame_refuse(cluster, "question about a room");
        return;
    }
    enum dg_role role;
    struct venue *venue = venue_find_by_code(server, question.code, &role);
    if (venue && venue->mirror) venue = NULL;
    size_t capacity = 2 * DG_REPLY_BYTES_MAX;
    if (venue)
        capacity += venue->journal.bytes + (size_t)venue->journal.count * RELAYED_HEAD_BYTES_MAX;
    struct dg_buffer out = {must_resize(NULL, capacity), capacity};
    if (venue && role == DG_ROLE_SPECTATOR) {
        venue->relay_until_ms = server->now_ms + 3 * (int64_t)MIRROR_RENEW_MS;
        /* The broker may fail at any moment, and the mirror's spectators then need all since. */
        journal_hold(&venue->journal,
                     server->now_ms + MIRROR_RENEW_MS + server->options.limits.seat_hold_ms);
        write_following(venue, &question.position, &out);
    } else {
        struct follow_answer answer = {venue ? FOLLOW_PLAYER_CODE : FOLLOW_NO_ROOM};
        frame_write_head(&follow_answer_schema, &answer, &out);
    }
    cluster_reply(cluster, asker, out.bytes, out.length);
    free(out.bytes);
}

void relay_install(struct cluster *cluster) {
    cluster->link.relay = relay;
    cluster_serve(cluster, TOPIC_FOLLOW, answer_follow, cluster);
}
