#include "client-stub/cli/sim/svg.h"

#include <stdarg.h>
#include <string.h>

static void put_escaped(FILE *out, const char *text) {
    for (; *text; text++) {
        /* XML has no way at all to write U+FFFE or U+FFFF. */
        if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0) {
            text += 2;
            fputc('?', out);
        } else if (strchr("&<>", *text)) {
            fprintf(out, "&#%d;", *text);
        } else {
            fputc(*text, out);
        }
    }
}

void svg_text(FILE *out, double x_px, double y_px, const char *attributes, const char *format,
              ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(out, "<text x='%.1f' y='%.1f' %s>", x_px, y_px, attributes);
    put_escaped(out, text);
    fputs("</text>\n", out);
}

void svg_box(FILE *out, double x_px, double y_px, double width_px, double height_px,
             const char *colour) {
    fprintf(out, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>\n", x_px, y_px,
            width_px, height_px, colour);
}

void svg_begin(FILE *out, double width_px, double height_px, const char *title,
               const char *subtitle) {
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' viewBox='0 0 %.0f "
            "%.0f' font-family='sans-serif' font-size='12' fill='#1c2430'>\n<title>",
            width_px, height_px, width_px, height_px);
    put_escaped(out, title);
    fputs("</title>\n", out);
    svg_box(out, 0, 0, width_px, height_px, "#ffffff");
    svg_text(out, SVG_MARGIN_PX, 34, "font-size='19' font-weight='bold'", "%s", title);
    svg_text(out, SVG_MARGIN_PX, 56, SVG_NOTE " font-size='13'", "%s", subtitle);
}

void svg_end(FILE *out) {
    fputs("</svg>\n", out);
}
