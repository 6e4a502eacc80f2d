#include "server/hub/audience.h"

#include "proto/text.h"
#include "server/hub/cluster_link.h"
#include "server/hub/post.h"
#include "server/hub/venue.h"

enum {
    /* About half a millisecond of sending: the longest that a crowd delays anyone's swing. */
    SLICE_MEMBERS = 128,
    /* A smaller audience is served at once, with the players. */
    SMALL_AUDIENCE = 16,
    /* In a room this busy the next event, not an ACK from each member, shows that one was lost. */
    BUSY_GAP_MS = 500,
    /* If no event follows, a mark does, early enough for the repair to come before the landing. */
    MARK_DELAY_MS = 500,
    LOOSE_LANDING_MS_MIN = 1500,
    /* Reaching this many takes a tenth of a second. Their acknowledgements would hold up the rest,
     * so they are all sent the result first, and the mark afterwards. */
    VAST_AUDIENCE = 16384,
    /* A crowd that cannot be sent them all gets only the newest emotes. */
    EMOTES_KEPT = 8,
    NOTICES_KEPT = 64,
};

int32_t member_epoch(const struct member *member) {
    return member->venue->epoch;
}

void member_leave(struct member *member) {
    struct venue *venue = member->venue;
    if (member->wait) member->wait->member = NULL;
    member->wait = NULL;
    if (!venue) return;
    struct server *server = venue->server;
    if (member->player_id) {
        DL_DELETE(venue->players, member);
        server->stats.players--;
    } else {
        DL_DELETE(venue->spectators, member);
        venue->audience--;
        server->stats.spectators--;
    }
    member->venue = NULL;
    journal_hold(&venue->journal, server->now_ms + server->options.limits.seat_hold_ms);
}

static void dismiss(struct member *member, enum dg_error reason) {
    member_leave(member);
    member->kind->dismiss(member, reason);
}

/* This and the others that return a bool give false if the member was dismissed, and may be gone.
 */
static bool deliver(struct member *member, const struct post *post) {
    if (member->kind->deliver(member, post)) return true;
    dismiss(member, DG_TOO_SLOW);
    return false;
}

static bool deliver_reply(struct member *member, const struct dg_reply *reply, int64_t seq) {
    struct post *post = post_of_reply(member->venue->server, reply);
    post->seq = seq;
    bool delivered = deliver(member, post);
    free(post);
    return delivered;
}

static void take_snapshot(const struct venue *venue, struct dg_snapshot *snapshot) {
    int64_t now_ms = venue->server->now_ms + venue->clock_offset_ms;
    snapshot->setup = *venue->room->setup;
    dg_match_copy(&snapshot->match, &venue->room->match);
    dg_match_set_time(&snapshot->match, now_ms);
    const struct post *hit = journal_find(&venue->journal, venue->hit_seq);
    struct dg_problem problem;
    snapshot->has_hit =
        hit && now_ms < venue->hit_ends_ms &&
        dg_event_read(&snapshot->hit, DG_DIALECT_BINARY, hit->bytes, hit->length, &problem);
    if (snapshot->has_hit) {
        snapshot->hit_elapsed_ms = now_ms > hit->at_ms ? (int32_t)(now_ms - hit->at_ms) : 0;
    }
}

static bool send_joined(struct member *member, const char *token) {
    const struct venue *venue = member->venue;
    const struct server *server = venue->server;
    struct dg_reply reply;
    struct dg_joined *joined = &reply.as.joined;
    reply.type = DG_REPLY_JOINED;
    memset(joined, 0, offsetof(struct dg_joined, snapshot));
    joined->role = member->player_id ? DG_ROLE_PLAYER : DG_ROLE_SPECTATOR;
    joined->player = member->player_id;
    if (member->player_id) {
        DG_TEXT_COPY(joined->code, venue->code);
        DG_TEXT_COPY(joined->token, token);
    } else if (server->cluster) {
        joined->node_count = server->cluster->other_nodes(server->cluster->context, joined->nodes);
    }
    DG_TEXT_COPY(joined->watch_code, venue->watch_code);
    snprintf(joined->watch_url, sizeof joined->watch_url, "%s/watch/%s", server->options.web_url,
             venue->watch_code);
    dg_text_make_printable(joined->watch_url);
    joined->epoch = venue->epoch;
    joined->is_public = venue->plan.is_public;
    DG_TEXT_COPY(joined->room_data, venue->plan.data);
    joined->audience = venue->audience;
    take_snapshot(venue, &joined->snapshot);
    member->seq_sent = member->seq_reliable = venue->room->match.seq;
    member->unconfirmed = false;
    return deliver_reply(member, &reply, member->seq_sent);
}

static bool send_events(struct member *member, bool may_be_loose) {
    struct venue *venue = member->venue;
    while (member->seq_sent < venue->room->match.seq) {
        const struct post *post = journal_find(&venue->journal, ++member->seq_sent);
        /* Players are served at once, so only a spectator in a vast crowd can be outrun. */
        if (!post) return send_joined(member, "");
        venue->server->stats.deliveries++;
        member->unconfirmed = may_be_loose && post->loose && member->kind->deliver_loose &&
                              member->kind->deliver_loose(member, post);
        if (member->unconfirmed) continue;
        member->seq_reliable += member->seq_reliable == post->seq - 1;
        if (!deliver(member, post)) return false;
    }
    return true;
}

static bool send_what_is_owed(struct member *member) {
    const struct venue *venue = member->venue;
    if (!send_events(member, !member->player_id || venue->audience < VAST_AUDIENCE)) return false;
    for (const struct aside *aside = venue->asides; aside; aside = aside->next) {
        const struct post *post = aside->post;
        if (post->serial <= member->last_aside) continue;
        member->last_aside = post->serial;
        if (post->bytes[0] == DG_REPLY_MARK && !member->unconfirmed) continue;
        if (!deliver(member, post)) return false;
    }
    return true;
}

/* A member who is put out cannot ask for a result that went unacknowledged and was lost. */
void audience_dismiss(struct member *member, enum dg_error reason) {
    const struct journal *journal = &member->venue->journal;
    if ((reason == DG_ROOM_CLOSED || reason == DG_KICKED) && journal->count) {
        int64_t seq = latest(member->seq_reliable + 1, journal_at(journal, 0)->seq);
        for (const struct post *post; (post = journal_find(journal, seq)); seq++) {
            if (!deliver(member, post)) return;
        }
    }
    dismiss(member, reason);
}

bool audience_can_continue(const struct venue *venue, const struct dg_position *position) {
    if (!position || !position->known) return false;
    bool same_epoch = position->epoch == venue->epoch;
    if (same_epoch && position->seq == venue->room->match.seq) return true;
    /* A spectator who comes from another node may be a moment ahead of this one. */
    if (same_epoch && position->seq > venue->room->match.seq) return venue->mirror != NULL;
    return journal_continues(&venue->journal, position, venue->epoch, venue->previous_epoch);
}

/* A catch-up is queued all at once, so it must leave room in the backlog for what follows. */
static bool can_catch_up(const struct member *member, const struct dg_position *position) {
    const struct venue *venue = member->venue;
    if (!audience_can_continue(venue, position)) return false;
    size_t bytes = 0, bytes_max = (size_t)venue->server->options.limits.backlog_bytes_max / 4 * 3;
    const struct post *post;
    for (int64_t seq = position->seq + 1; (post = journal_find(&venue->journal, seq)); seq++) {
        size_t length = post->length;
        if (!member->reads_binary) post_json(venue->server, post, &length);
        bytes += length;
        if (bytes > bytes_max) return false;
    }
    return true;
}

static void fill_resumed(const struct venue *venue, struct dg_reply *reply) {
    reply->type = DG_REPLY_RESUMED;
    reply->as.resumed = (struct dg_resumed){venue->epoch, venue->room->match.seq,
                                            venue->server->now_ms + venue->clock_offset_ms};
}

static bool send_resumed(struct member *member, const struct dg_position *position) {
    struct dg_reply reply;
    fill_resumed(member->venue, &reply);
    member->venue->server->stats.resumes++;
    member->seq_sent = member->seq_reliable = position->seq;
    return deliver_reply(member, &reply, -1) && send_events(member, false);
}

void audience_admit(struct venue *venue, struct member *member, int32_t player_id,
                    const char *token, const struct dg_position *position) {
    struct server *server = venue->server;
    member->venue = venue;
    member->player_id = player_id;
    member->last_aside = server->post_count;
    if (player_id) {
        DL_APPEND(venue->players, member);
        server->stats.players++;
    } else {
        DL_APPEND(venue->spectators, member);
        venue->audience++;
        server->stats.spectators++;
    }
    if (!(can_catch_up(member, position) ? send_resumed(member, position)
                                         : send_joined(member, token))) {
        return;
    }
    if (venue->closed_until_ms) {
        audience_dismiss(member, DG_ROOM_CLOSED);
    } else if (server->draining && !venue->mirror) {
        struct post *notice = post_of_drain_notice(server);
        deliver(member, notice);
        free(notice);
    }
}

static void fill_mark(const struct venue *venue, struct dg_reply *reply) {
    reply->type = DG_REPLY_MARK;
    reply->as.mark_seq = venue->room->match.seq;
}

void audience_repeat(struct member *member, int64_t seq, const char *token) {
    const struct venue *venue = member->venue;
    struct dg_position position = {true, venue->epoch, seq};
    member->seq_sent = member->seq_reliable = seq;
    if (can_catch_up(member, &position) ? send_events(member, false) : send_joined(member, token)) {
        struct dg_reply reply;
        fill_mark(venue, &reply);
        deliver_reply(member, &reply, -1);
    }
}

static void free_aside(struct venue *venue, struct aside *aside) {
    DL_DELETE(venue->asides, aside);
    free(aside->post);
    free(aside);
}

/* The list turns as it is served, so members may come and go between slices. */
static int32_t serve_spectators(struct venue *venue, int32_t most) {
    int32_t served = 0;
    for (; served < most && venue->fan_out_left > 0 && venue->spectators; served++) {
        struct member *member = venue->spectators;
        DL_DELETE(venue->spectators, member);
        DL_APPEND(venue->spectators, member);
        venue->fan_out_left--;
        if (send_what_is_owed(member) && venue->closed_until_ms) {
            audience_dismiss(member, DG_ROOM_CLOSED);
        }
    }
    bool finished = venue->fan_out_left == 0 || !venue->spectators;
    while (finished && venue->asides) free_aside(venue, venue->asides);
    venue_list(venue, VENUES_FANNING, false);
    venue_list(venue, VENUES_FANNING, !finished);
    return served;
}

static void serve_all_spectators(struct venue *venue) {
    venue->fan_out_left = venue->audience;
    serve_spectators(venue, venue->audience);
}

void audience_fan_out_from(struct venue *venue, const struct post *post) {
    struct member *member, *after;
    DL_FOREACH_SAFE(venue->players, member, after) send_what_is_owed(member);
    venue_relay(venue, post);
    venue->fan_out_left = venue->audience;
    serve_spectators(venue, venue->audience <= SMALL_AUDIENCE ? SMALL_AUDIENCE : 0);
}

int64_t audience_fan_out(struct server *server) {
    if (!venue_first(server, VENUES_FANNING)) return NEVER;
    if (net_congested(server->net)) return server->now_ms + 1;
    struct venue *venue;
    for (int32_t left = SLICE_MEMBERS; left > 0 && (venue = venue_first(server, VENUES_FANNING));) {
        left -= serve_spectators(venue, left);
    }
    return venue_first(server, VENUES_FANNING) ? server->now_ms : NEVER;
}

/* When a mark must follow the event, or NEVER if the event is to be sent reliably. */
static int64_t mark_due_ms(const struct venue *venue, const struct dg_event *event) {
    const struct dg_result *result = &event->as.result;
    if (event->type != DG_EVENT_RESULT || !result->next.due) return NEVER;
    const struct post *before = journal_find(&venue->journal, event->seq - 1);
    bool is_busy = before && event->at_ms - before->at_ms < BUSY_GAP_MS;
    bool is_vast = venue->audience >= VAST_AUDIENCE;
    if (!is_busy && !is_vast) return NEVER;
    int32_t landing_ms = dg_game(result->game)->summarize(&result->play).landing_ms;
    if (!result->play.flew || landing_ms >= LOOSE_LANDING_MS_MIN)
        return venue->server->now_ms + MARK_DELAY_MS;
    return is_vast ? venue->server->now_ms : NEVER;
}

void audience_publish(struct venue *venue, const struct dg_event *event, struct post *post) {
    venue->mark_due_ms = mark_due_ms(venue, event);
    post->loose = venue->mark_due_ms != NEVER;
    venue_remember(venue, event, post);
    audience_fan_out_from(venue, post);
}

/* Only an emote displaces an emote, and a mark a mark. A notice is never dropped. */
static void make_way_for(struct venue *venue, uint8_t type) {
    struct aside *oldest = NULL;
    int32_t count = 0;
    for (struct aside *aside = venue->asides; aside; aside = aside->next) {
        if (aside->post->bytes[0] == type && !count++) oldest = aside;
    }
    if (type == DG_REPLY_MARK ? count > 0 : type == DG_REPLY_EMOTE && count == EMOTES_KEPT) {
        free_aside(venue, oldest);
    } else if (count == NOTICES_KEPT) {
        serve_all_spectators(venue);
    }
}

void audience_tell(struct venue *venue, struct post *post) {
    make_way_for(venue, post->bytes[0]);
    struct aside *aside = must_allocate(sizeof *aside);
    aside->post = post;
    DL_APPEND(venue->asides, aside);
    audience_fan_out_from(venue, post);
}

void audience_confirm(struct venue *venue) {
    if (venue->server->now_ms < venue->mark_due_ms) return;
    /* Everyone gets the result before anyone gets its mark. */
    if (venue->listings[VENUES_FANNING].prev) {
        venue->mark_due_ms = venue->server->now_ms + 1;
        return;
    }
    venue->mark_due_ms = NEVER;
    struct dg_reply reply;
    fill_mark(venue, &reply);
    audience_tell(venue, post_of_reply(venue->server, &reply));
}

void audience_announce_epoch(struct venue *venue) {
    struct dg_reply reply;
    fill_resumed(venue, &reply);
    audience_tell(venue, post_of_reply(venue->server, &reply));
}

void audience_restart(struct venue *venue) {
    struct member *member, *after;
    DL_FOREACH_SAFE(venue->spectators, member, after) send_joined(member, "");
}

void audience_close(struct venue *venue, enum dg_error reason) {
    serve_all_spectators(venue);
    while (venue->spectators) audience_dismiss(venue->spectators, reason);
}
