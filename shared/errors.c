/* The names and sentences of the error codes. */
#include "dinger/base.h"

#define NAME(id, name, text) #name,
#define TEXT(id, name, text) text,
static const char *const names[] = {DG_ERRORS(NAME)};
static const char *const texts[] = {DG_ERRORS(TEXT)};

const char *dg_error_name(int32_t code) {
    return code >= 0 && code < DG_ERROR_COUNT ? names[code] : "unknown";
}

const char *dg_error_text(int32_t code) {
    return code >= 0 && code < DG_ERROR_COUNT ? texts[code]
                                              : "The reason is newer than this build.";
}
