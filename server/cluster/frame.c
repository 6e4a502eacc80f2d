/* The form of every message between nodes. */
#include "proto/binary.h"
#include "server/cluster/parts.h"
#include "server/log.h"

void frame_write_head(const struct dg_schema *schema, const void *head, struct dg_buffer *out) {
    const struct dg_field object = {.kind = DG_KIND_OBJECT, .schema = schema};
    dg_binary_write(&(struct dg_schema){.fields = &object, .count = 1}, head, 0, out);
}

bool frame_read_head(const struct dg_schema *schema, void *head, struct dg_cursor *in) {
    uint64_t length = dg_take_varint(in);
    const uint8_t *bytes = dg_take_bytes(in, length);
    struct dg_problem problem;
    return !in->overran && dg_binary_read(schema, head, 0, bytes, (size_t)length, &problem);
}

void frame_refuse(struct cluster *cluster, const char *what) {
    cluster->dropped++;
    log_line(LOG_LEVEL_WARNING, "nats_bad_message", 0, 0, "dropped a malformed %s from NATS", what);
}
