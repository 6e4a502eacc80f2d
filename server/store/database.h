/* One SQLite connection, for one thread at a time. The first error sticks and makes later calls do
 * nothing, so a caller checks once, at database_end. */
#ifndef DG_SERVER_STORE_DATABASE_H
#define DG_SERVER_STORE_DATABASE_H

#include "server/base/paths.h"

#include <sqlite3.h>

/* How long to wait, at first, for a lock that another connection holds. */
enum { DATABASE_WAIT_MS = 2000 };

struct database;

struct sql_value {
    int type;
    int64_t integer; /* Or a blob's length. */
    double real;
    const void *bytes;
};
#define SQL_INT(value) ((struct sql_value){SQLITE_INTEGER, .integer = (value)})
#define SQL_REAL(value) ((struct sql_value){SQLITE_FLOAT, .real = (value)})
#define SQL_TEXT(text) ((struct sql_value){SQLITE_TEXT, .bytes = (text)})
#define SQL_BLOB(data, length)                                                                     \
    ((struct sql_value){SQLITE_BLOB, .integer = (int64_t)(length), .bytes = (data)})
/* One value for each of a statement's parameters. Texts and blobs are not copied. */
#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__})

/* The file must exist. The caller closes the result, which is NULL on failure. */
struct database *database_open(const char *path, bool writable, struct dg_problem *problem);
/* For files that nothing is writing to, in a folder where SQLite cannot make its shared memory. It
 * takes no locks and makes no files. */
struct database *database_open_copy(const char *path, bool has_log, struct dg_problem *problem);
void database_close(struct database *database);
sqlite3 *database_handle(const struct database *database);

/* `sql` must be a constant: its address finds the prepared statement. */
sqlite3_stmt *database_query(struct database *database, const char *sql,
                             const struct sql_value *values);
/* False after the last row, or an error. */
bool database_row(struct database *database, sqlite3_stmt *statement);
void database_run(struct database *database, const char *sql, const struct sql_value *values);
/* The first column of the first row; 0 if there is none. */
int64_t database_number(struct database *database, const char *sql, const struct sql_value *values);
/* How many rows the last INSERT, UPDATE or DELETE changed; 0 after an error. */
int32_t database_changed_rows(const struct database *database);
/* Any number of statements, prepared afresh. */
void database_script(struct database *database, const char *sql);
void database_set_pragma(struct database *database, const char *name, int value);

/* These record an SQLite error code or a problem, and return whether the database has no error. */
bool database_check(struct database *database, int code);
bool database_fail(struct database *database, const struct dg_problem *problem);
bool database_ok(const struct database *database);

/* Whether the error is only that another connection holds a lock. */
bool database_is_locked_out(const struct database *database);
/* Whether the error is that SQLite met a damaged page. */
bool database_is_malformed(const struct database *database);
/* Clears such an error so that reading can go on, and returns whether there was one. It is not for
 * use in a transaction, because SQLite would then refuse every write until a rollback. */
bool database_skip_malformed(struct database *database);
void database_set_wait(struct database *database, int wait_ms);

void database_begin(struct database *database);
/* Takes the write lock at once, so nothing after it can fail for want of that. */
void database_begin_writing(struct database *database);
/* Ends every statement and commits. After an error it rolls back instead, reports the error in
 * `problem`, and leaves the database ready for use again. */
bool database_end(struct database *database, struct dg_problem *problem);

/* Stored text may reach a terminal, so whatever is not printable is replaced. */
void database_copy_text(sqlite3_stmt *row, int column, char *to, size_t capacity);
#define DATABASE_COPY_TEXT(row, column, array) database_copy_text(row, column, array, sizeof(array))
/* A game's own string is passed on as it came. */
void database_copy_data(sqlite3_stmt *row, int column, char *to, size_t capacity);
#define DATABASE_COPY_DATA(row, column, array) database_copy_data(row, column, array, sizeof(array))
/* A command may read format 1, whose rows lack the later columns. */
bool database_has_column(sqlite3_stmt *row, int column);

#endif
