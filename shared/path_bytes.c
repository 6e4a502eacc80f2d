/* The compact path's bytes, as docs/compact-path.md gives them. Stored results hold these, so the
 * format never changes. */
#include "shared/outline.h"

enum {
    NUMBER_BYTES_MAX = 3,
    MARK_STEP_BITS = 10,
    HEAD_BYTES_MAX = 3 * NUMBER_BYTES_MAX + 1 + 2 * DG_MARKS_MAX,
    PIECE_BYTES_MAX = 2 + 6 * NUMBER_BYTES_MAX,
};
_Static_assert(DG_STEPS_MAX < 1 << MARK_STEP_BITS, "a mark's step must fit its bits");
_Static_assert(4 * DG_GRID_MAX < 1 << (7 * NUMBER_BYTES_MAX), "a difference must fit a number");
_Static_assert(HEAD_BYTES_MAX + (DG_MARKS_MAX + 1) * PIECE_BYTES_MAX <= DG_PATH_BYTES_MAX,
               "the loosest fit, one piece from each mark to the next, must always fit");

/* The length keeps growing past the end of the array, so the caller need check it only once. */
static void put_byte(struct dg_path *path, uint32_t byte) {
    if (path->length < DG_PATH_BYTES_MAX) path->bytes[path->length] = (uint8_t)byte;
    path->length++;
}

static void put_number(struct dg_path *path, uint32_t number) {
    for (; number >= 0x80; number >>= 7) put_byte(path, number | 0x80);
    put_byte(path, number);
}

static const int32_t origin[3] = {0};

static void put_offset(struct dg_path *path, const int32_t from[3], const int32_t to[3]) {
    for (int axis = 0; axis < 3; axis++) {
        int32_t cells = to[axis] - from[axis];
        put_number(path, (uint32_t)(cells < 0 ? -2 * cells - 1 : 2 * cells));
    }
}

bool dg_outline_pack(const struct dg_outline *outline, struct dg_path *path) {
    path->length = 0;
    put_offset(path, origin, outline->start);
    put_byte(path, (uint32_t)outline->marks.count);
    for (int32_t i = 0; i < outline->marks.count; i++) {
        const struct dg_mark *mark = &outline->marks.items[i];
        uint32_t word = (uint32_t)mark->step | (uint32_t)mark->kind << MARK_STEP_BITS;
        put_byte(path, word);
        put_byte(path, word >> 8);
    }
    const int32_t *from = outline->start;
    for (int32_t i = 0; i < outline->piece_count; i++) {
        const struct dg_piece *piece = &outline->pieces[i];
        put_number(path, (uint32_t)piece->steps);
        put_offset(path, from, piece->end);
        if (piece->steps > 1) put_offset(path, origin, piece->bulge);
        from = piece->end;
    }
    if (path->length <= DG_PATH_BYTES_MAX) return true;
    path->length = 0;
    return false;
}

struct reader {
    const uint8_t *next, *end;
    bool failed; /* Stays set. */
};

static int32_t take_byte(struct reader *in) {
    if (in->next < in->end) return *in->next++;
    in->failed = true;
    return 0;
}

static int32_t take_number(struct reader *in) {
    int32_t number = 0;
    for (int i = 0; i < NUMBER_BYTES_MAX; i++) {
        int32_t byte = take_byte(in);
        number |= (byte & 0x7f) << (7 * i);
        if (byte < 0x80) return number;
    }
    in->failed = true;
    return 0;
}

static void take_offset(struct reader *in, const int32_t from[3], int32_t to[3]) {
    for (int axis = 0; axis < 3; axis++) {
        int32_t number = take_number(in);
        to[axis] = from[axis] + (number % 2 ? -(number + 1) / 2 : number / 2);
        if (to[axis] < -DG_GRID_MAX || to[axis] > DG_GRID_MAX) in->failed = true;
    }
}

/* Returns the last mark's step. */
static int32_t take_marks(struct reader *in, struct dg_marks *marks) {
    int32_t count = take_byte(in), last_step = 0;
    if (count > DG_MARKS_MAX) in->failed = true;
    *marks = (struct dg_marks){0};
    for (int32_t i = 0; i < count && !in->failed; i++) {
        int32_t word = take_byte(in);
        word |= take_byte(in) << 8;
        struct dg_mark mark = {word % (1 << MARK_STEP_BITS), word >> MARK_STEP_BITS};
        if (mark.step < last_step) in->failed = true;
        if (mark.kind < DG_MARK_KIND_COUNT) marks->items[marks->count++] = mark;
        last_step = mark.step;
    }
    return last_step;
}

bool dg_outline_unpack(const struct dg_path *path, struct dg_outline *outline) {
    if (path->length <= 0 || path->length > DG_PATH_BYTES_MAX) return false;
    struct reader in = {path->bytes, path->bytes + path->length, false};
    take_offset(&in, origin, outline->start);
    int32_t last_mark_step = take_marks(&in, &outline->marks);

    /* The start and the marks' count took four bytes, so the pieces cannot overrun their array. */
    const int32_t *from = outline->start;
    int32_t steps = 0;
    outline->piece_count = 0;
    while (in.next < in.end && !in.failed) {
        struct dg_piece *piece = &outline->pieces[outline->piece_count++];
        *piece = (struct dg_piece){.steps = take_number(&in)};
        take_offset(&in, from, piece->end);
        if (piece->steps > 1) take_offset(&in, origin, piece->bulge);
        steps += piece->steps;
        if (piece->steps == 0 || steps > DG_STEPS_MAX) return false;
        from = piece->end;
    }
    return !in.failed && steps > 0 && last_mark_step <= steps;
}
