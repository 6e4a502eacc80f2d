/* A compact path unpacked into whole numbers. Fitting a flight produces this form, and both the
 * bytes and the JSON are written from it. */
#ifndef DG_SHARED_OUTLINE_H
#define DG_SHARED_OUTLINE_H

#include "dinger/path.h"

enum {
    DG_GRID_CM = 2,
    DG_GRID_PER_METRE = 100 / DG_GRID_CM,
    /* 10 km: further than any ball can fly, and the difference of two coordinates fits three bytes.
     */
    DG_GRID_MAX = 500000,
    DG_PIECES_MAX = DG_PATH_BYTES_MAX / 4, /* A piece takes at least four bytes. */
};

/* A quadratic Bezier from the previous piece's end. Lengths are in grid cells, as x, y, z. */
struct dg_piece {
    int32_t steps;
    int32_t end[3];
    int32_t bulge[3]; /* The control point less the chord's middle; 0 if `steps` is 1. */
};

struct dg_outline {
    int32_t start[3];
    struct dg_marks marks;
    int32_t piece_count;
    struct dg_piece pieces[DG_PIECES_MAX];
};

/* False if the bytes are not a path. Marks of kinds newer than this build are left out. */
bool dg_outline_unpack(const struct dg_path *path, struct dg_outline *outline);

/* False if it takes more than DG_PATH_BYTES_MAX. Coordinates must be within DG_GRID_MAX. */
bool dg_outline_pack(const struct dg_outline *outline, struct dg_path *path);

#endif
