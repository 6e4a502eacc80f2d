#include "server/rules/identity.h"

#include "server/base/codes.h"
#include "server/base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

/* Unicode counts these as symbols or letters, but fonts draw nothing for them. */
enum {
    BRAILLE_BLANK = 0x2800,
    OBJECT_REPLACEMENT = 0xfffc,
    NULL_NOTEHEAD = 0x1d159,
    HIEROGLYPH_BLANK = 0x13441,
    HIEROGLYPH_HALF_BLANK = 0x13442
};

static uint64_t key_of(const char *kind, const char *first, const char *second) {
    struct digest digest = digest_of_texts((const char *[]){kind, first, second, NULL});
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key; i++) key = key << 8 | digest.bytes[i];
    return key | 1;
}

uint64_t identity_of_account(const char *account) {
    return key_of("account", account, "");
}

struct identity identity_create(const char *account, const char *name, const struct ip *ip,
                                bool is_shared) {
    char address[ADDRESS_TEXT_BYTES] = "";
    if (ip) {
        struct ip network = ip_subscriber(ip);
        ip_format(&network, address);
    }
    return (struct identity){*account ? identity_of_account(account) : key_of("name", name, ""),
                             key_of("origin", address, is_shared ? name : ""), *account != '\0'};
}

/* A character that is newer than the library counts as one that shows, so new emoji work. */
static bool shows_nothing(ucs4_t character) {
    return uc_is_property_white_space(character) ||
           uc_is_property_default_ignorable_code_point(character) ||
           uc_is_property_not_a_character(character) ||
           uc_is_general_category(character, UC_FORMAT) || character == BRAILLE_BLANK ||
           character == OBJECT_REPLACEMENT || character == NULL_NOTEHEAD ||
           character == HIEROGLYPH_BLANK || character == HIEROGLYPH_HALF_BLANK;
}

bool name_is_visible(const char *name) {
    ucs4_t character;
    for (const uint8_t *at = (const uint8_t *)name; (at = u8_next(&character, at));) {
        /* An accent needs a letter to stand on. */
        if (!shows_nothing(character) && !uc_is_general_category(character, UC_MARK)) return true;
    }
    return false;
}

/* The caller frees it. */
static uint8_t *appearance_of(const struct dg_player *player, size_t *length) {
    char shown[DG_NAME_BYTES + 16];
    snprintf(shown, sizeof shown, "%s(%d)", player->name, player->namesake);
    if (!player->namesake) shown[strlen(player->name)] = '\0';
    uint8_t kept[sizeof shown];
    size_t kept_length = 0;
    ucs4_t character;
    for (const uint8_t *at = (const uint8_t *)shown, *next; (next = u8_next(&character, at));
         at = next) {
        if (shows_nothing(character)) continue;
        memcpy(kept + kept_length, at, (size_t)(next - at));
        kept_length += (size_t)(next - at);
    }
    return must_have(u8_casefold(kept, kept_length, NULL, UNINORM_NFKC, NULL, length));
}

bool names_look_alike(const struct dg_player *first, const struct dg_player *second) {
    size_t first_length, second_length;
    uint8_t *first_text = appearance_of(first, &first_length),
            *second_text = appearance_of(second, &second_length);
    bool alike = u8_cmp2(first_text, first_length, second_text, second_length) == 0;
    free(first_text);
    free(second_text);
    return alike;
}
