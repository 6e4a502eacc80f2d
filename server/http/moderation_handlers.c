/* Bans, of addresses and of accounts, and erasure. */
#include "server/http/handler.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/http/account_bans.h"
#include "server/http/bans.h"
#include "server/http/erasures.h"
#include "server/store/tasks.h"

#include <string.h>

enum { ACCOUNTS_A_PAGE = 200, SECONDS_MAX = INT32_MAX };

/* ---- The list ---- */

struct listing {
    struct api *api;
    struct api_reply reply;
    char account[DG_TICKET_CLAIM_BYTES], cursor[ACCOUNT_BAN_CURSOR_BYTES];
    bool has_addresses;
    int32_t count;
    struct account_ban bans[ACCOUNTS_A_PAGE];
};

static const struct dg_field list_fields[] = {
    {DG_TEXT(struct listing, account, "account"), .doc = "Only this account's ban."},
    {DG_TEXT(struct listing, cursor, "after"), .doc = "The `cursor` of the page before."},
};
const struct dg_schema ban_list_query = {DG_SCHEMA("page of bans", list_fields)};

static const struct dg_field listed_fields[] = {
    {DG_TEXT(struct account_ban, account, "account"), .flags = DG_QUIET},
    {DG_TEXT(struct account_ban, digest, "digest")},
    {DG_TEXT(struct account_ban, reason, "reason")},
    {DG_INT(struct account_ban, since_s, "since_s", 0, DG_INT_MAX)},
    {DG_INT(struct account_ban, until_s, "until_s", 0, DG_INT_MAX), .flags = DG_QUIET},
};
static const struct dg_schema listed_schema = {DG_SCHEMA("account ban", listed_fields)};

static void read_page(const struct transaction *transaction, void *context) {
    struct listing *listing = context;
    struct database *database = transaction->database;
    if (!*listing->account) {
        listing->count =
            account_bans_list(database, listing->cursor, listing->bans, ACCOUNTS_A_PAGE);
        return;
    }
    char digest[ACCOUNT_DIGEST_BYTES];
    account_digest(listing->account, digest);
    listing->count = account_ban_find(database, digest, listing->bans) && listing->bans->holds;
}

static void put_item(const struct dg_schema *schema, const void *ban, struct dg_buffer *out) {
    response_open_item(out);
    dg_json_write_fields(schema, ban, 0, out);
    dg_put_byte(out, '}');
}

static void send_page(const struct listing *listing) {
    const struct ban_list *addresses = bans_list(listing->api->bans);
    struct dg_buffer out = response_begin();
    response_open_list(&out, "bans");
    for (int32_t i = 0; listing->has_addresses && i < addresses->count; i++)
        put_item(&ban_schema, &addresses->items[i], &out);
    for (int32_t i = 0; i < listing->count; i++) put_item(&listed_schema, &listing->bans[i], &out);
    dg_put_byte(&out, ']');
    if (listing->count == ACCOUNTS_A_PAGE) {
        dg_json_add_text(&out, "cursor", listing->cursor);
        response_put_bool(&out, "more", true);
    }
    response_send(listing->reply, &out);
}

static void on_page_read(void *context, const struct dg_problem *failure) {
    struct listing *listing = context;
    if (failure)
        response_refuse(listing->reply, DG_STORAGE_FAILED, failure->text);
    else
        send_page(listing);
    free(listing);
}

void admin_list_bans(const struct call *call) {
    struct listing *listing = must_allocate(sizeof *listing);
    listing->api = call->api;
    listing->reply = call->reply;
    if (!call_read_query(call, &ban_list_query, listing)) {
        free(listing);
        return;
    }
    listing->has_addresses =
        !*listing->account && (!*listing->cursor || !strcmp(listing->cursor, "0"));
    tasks_start(call->api->tasks, (struct store_work){read_page, listing}, on_page_read);
}

/* ---- Banning ---- */

struct ban_request {
    struct ban ban;
    char account[DG_TICKET_CLAIM_BYTES];
    int32_t seconds;
};

static const struct dg_field request_fields[] = {
    {DG_TEXT(struct ban_request, ban.address, "address"), .min = 1, .flags = DG_DEFAULTED,
     .doc = "An address or a CIDR range."},
    {DG_TEXT(struct ban_request, account, "account"), .min = 1, .flags = DG_DEFAULTED,
     .doc = "In place of `address`."},
    {DG_TEXT(struct ban_request, ban.reason, "reason"), .flags = DG_DEFAULTED},
    {DG_INT(struct ban_request, ban.since_s, "since_s", 0, DG_INT_MAX), .flags = DG_DEFAULTED},
    {DG_INT(struct ban_request, seconds, "seconds", 1, SECONDS_MAX), .flags = DG_DEFAULTED,
     .doc = "How long from now an account's ban lasts. Without it, for good."},
};
const struct dg_schema ban_body = {DG_SCHEMA("ban request", request_fields)};
/* Only the address or the account. */
const struct dg_schema unban_query = {.name = "lifted ban", .fields = request_fields, .count = 2};

static int64_t unix_s(const struct call *call) {
    return runtime_unix_ms(server_runtime(call->api->server)) / 1000;
}

static void change_ban(const struct call *call, const struct ban_request *asked) {
    const struct ban *ban = &asked->ban;
    if (!*ban->address == !*asked->account) {
        response_refuse(call->reply, DG_BAD_MESSAGE,
                        *ban->address ? "account: goes in place of address, and not with it"
                                      : "address: is missing, and so is account");
    } else if (*asked->account) {
        /* The clock is rounded down, and the ban must last all of its last second. */
        struct account_ban change = {.since_s = ban->since_s,
                                     .until_s =
                                         asked->seconds ? unix_s(call) + asked->seconds + 1 : 0,
                                     .lifted = ban->lifted};
        DG_TEXT_COPY(change.account, asked->account);
        DG_TEXT_COPY(change.reason, ban->reason);
        account_bans_change(call->api->account_bans, change, call->reply);
    } else if (asked->seconds) {
        response_refuse(call->reply, DG_BAD_MESSAGE, "seconds: only an account's ban can run out");
    } else if (bans_change(call->api->bans, *ban, call->reply)) {
        log_line(LOG_LEVEL_INFO, ban->lifted ? "admin_unban" : "admin_ban", 0, 0, "an admin %s %s",
                 ban->lifted ? "lifted the ban on" : "banned", ban->address);
    }
}

void admin_add_ban(const struct call *call) {
    struct ban_request asked = {{.since_s = unix_s(call)}};
    if (call_read_body(call, &ban_body, &asked)) change_ban(call, &asked);
}

void admin_remove_ban(const struct call *call) {
    struct ban_request asked = {{.lifted = true}};
    if (call_read_query(call, &unban_query, &asked)) change_ban(call, &asked);
}

/* ---- Erasing ---- */

/* An id that was badly escaped must not erase another account, or none, and be called done. */
void admin_erase_account(const struct call *call) {
    if (!call_read_query(call, &(struct dg_schema){"erasure"}, NULL)) return;
    if (dg_text_is_printable(call->name, strlen(call->name)))
        erasures_add(call->api->erasures, call->name, call->reply);
    else
        response_refuse(call->reply, DG_BAD_MESSAGE,
                        "account: must be UTF-8 text with no control characters");
}
