#include "server/store/records.h"

#include "server/store/account_ban_records.h"
#include "server/store/ban_records.h"
#include "server/store/database.h"
#include "server/store/erasure.h"
#include "server/store/match_records.h"
#include "server/store/outbox.h"
#include "server/store/request_keys.h"
#include "server/store/unrank_records.h"

enum { RECORDS_A_STEP = 500 };

#define ALL_OF(table) "SELECT number, id FROM " table " WHERE number >= ?1 ORDER BY number"
#define MATCHES(where)                                                                             \
    "SELECT finish, id FROM matches WHERE finish >= ?1 AND finish > 0 AND NOT load" where          \
    " ORDER BY finish"

const struct record_kind_row record_kinds[RECORD_KIND_COUNT] = {
    [RECORD_REQUEST_KEY] = {"key", STREAM_KEYS, request_key_apply, request_key_write,
                            ALL_OF("request_keys")},
    [RECORD_BAN] = {"ban", STREAM_MODERATION, ban_apply, ban_write, ALL_OF("bans")},
    [RECORD_MATCH] = {"match", STREAM_MATCHES, match_apply, match_write, MATCHES("")},
    [RECORD_EVENTS] = {"part", STREAM_EVENTS, NULL, match_write_events,
                       MATCHES(" AND node ISNULL")},
    [RECORD_UNRANK] = {"unrank", STREAM_MODERATION, unrank_apply, unrank_write,
                       ALL_OF("unrankings")},
    [RECORD_ACCOUNT_BAN] = {"account", STREAM_MODERATION, account_ban_apply, account_ban_write,
                            ALL_OF("account_bans")},
    [RECORD_ERASURE] = {"erasure", STREAM_MODERATION, erasure_apply, erasure_write,
                        ALL_OF("erasures")},
};

void records_publish(struct database *database, enum record_kind kind, const char *id) {
    outbox_insert(database, record_kinds[kind].stream, kind, id);
}

bool records_add(const struct transaction *transaction, const struct record *record) {
    bool is_new = record_kinds[record->kind].apply(transaction, record) == RECORD_NEW;
    if (is_new) records_publish(transaction->database, record->kind, record->id);
    return is_new;
}

bool records_receive(const struct transaction *transaction, const struct record *record) {
    enum record_outcome outcome = record_kinds[record->kind].apply(transaction, record);
    /* If this store's own copy cannot be read, sending it again would not help. */
    if (outcome != RECORD_OUTDATED) outbox_remove(transaction->database, record->kind, record->id);
    return outcome != RECORD_MALFORMED;
}

bool records_publish_again(struct database *database, enum record_kind kind, int64_t *key) {
    sqlite3_stmt *row =
        database_query(database, record_kinds[kind].select_all, SQL_VALUES(SQL_INT(*key)));
    for (int count = 0; database_row(database, row); count++) {
        *key = sqlite3_column_int64(row, 0);
        if (count == RECORDS_A_STEP) return true;
        records_publish(database, kind, (const char *)sqlite3_column_text(row, 1));
    }
    return false;
}
