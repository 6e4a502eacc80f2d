#include "server/store/unrank_records.h"

#include "server/store/board_rows.h"
#include "server/store/database.h"

void unrank_records_mark(struct database *database, int64_t first_event) {
    database_run(database,
                 "UPDATE matches SET ranked = 0, public = 0, unranked = 'admin' WHERE"
                 " first_event = ? AND EXISTS (SELECT 1 FROM unrankings u WHERE u.id = matches.id)",
                 SQL_VALUES(SQL_INT(first_event)));
}

enum record_outcome unrank_apply(const struct transaction *transaction,
                                 const struct record *record) {
    struct database *database = transaction->database;
    const struct sql_value *id = SQL_VALUES(SQL_TEXT(record->id));
    if (!database_number(database, "INSERT OR IGNORE INTO unrankings (id) VALUES (?) RETURNING 1",
                         id))
        return RECORD_KNOWN;
    int64_t match = database_number(database, "SELECT first_event FROM matches WHERE id = ?", id);
    board_rows_remove_match(transaction, match);
    unrank_records_mark(database, match);
    board_rows_add_match(transaction, match);
    return RECORD_NEW;
}

bool unrank_write(const struct transaction *transaction, const char *id, int64_t *resume,
                  struct dg_buffer *out) {
    /* The id says it all, but a follower skips an empty record. */
    dg_put_byte(out, 0);
    *resume = 0;
    return database_number(transaction->database, "SELECT 1 FROM unrankings WHERE id = ?",
                           SQL_VALUES(SQL_TEXT(id)));
}
