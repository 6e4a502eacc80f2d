#include "server/store/database.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/store/page_wipe.h"

#include <errno.h>
#include <string.h>
#include <uthash.h>

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
    UT_hash_handle hh;
};

struct database {
    sqlite3 *handle;
    struct page_wipe wipe;
    struct prepared *prepared;
    int unfinished; /* Statements that have given a row and may have more. */
    bool failed, locked_out, malformed;
    struct dg_problem problem;
};

static struct database *open_with(const char *path, int flags, struct dg_problem *problem) {
    /* Counting memory takes a global lock in every allocation. Only the first call has effect. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct database *database = must_allocate(sizeof *database);
    flags |= SQLITE_OPEN_NOMUTEX;
    if (database_check(database, sqlite3_open_v2(path, &database->handle, flags, NULL))) {
        database_set_wait(database, DATABASE_WAIT_MS);
        if (flags & SQLITE_OPEN_READWRITE) page_wipe_install(&database->wipe, database->handle);
        return database;
    }
    *problem = database->problem;
    database_close(database);
    return NULL;
}

struct database *database_open(const char *path, bool writable, struct dg_problem *problem) {
    return open_with(path, writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, problem);
}

/* An immutable database's log is ignored. To read a log, SQLite keeps its index on the heap only in
 * exclusive locking mode, and a read-only file can have that only where locks do nothing. */
struct database *database_open_copy(const char *path, bool has_log, struct dg_problem *problem) {
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "file:");
    for (; *path; path++) sqlite3_str_appendf(text, "%%%02x", (unsigned char)*path);
    sqlite3_str_appendall(text, has_log ? "?vfs=unix-none" : "?immutable=1");
    char *uri = must_have(sqlite3_str_finish(text));
    struct database *database = open_with(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, problem);
    sqlite3_free(uri);
    if (!database) return NULL;
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    database_script(database, "PRAGMA locking_mode = EXCLUSIVE");
    return database;
}

void database_close(struct database *database) {
    if (!database) return;
    struct prepared *all = database->prepared, *prepared, *next;
    HASH_CLEAR(hh, database->prepared);
    HASH_ITER(hh, all, prepared, next) {
        sqlite3_finalize(prepared->statement);
        free(prepared);
    }
    sqlite3_close(database->handle);
    free(database);
}

sqlite3 *database_handle(const struct database *database) {
    return database->handle;
}

bool database_ok(const struct database *database) {
    return !database->failed;
}

bool database_is_locked_out(const struct database *database) {
    return database->locked_out;
}

bool database_is_malformed(const struct database *database) {
    return database->malformed;
}

bool database_skip_malformed(struct database *database) {
    if (!database->malformed) return false;
    assert(sqlite3_get_autocommit(database->handle));
    database->failed = database->malformed = false;
    return true;
}

void database_set_wait(struct database *database, int wait_ms) {
    sqlite3_busy_timeout(database->handle, wait_ms);
}

bool database_fail(struct database *database, const struct dg_problem *problem) {
    if (!database->failed) database->problem = *problem;
    database->failed = true;
    return false;
}

bool database_check(struct database *database, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return !database->failed;
    bool malformed = (code & 0xff) == SQLITE_CORRUPT;
    if (!database->failed) {
        database->locked_out = (code & 0xff) == SQLITE_BUSY;
        database->malformed = malformed;
    }
    sqlite3 *handle = database->handle;
    bool is_latest = sqlite3_errcode(handle) == code;
    const char *message = is_latest ? sqlite3_errmsg(handle) : sqlite3_errstr(code);
    bool from_system = (code & 0xff) == SQLITE_IOERR || (code & 0xff) == SQLITE_CANTOPEN;
    int cause = is_latest ? sqlite3_system_errno(handle) : errno;
    struct dg_problem problem;
    if (from_system && cause != 0) {
        dg_problem_set(&problem, "%s (%s)", message, strerror(cause));
    } else if (malformed || code == SQLITE_NOTADB) {
        dg_problem_set(
            &problem, "%s; restore a backup as dinger.db (see Backup in docs/storage.md)", message);
    } else {
        dg_problem_set(&problem, "%s", message);
    }
    return database_fail(database, &problem);
}

static sqlite3_stmt *prepare(struct database *database, const char *sql) {
    struct prepared *prepared;
    HASH_FIND_PTR(database->prepared, &sql, prepared);
    if (prepared) return prepared->statement;
    sqlite3_stmt *statement;
    int code =
        sqlite3_prepare_v3(database->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL);
    if (!database_check(database, code)) return NULL;
    prepared = must_allocate(sizeof *prepared);
    prepared->sql = sql;
    prepared->statement = statement;
    HASH_ADD_PTR(database->prepared, sql, prepared);
    return statement;
}

static int bind(sqlite3_stmt *statement, int index, const struct sql_value *value) {
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob(statement, index, value->bytes, (int)value->integer,
                                 SQLITE_STATIC);
    }
}

static void finish(struct database *database, sqlite3_stmt *statement) {
    if (!sqlite3_stmt_busy(statement)) return;
    database->unfinished--;
    database_check(database, sqlite3_reset(statement));
}

sqlite3_stmt *database_query(struct database *database, const char *sql,
                             const struct sql_value *values) {
    sqlite3_stmt *statement = database->failed ? NULL : prepare(database, sql);
    if (!statement) return NULL;
    finish(database, statement);
    int count = values ? sqlite3_bind_parameter_count(statement) : 0;
    for (int i = 0; i < count; i++) database_check(database, bind(statement, i + 1, &values[i]));
    return statement;
}

bool database_row(struct database *database, sqlite3_stmt *statement) {
    if (database->failed) return false;
    database->unfinished -= sqlite3_stmt_busy(statement) != 0;
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW) {
        database->unfinished++;
        return true;
    }
    database_check(database, code);
    sqlite3_reset(statement);
    return false;
}

int64_t database_number(struct database *database, const char *sql,
                        const struct sql_value *values) {
    sqlite3_stmt *statement = database_query(database, sql, values);
    if (!database_row(database, statement)) return 0;
    int64_t number = sqlite3_column_int64(statement, 0);
    finish(database, statement);
    return number;
}

void database_run(struct database *database, const char *sql, const struct sql_value *values) {
    database_number(database, sql, values);
}

int32_t database_changed_rows(const struct database *database) {
    return database->failed ? 0 : sqlite3_changes(database->handle);
}

void database_script(struct database *database, const char *sql) {
    if (database->failed) return;
    database_check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

void database_set_pragma(struct database *database, const char *name, int value) {
    char *script = must_have(sqlite3_mprintf("PRAGMA %s = %d", name, value));
    database_script(database, script);
    sqlite3_free(script);
}

void database_begin(struct database *database) {
    database_run(database, "BEGIN", NULL);
}

void database_begin_writing(struct database *database) {
    database_run(database, "BEGIN IMMEDIATE", NULL);
}

bool database_end(struct database *database, struct dg_problem *problem) {
    for (struct prepared *prepared = database->prepared; prepared && database->unfinished > 0;
         prepared = prepared->hh.next) {
        finish(database, prepared->statement);
    }
    if (!sqlite3_get_autocommit(database->handle)) database_run(database, "COMMIT", NULL);
    if (!database->failed) return true;
    /* After some errors SQLite has rolled back already. */
    if (!sqlite3_get_autocommit(database->handle)) {
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    }
    *problem = database->problem;
    database->failed = database->locked_out = database->malformed = false;
    return false;
}

bool database_has_column(sqlite3_stmt *row, int column) {
    return column < sqlite3_data_count(row) && sqlite3_column_type(row, column) != SQLITE_NULL;
}

void database_copy_data(sqlite3_stmt *row, int column, char *to, size_t capacity) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    dg_text_copy(to, capacity, text ? text : "");
}

void database_copy_text(sqlite3_stmt *row, int column, char *to, size_t capacity) {
    database_copy_data(row, column, to, capacity);
    dg_text_make_printable(to);
}
