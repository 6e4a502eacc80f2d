/* Join tickets. */
#include "proto/ticket.h"

#include <setjmp.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define HS256 "{\"alg\":\"HS256\"}"
#define ANN "\"sub\":\"7\",\"name\":\"Ann\""
#define VALID ANN ",\"exp\":1001"

enum { NOW_S = 1000, SECRET_BYTES = 32 };
static const uint8_t secret[] = "0123456789abcdef0123456789abcdef";
static struct dg_ticket ticket;
static struct dg_problem problem;

static char *base64(char out[512], const void *bytes, size_t length) {
    return sodium_bin2base64(out, 512, bytes, length, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

static char *signed_token(const char *header, const char *claims) {
    static char text[2048];
    char first[512], second[512];
    int length = snprintf(text, sizeof text, "%s.%s.", base64(first, header, strlen(header)),
                          base64(second, claims, strlen(claims)));
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256(signature, (uint8_t *)text, (size_t)length - 1, secret);
    base64(text + length, signature, sizeof signature);
    return text;
}

static bool verify(const char *text) {
    return dg_ticket_verify(text, secret, SECRET_BYTES, NOW_S, &ticket, &problem);
}

static void assert_refused(const char *text, const char *cause) {
    assert_false(verify(text));
    if (!strstr(problem.text, cause)) fail_msg("no \"%s\" in \"%s\"", cause, problem.text);
}

static void a_minted_ticket_gives_back_its_claims(void **state) {
    (void)state;
    static const struct dg_ticket original = {"id\"7",   "\xc3\x85sa",
                                              "ab-cd",   DG_TICKET_SPECTATOR,
                                              NOW_S + 1, NOW_S + DG_TICKET_CLOCK_SKEW_S};
    char text[DG_TICKET_TEXT_BYTES];
    assert_true(dg_ticket_mint(&original, secret, SECRET_BYTES, text, &problem));
    assert_true(verify(text));
    assert_string_equal(ticket.subject, original.subject);
    assert_string_equal(ticket.name, original.name);
    assert_string_equal(ticket.room, original.room);
    assert_int_equal(ticket.role, original.role);
    assert_int_equal(ticket.expires_s, original.expires_s);
}

static void minting_refuses_what_no_server_would_take(void **state) {
    (void)state;
    struct dg_ticket claims = {"7", "Ann", .expires_s = NOW_S};
    char text[DG_TICKET_TEXT_BYTES];
    assert_false(dg_ticket_mint(&claims, secret, SECRET_BYTES - 1, text, &problem));
    memset(claims.name, '\n', 1);
    assert_false(dg_ticket_mint(&claims, secret, SECRET_BYTES, text, &problem));
    memset(claims.name, '"', DG_TICKET_CLAIM_BYTES - 1);
    memset(claims.room, '"', DG_TICKET_CLAIM_BYTES - 1);
    assert_false(dg_ticket_mint(&claims, secret, SECRET_BYTES, text, &problem));
    assert_string_equal(problem.text, "the ticket is longer than 640 bytes");
}

static void any_altered_character_is_refused(void **state) {
    (void)state;
    char *text = signed_token(HS256, "{" VALID "}");
    for (char *at = text; *at; at++) {
        assert_true(verify(text));
        *at ^= 1;
        assert_false(verify(text));
        *at ^= 1;
    }
    strrchr(text, '.')[1] = '\0';
    assert_refused(text, "not signed");
}

static void only_plain_hs256_is_accepted(void **state) {
    (void)state;
    const char *headers[] = {"{\"alg\":\"none\"}",  "{\"alg\":\"RS256\"}",
                             "{\"alg\":\"hs256\"}", "{}",
                             "[\"HS256\"]",         "{\"alg\":\"HS256\",\"alg\":\"none\"}"};
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++) {
        assert_refused(signed_token(headers[i], "{" VALID "}"), "`alg`");
    }
    assert_refused(signed_token("{\"alg\":\"HS256\",\"crit\":[\"x\"]}", "{" VALID "}"), "`crit`");
    assert_refused("a.b", "three parts");
    assert_refused("a.b.c.d", "three parts");
    assert_refused("", "asks for a join ticket");
}

static void each_bad_claim_is_named(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"{" ANN "}", "`exp`"},
        {"{" ANN ",\"exp\":1000}", "expired"},
        {"{" ANN ",\"exp\":1800000000000}", "`exp` must be seconds"},
        {"{" VALID ",\"nbf\":1031}", "not valid yet"},
        {"{" VALID ",\"sub\":7}", "`sub`"},
        {"{" VALID ",\"name\":\"\\u001b[2J\"}", "`name`"},
        {"{" VALID ",\"room\":\"\"}", "`room`"},
        {"{" VALID ",\"role\":\"admin\"}", "`role`"},
        {"{" VALID ",\"aud\":\"billing\"}", "`aud`"},
        {"[]", "`sub`"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_refused(signed_token(HS256, cases[i][0]), cases[i][1]);
    }
    assert_true(verify(signed_token(
        HS256, "{" ANN ",\"exp\":1001.5,\"iat\":1,\"room\":null,\"aud\":[\"a\",\"dinger\"]}")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_minted_ticket_gives_back_its_claims),
        cmocka_unit_test(minting_refuses_what_no_server_would_take),
        cmocka_unit_test(any_altered_character_is_refused),
        cmocka_unit_test(only_plain_hs256_is_accepted),
        cmocka_unit_test(each_bad_claim_is_named),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
