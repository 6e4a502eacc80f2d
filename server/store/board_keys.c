#include "server/store/board_keys.h"

#include "server/base/codes.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DAY_MS INT64_C(86400000)

struct board_span board_span_of(enum dg_period period, int64_t unix_ms) {
    int64_t day = unix_ms / DAY_MS;
    if (period == DG_PERIOD_ALL) return (struct board_span){0, INT64_MAX};
    if (period == DG_PERIOD_DAY) return (struct board_span){day * DAY_MS, (day + 1) * DAY_MS};
    if (period == DG_PERIOD_WEEK) {
        /* Day 0 was a Thursday. */
        int64_t monday = day - (day + 3) % 7;
        return (struct board_span){monday * DAY_MS, (monday + 7) * DAY_MS};
    }
    struct tm date;
    gmtime_r(&(time_t){unix_ms / 1000}, &date);
    struct tm next = {.tm_year = date.tm_year, .tm_mon = date.tm_mon + 1, .tm_mday = 1};
    return (struct board_span){(day + 1 - date.tm_mday) * DAY_MS, (int64_t)timegm(&next) * 1000};
}

bool board_parse_date(const char *text, int64_t *unix_ms, struct dg_problem *problem) {
    struct tm date = {0};
    char again[32] = "";
    /* timegm moves a day such as 30 February into the next month, so it reads back changed. */
    if (strptime(text, "%Y-%m-%d", &date)) {
        *unix_ms = (int64_t)timegm(&date) * 1000;
        strftime(again, sizeof again, "%Y-%m-%d", &date);
    }
    return (again[0] && !strcmp(again, text) && date.tm_year > 70) ||
           dg_problem_set(problem, "date: must be a day after 1970, written as 2027-01-31");
}

static int64_t number_of(const uint8_t *bytes, size_t length) {
    uint64_t number = 0;
    for (size_t i = 0; i < length; i++) number = number << 8 | bytes[i];
    return (int64_t)number;
}

static void put_big_endian(uint8_t *to, size_t length, uint64_t number) {
    for (; length-- > 0; number >>= 8) to[length] = (uint8_t)number;
}

int64_t board_scope(const char *board, const char *game, const char *park) {
    return number_of(digest_of_texts((const char *[]){board, game, park, NULL}).bytes, 8);
}

struct ranking board_ranking(int64_t scope, enum board_kind kind, enum dg_period period,
                             int64_t unix_ms) {
    int64_t first_day = board_span_of(period, unix_ms).from_ms / DAY_MS;
    return (struct ranking){scope, (first_day * 4 + period) * 2 + kind};
}

int64_t board_person(const char *account, const char *name) {
    const char *parts[] = {*account ? "account" : "name", *account ? account : name, NULL};
    return number_of(digest_of_texts(parts).bytes, 8);
}

static int compare_persons(const void *first, const void *second) {
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

int64_t board_team(int64_t *persons, size_t count) {
    qsort(persons, count, sizeof *persons, compare_persons);
    crypto_generichash_state state;
    uint8_t bytes[crypto_generichash_BYTES_MIN];
    crypto_generichash_init(&state, NULL, 0, sizeof bytes);
    for (size_t i = 0; i < count; i++) {
        put_big_endian(bytes, sizeof *persons, (uint64_t)persons[i]);
        crypto_generichash_update(&state, bytes, sizeof *persons);
    }
    crypto_generichash_final(&state, bytes, sizeof bytes);
    return number_of(bytes, 8);
}

/* Where each part of a place begins. The value comes first. */
enum { PLACE_TIME = 5, PLACE_MATCH = 11, PLACE_PLAYER = 17 };

struct board_place board_place(int64_t value, int64_t ended_ms, const char *match, int32_t player) {
    struct board_place place = {{0}};
    size_t match_bytes = PLACE_PLAYER - PLACE_MATCH;
    put_big_endian(place.bytes + PLACE_TIME, PLACE_MATCH - PLACE_TIME, (uint64_t)ended_ms);
    sodium_hex2bin(place.bytes + PLACE_MATCH, match_bytes, match, strnlen(match, 2 * match_bytes),
                   NULL, NULL, NULL);
    return board_place_beside(place, value, player);
}

struct board_place board_place_beside(struct board_place place, int64_t value, int32_t player) {
    put_big_endian(place.bytes, PLACE_TIME, ~(uint64_t)value);
    put_big_endian(place.bytes + PLACE_PLAYER, sizeof place - PLACE_PLAYER, (uint64_t)player);
    return place;
}

int64_t board_place_value(const struct board_place *place) {
    return (INT64_C(1) << 8 * PLACE_TIME) - 1 - number_of(place->bytes, PLACE_TIME);
}

int64_t board_place_ended_ms(const struct board_place *place) {
    return number_of(place->bytes + PLACE_TIME, PLACE_MATCH - PLACE_TIME);
}

int32_t board_place_player(const struct board_place *place) {
    return (int32_t)number_of(place->bytes + PLACE_PLAYER, sizeof *place - PLACE_PLAYER);
}

int board_places_compare(const struct board_place *first, const struct board_place *second) {
    return memcmp(first, second, sizeof *first);
}
