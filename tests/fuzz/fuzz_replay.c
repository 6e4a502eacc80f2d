/* Replay files, read, verified and printed as `dinger replay` does it. */
#include "client-stub/cli/history/recording.h"
#include "client-stub/cli/history/verifier.h"
#include "client-stub/cli/printer.h"
#include "proto/text.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/samples.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

static struct recording recording;
static struct dg_event event;
static jmp_buf refused;

/* The linker sends calls to terminal_exit here, so that a refused file does not end the run. */
void fuzz_refuse(int status, const char *format, ...) __asm__("__wrap_terminal_exit");
void fuzz_refuse(int status, const char *format, ...) {
    (void)status, (void)format;
    longjmp(refused, 1);
}

static void play(FILE *out) {
    static struct verifier verifier;
    static struct printer printer;
    memset(&verifier, 0, sizeof verifier);
    printer = (struct printer){out, .suspense = recording.lines.count % 2};
    while (recording_next(&recording, &event)) {
        verifier_check(&verifier, &event, &(struct dg_problem){0});
        printer_event(&printer, &event, event.at_ms);
    }
    printer_advance(&printer, INT64_MAX);
}

/* Nothing in a file may reach the terminal as a control character. */
static void check_printable(char *text) {
    for (char *line; (line = strsep(&text, "\n"));) {
        FUZZ_CHECK(dg_text_is_printable(line, strlen(line)));
    }
}

static bool load_and_play(const uint8_t *bytes, size_t length) {
    FUZZ_CHECK(freopen(fuzz_file(bytes, length), "rb", stdin));
    if (setjmp(refused)) {
        event_list_clear(&recording.lines);
        return false;
    }
    recording_load("-", NULL, &recording);
    char *text;
    size_t text_length;
    FILE *out = open_memstream(&text, &text_length);
    play(out);
    fclose(out);
    check_printable(text);
    free(text);
    event_list_clear(&recording.lines);
    return true;
}

void fuzz_one(struct dg_cursor *in) {
    load_and_play(in->bytes, in->left);
}

void fuzz_prepare(void) {
    static uint8_t text[DG_REPLY_JSON_BYTES_MAX];
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        struct dg_buffer seed = DG_BUFFER_ON(text);
        dg_put_text(&seed, "{\"type\":\"replay\",\"format\":1}\n");
        for (int32_t i = 0; sample_event(game, i, &event); i++) {
            dg_event_write(&event, DG_DIALECT_JSON, &seed);
            dg_put_byte(&seed, '\n');
        }
        FUZZ_CHECK(load_and_play(seed.bytes, seed.length));
        fuzz_add_seed(&seed);
    }
}
