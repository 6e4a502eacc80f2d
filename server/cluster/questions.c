/* Questions to one node or to all, with answers of any length. Each node has one subject, which
 * carries both; a long answer travels in pieces that fit any broker's payload limit. */
#include "proto/text.h"
#include "server/cluster/parts.h"

#include <assert.h>

enum {
    PATIENCE_MS = 1500,
    PIECE_BYTES_MAX = BUS_MESSAGE_BYTES_MAX - 64,
    /* Past this many at once, a question fails as if nobody had answered. */
    QUESTIONS_MAX = 65536,
};

struct head {
    char from[PREFIX_BYTES];
    uint64_t id;
    bool is_answer;
    int32_t topic;
    int32_t offset, total; /* Of an answer's piece. */
};

static const struct dg_field head_fields[] = {
    {DG_TEXT(struct head, from, "from"), .min = CODE_PREFIX_LENGTH},
    {DG_WORD(struct head, id, "id")},
    {DG_BOOL(struct head, is_answer, "is_answer")},
    {DG_INT(struct head, topic, "topic", 0, INT32_MAX)},
    {DG_INT(struct head, offset, "offset", 0, CLUSTER_ANSWER_BYTES_MAX)},
    {DG_INT(struct head, total, "total", 0, CLUSTER_ANSWER_BYTES_MAX)},
};
static const struct dg_schema head_schema = {DG_SCHEMA("head", head_fields)};

struct question {
    uint64_t id;
    int64_t expires_ms;
    cluster_done *done;
    void *context;
    UT_hash_handle hh;
    struct question *prev, *next; /* Among the finished. */
    int32_t awaited, count;
    struct cluster_answer answers[];
};

static void send_to(struct cluster *cluster, const char *node, struct head head, const void *body,
                    size_t length) {
    char subject[BUS_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, SUBJECT_NODE "%s", node);
    DG_TEXT_COPY(head.from, cluster->card.prefix);
    uint8_t bytes[64];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    frame_write_head(&head_schema, &head, &out);
    bus_publish(cluster->bus, subject, bytes, out.length, body, length);
}

static bool is_asked(const struct node *node, const char *prefixed) {
    return prefixed ? !strncasecmp(node->prefix, prefixed, CODE_PREFIX_LENGTH)
                    : node->state != NODE_LEFT;
}

void cluster_ask(struct cluster *cluster, enum cluster_topic topic, const char *node,
                 const void *bytes, size_t length, cluster_done *done, void *context) {
    size_t count = 0;
    for (const struct node *each = cluster->nodes; each; each = each->next)
        count += is_asked(each, node);
    struct question *question =
        must_allocate(sizeof *question + count * sizeof question->answers[0]);
    question->id = ++cluster->last_question_id;
    question->expires_ms = (cluster->server ? cluster->server->now_ms : 0) + PATIENCE_MS;
    question->done = done;
    question->context = context;
    bool may_send = cluster->server && length <= CLUSTER_QUESTION_BYTES_MAX &&
                    HASH_COUNT(cluster->questions) < QUESTIONS_MAX;
    for (const struct node *each = cluster->nodes; each; each = each->next) {
        if (!is_asked(each, node)) continue;
        struct cluster_answer *answer = &question->answers[question->count++];
        DG_TEXT_COPY(answer->node, each->prefix);
        /* A node that has been silent for seconds is not waited for. */
        if (!may_send || !node_is_heard(cluster, each)) continue;
        send_to(cluster, each->prefix, (struct head){.id = question->id, .topic = (int32_t)topic},
                bytes, length);
        question->awaited++;
    }
    if (question->awaited) {
        HASH_ADD(hh, cluster->questions, id, sizeof question->id, question);
    } else {
        DL_APPEND(cluster->finished, question);
    }
}

void cluster_serve(struct cluster *cluster, enum cluster_topic topic, cluster_answerer *answer,
                   void *context) {
    cluster->topics[topic].answer = answer;
    cluster->topics[topic].context = context;
}

void cluster_reply(struct cluster *cluster, struct cluster_asker asker, const void *bytes,
                   size_t length) {
    if (length > CLUSTER_ANSWER_BYTES_MAX) return;
    struct head head = {.id = asker.id, .is_answer = true, .total = (int32_t)length};
    do {
        int32_t piece = head.total - head.offset;
        if (piece > PIECE_BYTES_MAX) piece = PIECE_BYTES_MAX;
        send_to(cluster, asker.node, head, piece ? (const uint8_t *)bytes + head.offset : NULL,
                (size_t)piece);
        head.offset += piece;
    } while (head.offset < head.total);
}

static void finish(struct question *question) {
    question->done(question->context, question->answers, question->count);
    for (int32_t i = 0; i < question->count; i++) free(question->answers[i].bytes);
    free(question);
}

static void take_piece(struct cluster *cluster, const struct head *head, struct dg_cursor piece) {
    struct question *question;
    HASH_FIND(hh, cluster->questions, &head->id, sizeof head->id, question);
    for (int32_t i = 0; question && i < question->count; i++) {
        struct cluster_answer *answer = &question->answers[i];
        if (answer->answered || strcmp(answer->node, head->from) != 0) continue;
        /* After a lost piece the rest are of no use, and the question runs out of time. */
        size_t length = answer->length + piece.left;
        if ((size_t)head->offset != answer->length || length > (size_t)head->total) return;
        answer->bytes = must_resize(answer->bytes, length + 1);
        memcpy(answer->bytes + answer->length, piece.bytes, piece.left);
        answer->bytes[length] = '\0';
        answer->length = length;
        answer->answered = length == (size_t)head->total;
        if (!answer->answered || --question->awaited) return;
        HASH_DEL(cluster->questions, question);
        finish(question);
        return;
    }
}

void questions_take(struct cluster *cluster, const uint8_t *bytes, size_t length) {
    struct dg_cursor in = {bytes, length};
    struct head head;
    if (!frame_read_head(&head_schema, &head, &in) || !code_is_prefix(head.from)) {
        frame_refuse(cluster, "question or answer");
    } else if (head.is_answer) {
        take_piece(cluster, &head, in);
    } else if (head.topic < TOPIC_COUNT && cluster->topics[head.topic].answer) {
        struct cluster_asker asker = {.id = head.id};
        DG_TEXT_COPY(asker.node, head.from);
        cluster->topics[head.topic].answer(cluster->topics[head.topic].context, asker, in.bytes,
                                           in.left);
    }
}

int64_t questions_advance(struct cluster *cluster, int64_t now_ms) {
    for (;;) {
        struct question *question = cluster->finished;
        if (question) {
            DL_DELETE(cluster->finished, question);
        } else {
            question = cluster->questions;
            if (!question) return NEVER;
            if (question->expires_ms > now_ms) return question->expires_ms;
            assert(!question->hh.prev);
            HASH_DEL(cluster->questions, question);
        }
        finish(question);
    }
}
