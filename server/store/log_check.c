/* The layouts and the checksum are those of https://sqlite.org/walformat.html and fileformat2.html.
 */
#include "server/store/log_check.h"

#include "server/base/memory.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES_A_READ = 32 };

/* In the machine's byte order, except that the salt is as the log has it. */
struct index_header {
    uint32_t version, unused, changes;
    uint8_t is_ready, sums_are_big_endian;
    uint16_t page_bytes; /* 1 stands for 65,536. */
    uint32_t frames, database_pages, last_frame_sum[2], salt[2], sum[2];
};

struct log_index {
    struct index_header header, copy;
    uint32_t frames_copied;
};

/* These two are big-endian. A frame is its header and one page. */
struct log_header {
    uint32_t magic, version, page_bytes, restarts, salt[2], sum[2];
};

struct frame_header {
    uint32_t page, database_pages, salt[2], sum[2];
};

static bool read_at(int file, void *to, size_t length, size_t offset) {
    return pread(file, to, length, (off_t)offset) == (ssize_t)length;
}

/* The two copies differ only while a commit is writing them. */
static bool read_index(int file, struct log_index *index) {
    for (int tries = 0; tries < 100 && read_at(file, index, sizeof *index, 0); tries++) {
        if (memcmp(&index->header, &index->copy, sizeof index->copy) == 0) return true;
    }
    return false;
}

static size_t frame_bytes(const struct index_header *index) {
    return sizeof(struct frame_header) + (index->page_bytes == 1 ? 65536U : index->page_bytes);
}

static size_t frame_offset(const struct index_header *index, size_t frame) {
    return sizeof(struct log_header) + frame * frame_bytes(index);
}

static void add_to_sum(uint32_t sum[2], const uint32_t *words, size_t bytes, bool swapped) {
    uint32_t first = sum[0], second = sum[1];
    for (size_t i = 0; i < bytes / sizeof *words; i += 2) {
        first += (swapped ? __builtin_bswap32(words[i]) : words[i]) + second;
        second += (swapped ? __builtin_bswap32(words[i + 1]) : words[i + 1]) + first;
    }
    sum[0] = first;
    sum[1] = second;
}

static bool are_frames_sound(int file, const struct index_header *index,
                             const struct log_header *header) {
    bool swapped = index->sums_are_big_endian != (htonl(1) == 1), sound = true;
    uint32_t sum[2] = {ntohl(header->sum[0]), ntohl(header->sum[1])};
    size_t bytes = frame_bytes(index);
    uint32_t *words = must_resize(NULL, FRAMES_A_READ * bytes);
    for (size_t i = 0; sound && i < index->frames; i++) {
        size_t left = index->frames - i, count = left < FRAMES_A_READ ? left : FRAMES_A_READ;
        if (i % FRAMES_A_READ == 0 &&
            !read_at(file, words, count * bytes, frame_offset(index, i))) {
            sound = false;
            break;
        }
        const uint32_t *start = words + i % FRAMES_A_READ * (bytes / sizeof *words);
        struct frame_header frame;
        memcpy(&frame, start, sizeof frame);
        add_to_sum(sum, start, sizeof frame.page + sizeof frame.database_pages, swapped);
        add_to_sum(sum, start + sizeof frame / sizeof *start, bytes - sizeof frame, swapped);
        sound = sum[0] == ntohl(frame.sum[0]) && sum[1] == ntohl(frame.sum[1]);
    }
    free(words);
    return sound;
}

bool log_check(int log_file, int index_file, bool every_page) {
    struct log_index index, later;
    if (!read_index(index_file, &index) || index.frames_copied >= index.header.frames) return true;
    struct log_header header;
    uint8_t last;
    if (read_at(log_file, &header, sizeof header, 0) &&
        memcmp(header.salt, index.header.salt, sizeof header.salt) == 0 &&
        read_at(log_file, &last, 1, frame_offset(&index.header, index.header.frames) - 1) &&
        (!every_page || are_frames_sound(log_file, &index.header, &header))) {
        return true;
    }
    /* SQLite changes the index's salt before it overwrites or empties the log. */
    return read_at(index_file, &later, sizeof later, 0) &&
           memcmp(later.copy.salt, index.header.salt, sizeof header.salt) != 0;
}
