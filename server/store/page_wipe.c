/* The layout is that of "B-tree Pages" in https://sqlite.org/fileformat2.html. */
#include "server/store/page_wipe.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { INDEX_INTERIOR = 2, TABLE_INTERIOR = 5, INDEX_LEAF = 10, TABLE_LEAF = 13 };
enum { PAGE_BYTES_MAX = 4096, CELL_COUNT_AT = 3, CONTENT_START_AT = 5 };

static int two_bytes(const uint8_t *at) {
    return at[0] << 8 | at[1];
}

/* 0 for a page that is not a tree's, and for the first, which begins with the file's header. */
static int header_bytes(const uint8_t *page) {
    if (page[0] == INDEX_LEAF || page[0] == TABLE_LEAF) return 8;
    return page[0] == INDEX_INTERIOR || page[0] == TABLE_INTERIOR ? 12 : 0;
}

/* Every other page begins with a page number, whose high byte could pass for a type in a huge file.
 * The log may have pages that the file has yet to get, so this stops at half of that size. */
static bool is_type_certain(sqlite3_file *file, uint8_t type, int page_bytes) {
    sqlite3_int64 bytes;
    return file->pMethods->xFileSize(file, &bytes) == SQLITE_OK &&
           bytes / page_bytes < (sqlite3_int64)type << 23;
}

/* A file that `PRAGMA auto_vacuum` was set for has pointer maps, whose first byte can pass for a
 * type too. Each describes the pages up to the next. The page of the locks moves one on by one. */
static bool may_be_pointer_map(sqlite3_file *file, int page_bytes, sqlite3_int64 offset) {
    enum { RESERVED_BYTES_AT = 20, LARGEST_ROOT_AT = 52, LOCKS_AT = 1 << 30, ENTRY_BYTES = 5 };
    uint8_t header[LARGEST_ROOT_AT + 4];
    if (file->pMethods->xRead(file, header, sizeof header, 0) != SQLITE_OK) return true;
    if (!two_bytes(header + LARGEST_ROOT_AT) && !two_bytes(header + LARGEST_ROOT_AT + 2))
        return false;
    int period = (page_bytes - header[RESERVED_BYTES_AT]) / ENTRY_BYTES + 1;
    return (offset / page_bytes - 1) % period == 0 || offset == LOCKS_AT + page_bytes;
}

/* Returns false, and leaves `wiped` alone, if the page has nothing to wipe. */
static bool wipe_page(sqlite3_file *file, const uint8_t *page, int length, sqlite3_int64 offset,
                      uint8_t wiped[PAGE_BYTES_MAX]) {
    static const uint8_t zeros[PAGE_BYTES_MAX];
    if (length > PAGE_BYTES_MAX || !header_bytes(page)) return false;
    int from = header_bytes(page) + 2 * two_bytes(page + CELL_COUNT_AT);
    int until = two_bytes(page + CONTENT_START_AT);
    if (from >= until || until > length ||
        memcmp(page + from, zeros, (size_t)(until - from)) == 0 ||
        !is_type_certain(file, page[0], length) ||
        (page[0] <= TABLE_INTERIOR && may_be_pointer_map(file, length, offset)))
        return false;
    memcpy(wiped, page, (size_t)length);
    memset(wiped + from, 0, (size_t)(until - from));
    return true;
}

/* SQLite writes a database's file only in whole pages. */
static int write_wiped(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset) {
    uint8_t wiped[PAGE_BYTES_MAX];
    if (wipe_page(file, bytes, length, offset, wiped)) bytes = wiped;
    return ((const struct page_wipe *)file->pMethods)->real->xWrite(file, bytes, length, offset);
}

static sqlite3_file *file_of(sqlite3 *handle) {
    sqlite3_file *file;
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    return file;
}

void page_wipe_install(struct page_wipe *wipe, sqlite3 *handle) {
    sqlite3_file *file = file_of(handle);
    *wipe = (struct page_wipe){*file->pMethods, file->pMethods};
    wipe->methods.xWrite = write_wiped;
    file->pMethods = &wipe->methods;
}

int page_wipe_all(sqlite3 *handle, int page_bytes) {
    if (page_bytes <= 0 || page_bytes > PAGE_BYTES_MAX) return SQLITE_OK;
    sqlite3_file *file = file_of(handle);
    sqlite3_int64 bytes = 0;
    int code = file->pMethods->xFileSize(file, &bytes);
    for (sqlite3_int64 at = 0; code == SQLITE_OK && at + page_bytes <= bytes; at += page_bytes) {
        uint8_t page[PAGE_BYTES_MAX], wiped[PAGE_BYTES_MAX];
        code = file->pMethods->xRead(file, page, page_bytes, at);
        if (code == SQLITE_OK && wipe_page(file, page, page_bytes, at, wiped))
            code = file->pMethods->xWrite(file, wiped, page_bytes, at);
    }
    return code == SQLITE_OK ? file->pMethods->xSync(file, SQLITE_SYNC_NORMAL) : code;
}
