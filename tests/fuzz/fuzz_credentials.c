/* The handshake, sealed messages, tickets, and keys and addresses as text. */
#include "proto/channel.h"
#include "proto/text.h"
#include "proto/ticket.h"
#include "server/base/address.h"
#include "server/base/memory.h"
#include "tests/fuzz/harness.h"

#include <sodium.h>
#include <string.h>

enum kind { HELLO, REPLY, SEALED, TICKET, TICKET_TO_SIGN, KEY, RANGE, KIND_COUNT };
enum { NOW_S = 1800000000 };

static const uint8_t secret[DG_KEY_BYTES] = {1, 2, 3};
static struct dg_key_pair identity;
static struct dg_greeting greeting;
static struct dg_channel client;
static uint8_t reply[DG_HELLO_REPLY_BYTES], sealed[1 + DG_SEAL_OVERHEAD_BYTES],
    unreliable[1 + DG_UNRELIABLE_OVERHEAD_BYTES];

static bool holds(const struct dg_cursor *in, const uint8_t *bytes, size_t length) {
    return in->left == length && memcmp(in->bytes, bytes, length) == 0;
}

static void try_hello(const struct dg_cursor *in) {
    struct dg_channel channel;
    uint8_t answer[DG_HELLO_REPLY_BYTES];
    bool accepted = dg_channel_accept(&channel, &identity, secret, in->bytes, in->left, answer);
    FUZZ_CHECK(dg_hello_version(in->bytes, in->left) >= 0 || !accepted);
}

static void try_reply(const struct dg_cursor *in) {
    struct dg_channel channel;
    struct dg_greeting copy = greeting;
    uint8_t key[DG_KEY_BYTES];
    bool genuine = dg_channel_finish(&channel, &copy, in->bytes, in->left, key);
    FUZZ_CHECK(genuine == holds(in, reply, sizeof reply));
}

static void try_sealed(const struct dg_cursor *in) {
    struct dg_channel channel = client;
    uint8_t *plain = must_allocate(in->left + 1);
    bool opened = dg_channel_open(&channel, in->bytes, in->left, plain);
    FUZZ_CHECK(opened == holds(in, sealed, sizeof sealed));
    opened = dg_channel_open_unreliable(&channel, in->bytes, in->left, plain);
    FUZZ_CHECK(opened == holds(in, unreliable, sizeof unreliable));
    free(plain);
}

static void try_ticket(const char *text) {
    struct dg_ticket ticket, again;
    struct dg_problem problem;
    if (!dg_ticket_verify(text, secret, sizeof secret, NOW_S, &ticket, &problem)) return;
    FUZZ_CHECK(ticket.expires_s > NOW_S && dg_text_is_printable(ticket.name, strlen(ticket.name)));
    char minted[DG_TICKET_TEXT_BYTES];
    if (!dg_ticket_mint(&ticket, secret, sizeof secret, minted, &problem)) return;
    FUZZ_CHECK(dg_ticket_verify(minted, secret, sizeof secret, NOW_S, &again, &problem));
    FUZZ_CHECK(strcmp(again.subject, ticket.subject) == 0 && again.role == ticket.role);
}

static void append_base64(char *text, size_t capacity, const void *bytes, size_t length) {
    size_t used = strlen(text);
    sodium_bin2base64(text + used, capacity - used, bytes, length,
                      sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

/* The input is a header, a line break and the claims. Signing it lets the fuzzer reach them. */
static void sign_and_try_ticket(const char *input) {
    char text[2 * DG_TICKET_TEXT_BYTES] = "";
    const char *claims = strchr(input, '\n');
    if (!claims || strlen(input) > DG_TICKET_TEXT_BYTES) return;
    append_base64(text, sizeof text, input, (size_t)(claims - input));
    text[strlen(text)] = '.';
    append_base64(text, sizeof text, claims + 1, strlen(claims + 1));
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256(signature, (const uint8_t *)text, strlen(text), secret);
    text[strlen(text)] = '.';
    append_base64(text, sizeof text, signature, sizeof signature);
    try_ticket(text);
}

void fuzz_one(struct dg_cursor *in) {
    uint8_t kind = dg_take_byte(in) % KIND_COUNT;
    char *text = fuzz_take_text(in);
    struct ip_range range;
    if (kind == HELLO) try_hello(in);
    if (kind == REPLY) try_reply(in);
    if (kind == SEALED) try_sealed(in);
    if (kind == TICKET) try_ticket(text);
    if (kind == TICKET_TO_SIGN) sign_and_try_ticket(text);
    if (kind == KEY) dg_key_parse(text, (uint8_t[DG_KEY_BYTES]){0});
    if (kind == RANGE && ip_range_parse(text, &range)) {
        FUZZ_CHECK(ip_ranges_contain(&range, 1, &range.first));
    }
    free(text);
}

static void add_text_seed(enum kind kind, const char *text) {
    fuzz_add_seed_of_kind(kind, text, strlen(text));
}

static void prepare_channel(void) {
    uint8_t hello[DG_HELLO_BYTES], key[DG_KEY_BYTES];
    struct dg_channel server;
    dg_key_from_secret(&identity, (uint8_t[DG_KEY_BYTES]){8, 9});
    dg_channel_greet(&greeting, 1, (uint8_t[DG_KEY_BYTES]){16, 7}, hello);
    struct dg_greeting copy = greeting;
    FUZZ_CHECK(dg_channel_accept(&server, &identity, secret, hello, sizeof hello, reply));
    FUZZ_CHECK(dg_channel_finish(&client, &copy, reply, sizeof reply, key));
    fuzz_add_seed_of_kind(HELLO, hello, sizeof hello);
    fuzz_add_seed_of_kind(REPLY, reply, sizeof reply);
    fuzz_add_seed_of_kind(SEALED, sealed, dg_channel_seal(&server, secret, 1, sealed));
    fuzz_add_seed_of_kind(SEALED, unreliable,
                          dg_channel_seal_unreliable(&server, secret, 1, unreliable));
}

void fuzz_prepare(void) {
    prepare_channel();
    char text[DG_TICKET_TEXT_BYTES];
    struct dg_ticket ticket = {"7", "Ann", .expires_s = NOW_S + 60};
    FUZZ_CHECK(dg_ticket_mint(&ticket, secret, sizeof secret, text, &(struct dg_problem){0}));
    add_text_seed(TICKET, text);
    add_text_seed(TICKET_TO_SIGN,
                  "{\"alg\":\"HS256\"}\n{\"sub\":\"7\",\"name\":\"\\u00c5sa\",\"exp\":1900000000,"
                  "\"nbf\":1.5,\"room\":\"AB\",\"role\":\"player\",\"aud\":[\"dinger\"]}");
    dg_key_format(secret, text);
    add_text_seed(KEY, text);
    add_text_seed(RANGE, "192.0.2.0/25");
    add_text_seed(RANGE, "2001:db8::/33");
}
