/* The compact path: a flight as a few quadratic Bezier pieces, which can be drawn with no
 * simulation. docs/compact-path.md gives the bytes. */
#ifndef DINGER_PATH_H
#define DINGER_PATH_H

#include "dinger/flight.h"

DG_BEGIN_DECLARATIONS

enum { DG_PATH_BYTES_MAX = 640 };

/* The wire form. */
struct dg_path {
    int32_t length; /* 0 for no path. */
    uint8_t bytes[DG_PATH_BYTES_MAX];
};

/* Fits a path to a flight, within 5 cm at every step unless that takes too many bytes. */
DG_API void dg_path_fit(const struct dg_flight *flight, struct dg_path *path);

/* The functions below accept any bytes, and return false if they are not a path. */

DG_API bool dg_path_valid(const struct dg_path *path);

/* Fills in every step and mark. A caller that draws each frame should do this once. */
DG_API bool dg_path_expand(const struct dg_path *path, struct dg_flight *flight);

/* Where the ball is `seconds` after contact, clamped to the path's ends. */
DG_API bool dg_path_position(const struct dg_path *path, double seconds, struct dg_vec3 *position);

DG_API bool dg_path_marks(const struct dg_path *path, struct dg_marks *marks);

DG_END_DECLARATIONS
#endif
