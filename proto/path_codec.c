/* The compact path in each dialect. Binary carries its bytes. JSON has the same grid points in
 * metres, so each form converts to the other exactly. */
#include "proto/games.h"
#include "proto/json.h"
#include "shared/outline.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <string.h>

/* With a 2 cm grid, the point halfway between two grid points is a whole number of centimetres. */
_Static_assert(DG_GRID_CM == 2, "control points are written in centimetres");

static bool not_a_path(struct dg_problem *problem) {
    return dg_problem_set(problem, "is not a compact path");
}

static void write_binary(const void *value, struct dg_buffer *out) {
    const struct dg_path *path = value;
    dg_put_varint(out, (uint64_t)path->length);
    dg_put_bytes(out, path->bytes, (size_t)path->length);
}

static bool read_binary(void *value, struct dg_cursor *in, struct dg_problem *problem) {
    struct dg_path *path = value;
    uint64_t length = dg_take_varint(in);
    const uint8_t *bytes = dg_take_bytes(in, length);
    if (!bytes || length > DG_PATH_BYTES_MAX) return not_a_path(problem);
    path->length = (int32_t)length;
    memcpy(path->bytes, bytes, (size_t)length);
    return dg_path_valid(path) || not_a_path(problem);
}

static void put_metres(struct dg_buffer *out, char before, int32_t centimetres) {
    dg_put_byte(out, (uint8_t)before);
    dg_json_put_decimal(out, centimetres, 2);
}

static void put_piece(struct dg_buffer *out, const int32_t from[3], const struct dg_piece *piece) {
    dg_put_byte(out, '[');
    dg_json_put_decimal(out, piece->steps, 0);
    for (int axis = 0; axis < 3; axis++) {
        put_metres(out, ',', from[axis] + piece->end[axis] + DG_GRID_CM * piece->bulge[axis]);
    }
    for (int axis = 0; axis < 3; axis++) put_metres(out, ',', DG_GRID_CM * piece->end[axis]);
    dg_put_byte(out, ']');
}

static void write_json(const void *value, struct dg_buffer *out) {
    struct dg_outline outline;
    if (!dg_outline_unpack(value, &outline)) {
        dg_put_text(out, "null");
        return;
    }
    dg_put_text(out, "{\"start\":");
    for (int axis = 0; axis < 3; axis++) {
        put_metres(out, axis ? ',' : '[', DG_GRID_CM * outline.start[axis]);
    }
    dg_put_text(out, "],\"pieces\":[");
    for (int32_t i = 0; i < outline.piece_count; i++) {
        if (i) dg_put_byte(out, ',');
        put_piece(out, i ? outline.pieces[i - 1].end : outline.start, &outline.pieces[i]);
    }
    dg_put_text(out, "],\"marks\":[");
    for (int32_t i = 0; i < outline.marks.count; i++) {
        dg_put_text(out, i ? ",[" : "[");
        dg_json_put_decimal(out, outline.marks.items[i].step, 0);
        dg_put_byte(out, ',');
        dg_json_put_string(out, dg_mark_name(outline.marks.items[i].kind));
        dg_put_byte(out, ']');
    }
    dg_put_text(out, "]}");
}

/* The readers below walk the items of a JSON list, and leave `*item` at the next. */

static bool take_whole(const cJSON **item, double scale, int32_t most, int32_t *number) {
    if (!cJSON_IsNumber(*item) || !(fabs((*item)->valuedouble * scale) <= most)) return false;
    *number = (int32_t)lround((*item)->valuedouble * scale);
    *item = (*item)->next;
    return true;
}

static bool take_steps(const cJSON **item, int32_t *steps) {
    return take_whole(item, 1, DG_STEPS_MAX, steps) && *steps >= 0;
}

static bool take_point(const cJSON **item, double scale, int32_t most, int32_t point[3]) {
    return take_whole(item, scale, most, &point[0]) && take_whole(item, scale, most, &point[1]) &&
           take_whole(item, scale, most, &point[2]);
}

static const cJSON *first_item(const cJSON *list) {
    return cJSON_IsArray(list) ? list->child : NULL;
}

static bool read_piece(const cJSON *json, const int32_t from[3], struct dg_piece *piece) {
    const cJSON *item = first_item(json);
    int32_t control_cm[3];
    if (!take_steps(&item, &piece->steps) ||
        !take_point(&item, 100, 2 * DG_GRID_CM * DG_GRID_MAX, control_cm) ||
        !take_point(&item, DG_GRID_PER_METRE, DG_GRID_MAX, piece->end)) {
        return false;
    }
    for (int axis = 0; axis < 3; axis++) {
        piece->bulge[axis] = (control_cm[axis] - from[axis] - piece->end[axis]) / DG_GRID_CM;
    }
    return true;
}

static bool read_pieces(const cJSON *list, struct dg_outline *outline) {
    const int32_t *from = outline->start;
    outline->piece_count = 0;
    for (const cJSON *json = first_item(list); json; json = json->next) {
        if (outline->piece_count == DG_PIECES_MAX) return false;
        struct dg_piece *piece = &outline->pieces[outline->piece_count++];
        if (!read_piece(json, from, piece)) return false;
        from = piece->end;
    }
    return true;
}

/* A kind that this build does not know comes from a newer version, and is left out. */
static bool read_marks(const cJSON *list, struct dg_marks *marks) {
    marks->count = 0;
    for (const cJSON *json = first_item(list); json; json = json->next) {
        const cJSON *item = first_item(json);
        int32_t step;
        if (marks->count == DG_MARKS_MAX || !take_steps(&item, &step) || !cJSON_IsString(item)) {
            return false;
        }
        for (int32_t kind = 0; kind < DG_MARK_KIND_COUNT; kind++) {
            if (strcmp(item->valuestring, dg_mark_name(kind)) != 0) continue;
            marks->items[marks->count++] = (struct dg_mark){step, kind};
        }
    }
    return cJSON_IsArray(list);
}

static bool read_json(void *value, const cJSON *json, struct dg_problem *problem) {
    if (!cJSON_IsObject(json)) return not_a_path(problem);
    struct dg_outline outline;
    const cJSON *start = first_item(cJSON_GetObjectItem(json, "start"));
    bool ok = take_point(&start, DG_GRID_PER_METRE, DG_GRID_MAX, outline.start) &&
              read_pieces(cJSON_GetObjectItem(json, "pieces"), &outline) &&
              read_marks(cJSON_GetObjectItem(json, "marks"), &outline.marks) &&
              dg_outline_pack(&outline, value) && dg_path_valid(value);
    return ok || not_a_path(problem);
}

const struct dg_custom_codec dg_path_codec = {"path", write_binary, read_binary, write_json,
                                              read_json};
