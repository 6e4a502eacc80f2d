/* The frame and the text of an SVG picture. */
#ifndef DG_CLI_SIM_SVG_H
#define DG_CLI_SIM_SVG_H

#include <stdio.h>

enum { SVG_MARGIN_PX = 24, SVG_HEADING_PX = 76 };

/* Starts a picture with a heading of two lines. */
void svg_begin(FILE *out, double width_px, double height_px, const char *title,
               const char *subtitle);
void svg_end(FILE *out);

/* `attributes` is markup. The text is escaped, since it may hold names from a park's file. */
void svg_text(FILE *out, double x_px, double y_px, const char *attributes, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
#define SVG_NOTE "fill='#5b6470'"
#define SVG_MIDDLE " text-anchor='middle'"
#define SVG_END " text-anchor='end'"

void svg_box(FILE *out, double x_px, double y_px, double width_px, double height_px,
             const char *colour);

#endif
