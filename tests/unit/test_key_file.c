/* Key files. */
#include "server/base/key_file.h"

#include <setjmp.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

/* Alice's keys in RFC 7748, section 6.1. */
#define SECRET "77076D0A7318A57D3C16C17251B26645DF4C2F87EBC0992AB177FBA51DB92C2A"
#define PUBLIC "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"

static char folder[32], path[64];
static struct dg_key_pair pair;
static struct dg_problem problem;

static int set_up(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/dinger-key-XXXXXX");
    if (!mkdtemp(folder)) return -1;
    snprintf(path, sizeof path, "%s/server.key", folder);
    return 0;
}

/* Fails if a draft was left behind. */
static int tear_down(void **state) {
    (void)state;
    unlink(path);
    return rmdir(folder);
}

static void save(const char *text) {
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

static void a_key_is_made_once_and_only_its_owner_reads_it(void **state) {
    (void)state;
    struct dg_key_pair other;
    assert_true(key_file_read_or_create(path, &pair, &problem));
    dg_key_generate(&other);
    assert_false(key_file_write(path, &other, &problem));
    assert_true(key_file_read_or_create(path, &other, &problem));
    assert_memory_equal(&pair, &other, sizeof pair);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void a_key_saved_by_an_editor_still_reads(void **state) {
    (void)state;
    save("\xef\xbb\xbf" SECRET " \r\n\r\n");
    assert_true(key_file_read(path, &pair, &problem));
    char text[DG_KEY_TEXT_BYTES];
    dg_key_format(pair.public_key, text);
    assert_string_equal(text, PUBLIC);
}

static void a_damaged_key_is_neither_replaced_nor_quoted(void **state) {
    (void)state;
    const char *texts[] = {"", SECRET "0", SECRET "00", &SECRET[2], SECRET " x"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        save(texts[i]);
        assert_false(key_file_read_or_create(path, &pair, &problem));
        assert_non_null(strstr(problem.text, path));
        assert_null(strstr(problem.text, "7318A57D"));
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_key_is_made_once_and_only_its_owner_reads_it),
        TEST(a_key_saved_by_an_editor_still_reads),
        TEST(a_damaged_key_is_neither_replaced_nor_quoted),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
