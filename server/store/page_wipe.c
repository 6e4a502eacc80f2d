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

static int write_wiped(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset) {
    static const uint8_t zeros[PAGE_BYTES_MAX];
    const uint8_t *page = bytes;
    uint8_t wiped[PAGE_BYTES_MAX];
    /* SQLite writes a database's file only in whole pages. */
    if (length <= PAGE_BYTES_MAX && header_bytes(page)) {
        int from = header_bytes(page) + 2 * two_bytes(page + CELL_COUNT_AT);
        int until = two_bytes(page + CONTENT_START_AT);
        if (from < until && until <= length &&
            memcmp(page + from, zeros, (size_t)(until - from)) != 0 &&
            is_type_certain(file, page[0], length)) {
            bytes = memcpy(wiped, page, (size_t)length);
            memset(wiped + from, 0, (size_t)(until - from));
        }
    }
    return ((const struct page_wipe *)file->pMethods)->real->xWrite(file, bytes, length, offset);
}

void page_wipe_install(struct page_wipe *wipe, sqlite3 *handle) {
    sqlite3_file *file;
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    *wipe = (struct page_wipe){*file->pMethods, file->pMethods};
    wipe->methods.xWrite = write_wiped;
    file->pMethods = &wipe->methods;
}
