#include "server/base/frame.h"

#include "proto/binary.h"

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
