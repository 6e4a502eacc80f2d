/* What a client asks that other nodes must help with: where a seat or a new room belongs, and the
 * public rooms of them all. A client is redirected only to a node that has just answered. */
#include "proto/binary.h"
#include "server/cluster/parts.h"
#include "server/hub/dispatch.h"
#include "server/hub/venue.h"

#include <sodium.h>

struct errand {
    struct member_wait wait;
    struct member_wait **held_at; /* In the session. */
    struct cluster *cluster;
    struct dg_request request;
};

static void run(struct cluster *cluster, struct session *session, const struct dg_request *request,
                enum cluster_topic topic, const char *node, cluster_done *done) {
    struct errand *errand = must_allocate(sizeof *errand);
    /* A list is waited for apart, so that the client may enter a room meanwhile. */
    struct member_wait **held_at =
        topic == TOPIC_ROOMS ? &session->rooms_wait : &session->member.wait;
    *errand = (struct errand){{&session->member}, held_at, cluster, *request};
    *held_at = &errand->wait;
    uint8_t bytes[sizeof *request];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    if (topic == TOPIC_OPEN_SEAT) {
        /* The other nodes need to know what is wanted, not by whom. */
        struct dg_request wanted = *request;
        wanted.as.quick_join.applicant = (struct dg_applicant){.traits.batter_curve = 1};
        dg_request_write(&wanted, DG_DIALECT_BINARY, &out);
    }
    cluster_ask(cluster, topic, node, bytes, out.length, done, errand);
}

/* The session that still waits for the errand, or NULL. */
static struct session *come_back(struct errand *errand) {
    struct member *member = errand->wait.member;
    if (!member) return NULL;
    *errand->held_at = NULL;
    return CONTAINER_OF(member, struct session, member);
}

void errand_redirect(struct session *session, const struct node *node) {
    struct dg_reply reply;
    reply.type = DG_REPLY_REDIRECT;
    reply.as.redirect = node->address;
    session_reply(session, &reply);
}

static struct node *node_that_answered(struct cluster *cluster,
                                       const struct cluster_answer *answers, int32_t count) {
    if (!count || !answers->answered) return NULL;
    return nodes_take_card(cluster, answers->bytes, answers->length);
}

/* ---- Resuming ---- */

static void owner_answered(void *context, const struct cluster_answer *answers, int32_t count) {
    struct errand *errand = context;
    struct session *session = come_back(errand);
    const struct node *node = node_that_answered(errand->cluster, answers, count);
    if (session && node) errand_redirect(session, node);
    if (session && !node) session_turn_away(session, DG_ROOM_UNAVAILABLE, "");
    free(errand);
}

static enum dg_error resume(void *context, struct session *session,
                            const struct dg_request *request) {
    run(context, session, request, TOPIC_CARD, request->as.resume.token, owner_answered);
    return DG_OK;
}

/* ---- New rooms ---- */

/* The margin means that a redirect always leads to a lighter node, so none leads in a circle. */
static bool is_better(struct cluster *cluster, const struct node *node, bool can_stay) {
    enum { MARGIN_MEMBERS = 16 };
    if (!node_is_heard(cluster, node) || node->state != NODE_OPEN) return false;
    int32_t members = hub_members(cluster->server);
    return !can_stay || node->members < members - members / 8 - MARGIN_MEMBERS;
}

static void stay_here(struct session *session, struct dg_request *request) {
    if (request->type == DG_REQUEST_CREATE) {
        request->as.create.stay = true;
    } else {
        request->as.quick_join.stay = true;
    }
    door_knock(session, request);
}

static void candidate_answered(void *context, const struct cluster_answer *answers, int32_t count) {
    struct errand *errand = context;
    struct cluster *cluster = errand->cluster;
    struct session *session = come_back(errand);
    const struct node *node = node_that_answered(cluster, answers, count);
    if (session && is_better(cluster, node, nodes_own_state(cluster) == NODE_OPEN)) {
        errand_redirect(session, node);
    } else if (session) {
        stay_here(session, &errand->request);
    }
    free(errand);
}

/* Any of the better nodes, not the best: every node would pick the same one for a whole second. */
const char *cluster_pick_node(struct cluster *cluster) {
    bool can_stay = nodes_own_state(cluster) == NODE_OPEN;
    const char *chosen = NULL;
    uint32_t seen = 0;
    for (const struct node *node = cluster->nodes; node; node = node->next) {
        if (is_better(cluster, node, can_stay) && randombytes_uniform(++seen) == 0)
            chosen = node->prefix;
    }
    return chosen;
}

static bool place_room(void *context, struct session *session, const struct dg_request *request) {
    const char *chosen = cluster_pick_node(context);
    if (chosen) run(context, session, request, TOPIC_CARD, chosen, candidate_answered);
    return chosen != NULL;
}

/* ---- Quick join ---- */

static void answer_open_seat(void *context, struct cluster_asker asker, const uint8_t *bytes,
                             size_t length) {
    struct cluster *cluster = context;
    struct dg_request request;
    struct dg_problem problem;
    uint8_t has_seat =
        dg_request_read(&request, DG_DIALECT_BINARY, bytes, length, &problem) == DG_OK &&
        request.type == DG_REQUEST_QUICK_JOIN &&
        venue_find_open(cluster->server, &request.as.quick_join);
    cluster_reply(cluster, asker, &has_seat, 1);
}

static void settle_quick_join(struct errand *errand, struct session *session,
                              const struct cluster_answer *answers, int32_t count) {
    struct cluster *cluster = errand->cluster;
    for (int32_t i = 0; i < count; i++) {
        const struct node *node = nodes_find(cluster, answers[i].node);
        if (!node || !answers[i].answered || !answers[i].bytes[0]) continue;
        errand_redirect(session, node);
        return;
    }
    bool names_room = *errand->request.as.quick_join.room;
    if (names_room && count && !answers->answered) {
        session_turn_away(session, DG_ROOM_UNAVAILABLE, "");
    } else if (names_room || !place_room(cluster, session, &errand->request)) {
        stay_here(session, &errand->request);
    }
}

static void seats_answered(void *context, const struct cluster_answer *answers, int32_t count) {
    struct session *session = come_back(context);
    if (session) settle_quick_join(context, session, answers, count);
    free(context);
}

static enum dg_error quick_join(void *context, struct session *session,
                                const struct dg_request *request) {
    const char *room = request->as.quick_join.room;
    run(context, session, request, TOPIC_OPEN_SEAT, *room ? room : NULL, seats_answered);
    return DG_OK;
}

/* ---- Room lists ---- */

static void answer_rooms(void *context, struct cluster_asker asker, const uint8_t *bytes,
                         size_t length) {
    (void)bytes, (void)length;
    struct cluster *cluster = context;
    struct dg_rooms rooms;
    control_list_public(cluster->server, &rooms);
    uint8_t encoded[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(encoded);
    dg_binary_write(&dg_rooms_schema, &rooms, 0, &out);
    cluster_reply(cluster, asker, encoded, out.length);
}

void cluster_merge_rooms(struct dg_rooms *rooms, const struct cluster_answer *answers,
                         int32_t count) {
    int32_t share = DG_ROOMS_LISTED_MAX / (count + 1) + 1;
    for (int32_t i = 0; i < count; i++) {
        struct dg_rooms more = {0};
        struct dg_problem problem;
        if (!answers[i].answered || !dg_binary_read(&dg_rooms_schema, &more, 0, answers[i].bytes,
                                                    answers[i].length, &problem)) {
            rooms->nodes_silent++;
            continue;
        }
        rooms->total = dg_score_add(rooms->total, more.total);
        /* A full list gives up its least active rooms, so that every node has its share in it. */
        for (int32_t j = 0; j < more.count && (rooms->count < DG_ROOMS_LISTED_MAX || j < share);
             j++) {
            int32_t kept = rooms->count - (rooms->count == DG_ROOMS_LISTED_MAX);
            int32_t at = j < share ? j : kept;
            memmove(&rooms->rooms[at + 1], &rooms->rooms[at],
                    (size_t)(kept - at) * sizeof more.rooms[0]);
            rooms->rooms[at] = more.rooms[j];
            rooms->count = kept + 1;
        }
    }
}

static void lists_answered(void *context, const struct cluster_answer *answers, int32_t count) {
    struct errand *errand = context;
    struct session *session = come_back(errand);
    if (session) {
        struct dg_reply reply;
        reply.type = DG_REPLY_ROOMS;
        control_list_public(errand->cluster->server, &reply.as.rooms);
        cluster_merge_rooms(&reply.as.rooms, answers, count);
        session_reply(session, &reply);
    }
    free(errand);
}

static enum dg_error list(void *context, struct session *session) {
    if (session->rooms_wait) return DG_RATE_LIMITED;
    run(context, session, &(struct dg_request){DG_REQUEST_LIST}, TOPIC_ROOMS, NULL, lists_answered);
    return DG_OK;
}

/* ---- What the hub asks of the cards ---- */

static bool is_heard(void *context, const char *code) {
    return node_is_heard(context, nodes_find(context, code));
}

static int32_t other_nodes(void *context, struct dg_node_address nodes[DG_NODES_LISTED_MAX]) {
    struct cluster *cluster = context;
    uint32_t seen = 0;
    for (const struct node *node = cluster->nodes; node; node = node->next) {
        if (!node_is_heard(cluster, node) || node->state != NODE_OPEN) continue;
        /* An even sample, so that a dead node's spectators spread over all the rest. */
        uint32_t place = seen < DG_NODES_LISTED_MAX ? seen : randombytes_uniform(seen + 1);
        if (place < DG_NODES_LISTED_MAX) nodes[place] = node->address;
        seen++;
    }
    return seen < DG_NODES_LISTED_MAX ? (int32_t)seen : DG_NODES_LISTED_MAX;
}

void errands_install(struct cluster *cluster) {
    cluster->link.is_heard = is_heard;
    cluster->link.resume = resume;
    cluster->link.place_room = place_room;
    cluster->link.quick_join = quick_join;
    cluster->link.list = list;
    cluster->link.other_nodes = other_nodes;
    cluster_serve(cluster, TOPIC_CARD, nodes_answer_card, cluster);
    cluster_serve(cluster, TOPIC_OPEN_SEAT, answer_open_seat, cluster);
    cluster_serve(cluster, TOPIC_ROOMS, answer_rooms, cluster);
}
