#include "server/cluster/rpc.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/frame.h"
#include "server/base/memory.h"
#include "server/base/timers.h"

#include <sodium.h>
#include <uthash.h>
#include <utlist.h>

enum {
    PATIENCE_MS = 1500,
    /* The rest of the caller's patience is for the work and the answer. */
    BEGIN_WITHIN_MS = 1000,
    PIECE_BYTES_MAX = BUS_MESSAGE_BYTES_MAX - 64,
    /* Past this many at once, a call fails as if nobody had answered. */
    CALLS_MAX = 65536,
};

struct head {
    char from[PREFIX_BYTES];
    uint64_t id;
    bool is_answer;
    int32_t method;
    int32_t offset, total; /* Of an answer's piece. */
    int64_t expires_ms;    /* Of a call, on the clock of the node that is called; or 0. */
};

static const struct dg_field head_fields[] = {
    {DG_TEXT(struct head, from, "from"), .min = CODE_PREFIX_LENGTH},
    {DG_WORD(struct head, id, "id")},
    {DG_BOOL(struct head, is_answer, "is_answer")},
    {DG_INT(struct head, method, "method", 0, INT32_MAX)},
    {DG_INT(struct head, offset, "offset", 0, RPC_ANSWER_BYTES_MAX)},
    {DG_INT(struct head, total, "total", 0, RPC_ANSWER_BYTES_MAX)},
    {DG_INT(struct head, expires_ms, "expires_ms", 0, DG_INT_MAX), .flags = DG_DEFAULTED},
};
static const struct dg_schema head_schema = {DG_SCHEMA("head", head_fields)};

struct call {
    uint64_t id;
    int64_t expires_ms;
    rpc_done *done;
    void *context;
    UT_hash_handle hh;
    struct call *prev, *next; /* Among the finished. */
    int32_t awaited, count;
    struct rpc_answer answers[];
};

struct rpc {
    const struct nodes *nodes;
    struct call *calls;    /* By id, oldest first. */
    struct call *finished; /* Those that wait for nothing more. */
    uint64_t last_call_id;
    struct {
        rpc_handler *handler;
        void *context;
    } methods[RPC_METHOD_COUNT];
};

static void send_to(struct rpc *rpc, const char *node, struct head head, const void *body,
                    size_t length) {
    char subject[BUS_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, SUBJECT_NODE "%s", node);
    DG_TEXT_COPY(head.from, rpc->nodes->self.prefix);
    uint8_t bytes[64];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    frame_write_head(&head_schema, &head, &out);
    bus_publish(rpc->nodes->bus, subject, bytes, out.length, body, length);
}

static bool is_asked(const struct node *node, const char *prefixed) {
    return prefixed ? !strncasecmp(node->prefix, prefixed, CODE_PREFIX_LENGTH)
                    : node->state != NODE_LEFT;
}

void rpc_call(struct rpc *rpc, enum rpc_method method, const char *node, const void *bytes,
              size_t length, rpc_done *done, void *context) {
    const struct runtime *runtime = rpc->nodes->admission ? rpc->nodes->admission->runtime : NULL;
    size_t count = 0;
    for (const struct node *each = rpc->nodes->others; each; each = each->next)
        count += is_asked(each, node);
    struct call *call = must_allocate(sizeof *call + count * sizeof call->answers[0]);
    call->id = ++rpc->last_call_id;
    call->expires_ms = (runtime ? runtime->now_ms : 0) + PATIENCE_MS;
    int64_t asked_ms = clock_read_ms(NODE_CLOCK);
    call->done = done;
    call->context = context;
    bool may_send = runtime && length <= RPC_CALL_BYTES_MAX && HASH_COUNT(rpc->calls) < CALLS_MAX;
    for (const struct node *each = rpc->nodes->others; each; each = each->next) {
        if (!is_asked(each, node)) continue;
        struct rpc_answer *answer = &call->answers[call->count++];
        DG_TEXT_COPY(answer->node, each->prefix);
        /* A node that has been silent for seconds is not waited for. */
        if (!may_send || !nodes_is_heard(rpc->nodes, each)) continue;
        struct head head = {.id = call->id, .method = (int32_t)method};
        if (each->clock_ms) head.expires_ms = each->clock_lead_ms + BEGIN_WITHIN_MS + asked_ms;
        send_to(rpc, each->prefix, head, bytes, length);
        call->awaited++;
    }
    if (call->awaited) {
        HASH_ADD(hh, rpc->calls, id, sizeof call->id, call);
    } else {
        DL_APPEND(rpc->finished, call);
    }
}

/* A time that is too far ahead was worked out before this machine restarted or was paused. */
bool rpc_has_expired(int64_t expires_ms) {
    int64_t left_ms = expires_ms - clock_read_ms(NODE_CLOCK);
    return expires_ms && (left_ms < 0 || left_ms > PATIENCE_MS);
}

void rpc_serve(struct rpc *rpc, enum rpc_method method, rpc_handler *handler, void *context) {
    rpc->methods[method].handler = handler;
    rpc->methods[method].context = context;
}

void rpc_reply(struct rpc *rpc, struct rpc_caller caller, const void *bytes, size_t length) {
    if (length > RPC_ANSWER_BYTES_MAX) return;
    struct head head = {.id = caller.id, .is_answer = true, .total = (int32_t)length};
    do {
        int32_t piece = head.total - head.offset;
        if (piece > PIECE_BYTES_MAX) piece = PIECE_BYTES_MAX;
        send_to(rpc, caller.node, head, piece ? (const uint8_t *)bytes + head.offset : NULL,
                (size_t)piece);
        head.offset += piece;
    } while (head.offset < head.total);
}

static void finish(struct call *call) {
    call->done(call->context, call->answers, call->count);
    for (int32_t i = 0; i < call->count; i++) free(call->answers[i].bytes);
    free(call);
}

static void take_piece(struct rpc *rpc, const struct head *head, struct dg_cursor piece) {
    struct call *call;
    HASH_FIND(hh, rpc->calls, &head->id, sizeof head->id, call);
    for (int32_t i = 0; call && i < call->count; i++) {
        struct rpc_answer *answer = &call->answers[i];
        if (answer->answered || strcmp(answer->node, head->from) != 0) continue;
        /* After a lost piece the rest are of no use, and the call runs out of time. */
        size_t length = answer->length + piece.left;
        if ((size_t)head->offset != answer->length || length > (size_t)head->total) return;
        answer->bytes = must_resize(answer->bytes, length + 1);
        memcpy(answer->bytes + answer->length, piece.bytes, piece.left);
        answer->bytes[length] = '\0';
        answer->length = length;
        answer->answered = length == (size_t)head->total;
        if (!answer->answered || --call->awaited) return;
        HASH_DEL(rpc->calls, call);
        finish(call);
        return;
    }
}

void rpc_take(struct rpc *rpc, const uint8_t *bytes, size_t length) {
    struct dg_cursor in = {bytes, length};
    struct head head = {0};
    if (!frame_read_head(&head_schema, &head, &in) || !code_is_prefix(head.from)) {
        bus_refuse(rpc->nodes->bus, "call or answer");
    } else if (head.is_answer) {
        take_piece(rpc, &head, in);
    } else if (head.method < RPC_METHOD_COUNT && rpc->methods[head.method].handler) {
        struct rpc_caller caller = {.id = head.id, head.expires_ms};
        DG_TEXT_COPY(caller.node, head.from);
        rpc->methods[head.method].handler(rpc->methods[head.method].context, caller, in.bytes,
                                          in.left);
    }
}

int64_t rpc_advance(struct rpc *rpc, int64_t now_ms) {
    for (;;) {
        struct call *call = rpc->finished;
        if (call) {
            DL_DELETE(rpc->finished, call);
        } else {
            call = rpc->calls;
            if (!call) return NEVER;
            if (call->expires_ms > now_ms) return call->expires_ms;
            assert(!call->hh.prev);
            HASH_DEL(rpc->calls, call);
        }
        finish(call);
    }
}

struct rpc *rpc_create(const struct nodes *nodes) {
    struct rpc *rpc = must_allocate(sizeof *rpc);
    rpc->nodes = nodes;
    /* So that an answer meant for this node's last run is not taken for a new one. */
    randombytes_buf(&rpc->last_call_id, sizeof rpc->last_call_id);
    return rpc;
}

void rpc_destroy(struct rpc *rpc) {
    rpc_advance(rpc, NEVER);
    free(rpc);
}
