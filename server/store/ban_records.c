#include "server/store/ban_records.h"

#include "server/base/assertion.h"
#include "server/base/codes.h"
#include "server/base/frame.h"
#include "server/store/database.h"

#include <string.h>

#define SELECT_BANS "SELECT address, reason, since_s, version, lifted FROM bans "

static const struct dg_field ban_fields[] = {
    {DG_TEXT(struct ban, address, "address")},
    {DG_TEXT(struct ban, reason, "reason")},
    {DG_INT(struct ban, since_s, "since_s", 0, DG_INT_MAX)},
    {DG_INT(struct ban, version, "version", 0, DG_INT_MAX)},
    {DG_BOOL(struct ban, lifted, "lifted")},
};
static const struct dg_schema record_schema = {DG_SCHEMA("ban", ban_fields)};

bool ban_id(const char *address, char id[RECORD_ID_BYTES]) {
    struct ip_range range;
    if (!ip_range_parse(address, &range)) return false;
    char bits[8 * sizeof range.first.bytes + 1] = "";
    for (int32_t i = 0; i < range.prefix_bits; i++)
        bits[i] = range.first.bytes[i / 8] & 0x80 >> i % 8 ? '1' : '0';
    secret_format(digest_of_texts((const char *[]){bits, NULL}).bytes, id);
    return true;
}

struct record ban_record(const struct ban *ban) {
    char id[RECORD_ID_BYTES];
    bool is_valid = ban_id(ban->address, id);
    assert(is_valid);
    return record_create(RECORD_BAN, id, &record_schema, ban, sizeof *ban);
}

static void read_ban(sqlite3_stmt *row, struct ban *ban) {
    *ban = (struct ban){.since_s = sqlite3_column_int64(row, 2),
                        .version = sqlite3_column_int64(row, 3),
                        .lifted = sqlite3_column_int(row, 4)};
    DATABASE_COPY_TEXT(row, 0, ban->address);
    DATABASE_COPY_TEXT(row, 1, ban->reason);
}

int32_t ban_records_read(struct database *database, struct ban *bans, int32_t capacity) {
    sqlite3_stmt *row =
        database_query(database, SELECT_BANS "WHERE NOT lifted ORDER BY version, id LIMIT ?",
                       SQL_VALUES(SQL_INT(capacity)));
    int32_t count = 0;
    while (database_row(database, row)) read_ban(row, &bans[count++]);
    return count;
}

int64_t ban_records_newest_version(struct database *database) {
    return database_number(database, "SELECT max(version) FROM bans", NULL);
}

static bool find(struct database *database, const char *id, struct ban *ban) {
    sqlite3_stmt *row =
        database_query(database, SELECT_BANS "WHERE id = ?", SQL_VALUES(SQL_TEXT(id)));
    if (!database_row(database, row)) return false;
    read_ban(row, ban);
    return true;
}

bool ban_write(const struct transaction *transaction, const char *id, int64_t *resume,
               struct dg_buffer *out) {
    *resume = 0;
    struct ban ban;
    if (!find(transaction->database, id, &ban)) return false;
    frame_write_head(&record_schema, &ban, out);
    return true;
}

/* Two nodes may draw one version, and must still agree on which record holds. */
static int64_t compare(const struct ban *a, const struct ban *b) {
    const int64_t differences[] = {a->version - b->version, b->lifted - a->lifted,
                                   a->since_s - b->since_s, strcmp(a->reason, b->reason),
                                   strcmp(a->address, b->address)};
    for (size_t i = 0; i < DG_COUNT_OF(differences); i++)
        if (differences[i]) return differences[i];
    return 0;
}

enum record_outcome ban_apply(const struct transaction *transaction, const struct record *record) {
    struct ban ban = {0}, held;
    char id[RECORD_ID_BYTES];
    if (!frame_read_head(&record_schema, &ban,
                         &(struct dg_cursor){record->bytes, record->length}) ||
        !ban_id(ban.address, id) || strcmp(id, record->id) != 0)
        return RECORD_MALFORMED;
    int64_t order = find(transaction->database, id, &held) ? compare(&ban, &held) : 1;
    if (order <= 0) return order == 0 ? RECORD_KNOWN : RECORD_OUTDATED;
    database_run(transaction->database, "REPLACE INTO bans VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_TEXT(id), SQL_TEXT(ban.address), SQL_TEXT(ban.reason),
                            SQL_INT(ban.since_s), SQL_INT(ban.version), SQL_INT(ban.lifted)));
    return RECORD_NEW;
}
