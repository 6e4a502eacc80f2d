/* Compares every board, period and rank with a plain recomputation from the events. */
#include "proto/messages.h"
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/store/account_ban_records.h"
#include "server/store/accounts.h"
#include "server/store/board_backlog.h"
#include "server/store/board_rows.h"
#include "server/store/erasure.h"
#include "server/store/records.h"
#include "tests/unit/store_fixture.h"

#include <cjson/cJSON.h>
#include <string.h>

enum { MATCHES = 240, PEOPLE = 40, TEAM_MAX = 3, PLAYS = 24, DAYS = 45, PAGE_ROWS = 7 };
/* People from here on have no account. */
enum { FIRST_GUEST = 32 };
/* 18 December 2026, so that one week is in two months and two years. */
#define FIRST_MS INT64_C(1797552000000)

static const char *const BOARDS[] = {"", "cup"};

struct played {
    char id[DG_MATCH_ID_BYTES];
    int64_t ended_ms;
    int32_t board, park, score, size;
    bool is_ranked, is_expired;
    struct line {
        int32_t person, turns, score, perfects;
        bool is_erased;
        double longest_ft;
    } lines[TEAM_MAX];
};

static struct played played[MATCHES];
static int32_t played_count;
static bool is_banned[PEOPLE];
static struct dg_setup setups[2];
static struct dg_play plays[2][PLAYS];
static uint64_t random_state;
/* For another node. */
static struct record records[3 * MATCHES];
static int32_t record_count;

static int32_t below(int32_t bound) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int32_t)((random_state >> 33) % (uint64_t)bound);
}

static const char *name_of(int32_t person) {
    static char names[PEOPLE][16];
    snprintf(names[person], sizeof *names, "person-%d", person);
    return names[person];
}

/* ---- What happens ---- */

static void take_turn(struct scripted_room *room, struct played *match) {
    scripted_result(room, &plays[match->park][below(PLAYS)]);
    assert_true(try_commit(room));
    struct dg_event event;
    const struct store_event *stored = room->commit.events;
    assert_true(dg_event_read(&event, DG_DIALECT_BINARY, stored->bytes, stored->length, &problem));
    const struct dg_play *play = &event.as.result.play;
    struct line *line = &match->lines[event.as.result.player - 1];
    line->turns++;
    line->score += play->score;
    line->perfects += play->flew && play->detail.hit.zone == DG_ZONE_PERFECT;
    if (play->outcome == DG_HOME_RUN && play->detail.hit.distance_ft > line->longest_ft)
        line->longest_ft = play->detail.hit.distance_ft;
    match->score += play->score;
}

/* The times are few and in no order, and so are the plays, which makes for many ties. */
static void play_one(void) {
    struct played *match = &played[played_count++];
    *match = (struct played){.ended_ms = FIRST_MS + (int64_t)below(DAYS) * DAY_MS - below(2),
                             .board = below(5) == 0,
                             .park = below(2),
                             .size = 1 + below(TEAM_MAX),
                             .is_ranked = below(8) != 0};
    struct scripted_room room = {played_count, match->ended_ms, &setups[match->park],
                                 .is_public = true, .ranked = match->is_ranked};
    int32_t first = below(1 + below(PEOPLE)), step = below(2) ? 1 : PEOPLE - 1;
    for (int32_t i = 0; i < match->size; i++) {
        int32_t person = match->lines[i].person = (first + i * step) % PEOPLE;
        STEP(join, &room, name_of(person), person < FIRST_GUEST ? name_of(person) : NULL);
    }
    scripted_start(&room);
    room.commit.board = BOARDS[match->board];
    assert_true(try_commit(&room));
    int32_t turns = first < 2 ? 30 : below(5);
    match->is_ranked &= turns > 0;
    while (turns--) take_turn(&room, match);
    room.now_ms = match->ended_ms;
    STEP(end, &room);
    STEP(close, &room);
    DG_TEXT_COPY(match->id, room.match.id);
}

static void transact(void (*run)(const struct transaction *, void *), void *context) {
    if (!store_transact(store, (struct store_work){run, context, true}, &problem))
        fail_msg("%s", problem.text);
}

static void unrank(const struct transaction *transaction, void *context) {
    struct played *match = context;
    struct record record = {RECORD_UNRANK};
    DG_TEXT_COPY(record.id, match->id);
    records_add(transaction, &record);
    match->is_ranked = false;
}

static void add_and_keep(const struct transaction *transaction, struct record record) {
    records[record_count++] = record;
    records_add(transaction, &record);
}

static void ban_or_lift(const struct transaction *transaction, void *context) {
    int32_t person = *(int32_t *)context;
    struct account_ban ban = {.lifted = is_banned[person]};
    account_digest(name_of(person), ban.digest);
    if (!ban.lifted) DG_TEXT_COPY(ban.account, name_of(person));
    add_and_keep(transaction, account_ban_record(transaction->database, ban, FIRST_MS));
    is_banned[person] = !ban.lifted;
}

static void erase(const struct transaction *transaction, void *context) {
    int32_t person = *(int32_t *)context;
    char digest[ACCOUNT_DIGEST_BYTES];
    account_digest(name_of(person), digest);
    add_and_keep(transaction, erasure_record(transaction->database, digest,
                                             FIRST_MS + (int64_t)(DAYS + 1) * DAY_MS));
    for (struct played *match = played; match < played + played_count; match++) {
        for (int32_t i = 0; i < match->size; i++)
            match->lines[i].is_erased |= match->lines[i].person == person;
    }
}

static void finish_erasing(const struct transaction *transaction, void *context) {
    (void)context;
    struct erasure_need need;
    do erasure_step(transaction, &need);
    while (need.kind == ERASURE_NEEDS_STEP);
}

static void finish_moving(const struct transaction *transaction, void *context) {
    (void)context;
    while (board_rows_are_moving(transaction->database)) board_rows_move_some(transaction);
}

/* ---- The recomputation ---- */

struct row {
    const struct played *match;
    int32_t line;
    uint64_t entrant; /* A bit for each person, and above those, the number who are erased. */
    double value;
};

static int compare_rows(const void *first, const void *second) {
    const struct row *a = first, *b = second;
    if (a->value != b->value) return a->value > b->value ? -1 : 1;
    if (a->match->ended_ms != b->match->ended_ms)
        return a->match->ended_ms < b->match->ended_ms ? -1 : 1;
    return a->match != b->match ? strcmp(a->match->id, b->match->id) : a->line - b->line;
}

static void name_period(int32_t period, int64_t unix_ms, char name[32]) {
    struct tm date;
    gmtime_r(&(time_t){unix_ms / 1000}, &date);
    name[0] = '\0';
    if (period == DG_PERIOD_DAY) strftime(name, 32, "%F", &date);
    if (period == DG_PERIOD_WEEK) strftime(name, 32, "%G %V", &date);
    if (period == DG_PERIOD_MONTH) strftime(name, 32, "%Y %m", &date);
}

static bool counts_for(const struct played *match, const struct board_query *query) {
    char wanted[32], own[32];
    name_period(query->period, query->unix_ms, wanted);
    name_period(query->period, match->ended_ms, own);
    return match->is_ranked && !match->is_expired && !strcmp(wanted, own) &&
           !strcmp(query->board, BOARDS[match->board]) &&
           (!query->park[0] || !strcmp(query->park, setups[match->park].place.name));
}

static int32_t list_candidates(const struct played *match, enum board_kind kind, struct row *rows) {
    int32_t count = 0;
    uint64_t team = 0;
    bool has_banned = false, has_anyone = false;
    for (int32_t i = 0; i < match->size; i++) {
        const struct line *line = &match->lines[i];
        team += UINT64_C(1) << (line->is_erased ? PEOPLE : line->person);
        if (line->is_erased) continue;
        has_anyone = true;
        has_banned |= is_banned[line->person];
        if (kind == BOARD_LONGEST && line->longest_ft > 0 && !is_banned[line->person])
            rows[count++] = (struct row){match, i, UINT64_C(1) << line->person, line->longest_ft};
    }
    if (kind == BOARD_TEAMS && has_anyone && !has_banned)
        rows[count++] = (struct row){match, 0, team, match->score};
    return count;
}

static int32_t recompute(const struct board_query *query, enum board_kind kind, struct row *rows) {
    int32_t count = 0, kept = 0;
    for (const struct played *match = played; match < played + played_count; match++)
        if (counts_for(match, query)) count += list_candidates(match, kind, rows + count);
    qsort(rows, (size_t)count, sizeof *rows, compare_rows);
    for (int32_t i = 0; i < count; i++) {
        int32_t earlier = 0;
        while (earlier < kept && rows[earlier].entrant != rows[i].entrant) earlier++;
        if (earlier == kept) rows[kept++] = rows[i];
    }
    return kept;
}

static int32_t rank_of(int32_t person, const struct row *rows, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (rows[i].entrant >> person & 1) return i + 1;
    return 0;
}

/* ---- The comparison ---- */

static struct row teams[MATCHES], longest[MATCHES * TEAM_MAX];
static int32_t rows_compared;

static void compare_page(const struct boards *page) {
    for (const struct board_team *team = page->teams; team < page->teams + page->team_count;
         team++) {
        assert_string_equal(team->match.id, teams[team->rank - 1].match->id);
        const struct played *match = teams[team->rank - 1].match;
        assert_int_equal(team->team_score, match->score);
        assert_int_equal(team->match.ended_ms, match->ended_ms);
        assert_string_equal(team->match.park, setups[match->park].place.name);
        assert_int_equal(team->name_count, match->size);
        for (const struct line *line = match->lines; line < match->lines + match->size; line++) {
            const char *name = line->is_erased ? ERASED_NAME : name_of(line->person);
            int32_t i = 0;
            while (i < match->size && strcmp(team->names[i], name) != 0) i++;
            assert_true(i < match->size);
        }
    }
    for (const struct board_longest *hit = page->longest; hit < page->longest + page->longest_count;
         hit++) {
        const struct row *row = &longest[hit->rank - 1];
        assert_string_equal(hit->match.id, row->match->id);
        assert_string_equal(hit->name, name_of(row->match->lines[row->line].person));
        assert_float_equal(hit->distance_ft, row->value, 0.006);
    }
    rows_compared += page->team_count + page->longest_count;
}

static void compare_board(struct database *database, struct board_query query) {
    int32_t team_total = recompute(&query, BOARD_TEAMS, teams), before = rows_compared;
    int32_t longest_total = recompute(&query, BOARD_LONGEST, longest);
    for (bool more = true; more;) {
        struct boards *page = boards_read(database, &query);
        assert_int_equal(page->team_total, team_total);
        assert_int_equal(page->longest_total, longest_total);
        compare_page(page);
        more = page->more;
        query.after = page->cursor;
        free(page);
    }
    assert_int_equal(rows_compared - before, team_total + longest_total);

    query.after = 0;
    query.is_around = true;
    for (int32_t person = 0; person < PEOPLE; person++) {
        int32_t team_rank = rank_of(person, teams, team_total);
        int32_t longest_rank = rank_of(person, longest, longest_total);
        if (!team_rank && !longest_rank && query.period == DG_PERIOD_DAY) continue;
        DG_TEXT_COPY(query.name, name_of(person));
        DG_TEXT_COPY(query.account, person < FIRST_GUEST ? name_of(person) : "");
        struct boards *page = boards_read(database, &query);
        assert_int_equal(page->team_rank, team_rank);
        assert_int_equal(page->longest_rank, longest_rank);
        if (team_rank) assert_in_range(team_rank - page->teams[0].rank, 0, page->team_count - 1);
        compare_page(page);
        free(page);
    }
}

static void compare_periods(struct database *database, struct board_query query) {
    for (query.period = DG_PERIOD_ALL; query.period <= DG_PERIOD_MONTH; query.period++) {
        char name[32], last[32] = "none";
        for (int64_t day = -1; day < DAYS; day++) {
            query.unix_ms = FIRST_MS + day * DAY_MS + below(DAY_MS);
            name_period(query.period, query.unix_ms, name);
            if (strcmp(name, last) != 0) compare_board(database, query);
            DG_TEXT_COPY(last, name);
        }
    }
}

struct totals {
    int32_t matches, score, ranked_turns, perfects;
};

static struct totals totals_of(int32_t person) {
    struct totals totals = {0};
    for (const struct played *match = played; match < played + played_count; match++) {
        for (const struct line *line = match->lines; line < match->lines + match->size; line++) {
            if (line->person != person || line->is_erased || match->is_expired) continue;
            totals.matches++;
            totals.score += line->score;
            totals.ranked_turns += match->is_ranked * line->turns;
            totals.perfects += match->is_ranked * line->perfects;
        }
    }
    return totals;
}

static int32_t number_of(const cJSON *object, const char *key) {
    return cJSON_GetObjectItem(object, key)->valueint;
}

/* With `person` -1, the list of those with the most perfect swings. NULL if there is no answer. */
static cJSON *read_accounts(struct database *database, int32_t person) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (person < 0) accounts_begin_most_perfect(database, 0, PEOPLE, out);
    if (person >= 0) accounts_begin_one(database, name_of(person), 0, MATCHES, out);
    fputc('}', out);
    fclose(out);
    cJSON *json = cJSON_Parse(text);
    free(text);
    return json;
}

static void compare_accounts(struct database *database) {
    int32_t regulars = 0;
    for (int32_t person = 0; person < FIRST_GUEST; person++) {
        struct totals totals = totals_of(person);
        regulars += totals.ranked_turns >= 100 && totals.perfects > 0;
        cJSON *json = read_accounts(database, person);
        assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(json, "matches")), totals.matches);
        const cJSON *game = cJSON_GetArrayItem(cJSON_GetObjectItem(json, "games"), 0);
        struct totals stored = {0};
        if (game) {
            stored = (struct totals){number_of(game, "matches"), number_of(game, "score"),
                                     number_of(game, "ranked_turns"), number_of(game, "perfects")};
        }
        assert_memory_equal(&stored, &totals, sizeof totals);
        cJSON_Delete(json);
    }
    cJSON *json = read_accounts(database, -1), *item;
    double last = 1;
    cJSON_ArrayForEach(item, cJSON_GetObjectItem(json, "accounts")) {
        double share = (double)number_of(item, "perfects") / number_of(item, "ranked_turns");
        assert_true(share <= last);
        last = share;
        regulars--;
    }
    assert_int_equal(regulars, 0);
    cJSON_Delete(json);
}

static void compare_everything(void) {
    transact(finish_moving, NULL);
    struct database *database = reader_open(options.folder, &problem);
    reader_begin(database);
    rows_compared = 0;
    for (int i = 0; i < 6; i++) {
        struct board_query query = {.limit = PAGE_ROWS};
        DG_TEXT_COPY(query.board, BOARDS[i / 3]);
        if (i % 3 < 2) DG_TEXT_COPY(query.park, setups[i % 3].place.name);
        compare_periods(database, query);
    }
    compare_accounts(database);
    assert_true(reader_end(database, &problem) && rows_compared > MATCHES);
    reader_close(database);
}

/* ---- Another node ---- */

static void write_records(const struct transaction *transaction, void *context) {
    (void)context;
    for (int32_t i = 0; i < 2 * played_count; i++) {
        struct dg_buffer out = {must_allocate(2048), 2048};
        struct record record = {i % 2 ? RECORD_UNRANK : RECORD_MATCH, .bytes = out.bytes,
                                .position = i + 1};
        DG_TEXT_COPY(record.id, played[i / 2].id);
        if (record_kinds[record.kind].write(transaction, record.id, &(int64_t){0}, &out)) {
            record.length = out.length;
            records[record_count++] = record;
        } else {
            free(out.bytes);
        }
    }
}

/* Each comes at least once, and most of the matches join the backlog. */
static void receive_shuffled(const struct transaction *transaction, void *context) {
    (void)context;
    struct transaction own = *transaction;
    for (int32_t i = 0; i < record_count; i++) {
        int32_t other = i + below(record_count - i);
        struct record record = records[other];
        records[other] = records[i];
        records[i] = record;
        own.is_catching_up = below(4);
        assert_true(records_receive(&own, &record));
        assert_true(records_receive(transaction, &records[below(record_count)]));
    }
}

static void take_a_step(const struct transaction *transaction, void *context) {
    struct erasure_need need;
    if (below(40) == 0) erasure_step(transaction, &need);
    board_slice_step(transaction, context);
}

static void look_at_backlog(const struct transaction *transaction, void *is_empty) {
    *(bool *)is_empty = board_backlog_is_empty(transaction->database);
}

/* Matches change between the steps, and some slices are dropped midway, as in a crash. A step does
 * one item, so that changes come in the middle of every phase. */
static void clear_backlog(void) {
    for (bool is_empty = false; !is_empty; transact(look_at_backlog, &is_empty)) {
        struct board_slice *slice = board_slice_create(MATCHES / 4, 0);
        while (board_slice_prepare(slice) && below(400)) {
            transact(take_a_step, slice);
            int32_t person = below(1 + below(FIRST_GUEST));
            if (below(30) == 0) transact(unrank, &played[below(played_count)]);
            if (below(20) == 0 && record_count < (int32_t)DG_COUNT_OF(records))
                transact(ban_or_lift, &person);
        }
        board_slice_destroy(slice);
    }
}

/* ---- The tests ---- */

static void prepare(void) {
    random_state = 19;
    for (int32_t park = 0; park < 2; park++) {
        setups[park] = derby;
        dg_game(DG_GAME_DERBY)->builtin_place(park, &setups[park].place);
        for (int i = 0; i < PLAYS; i++) scripted_play(&setups[park], (uint64_t)i, &plays[park][i]);
    }
}

static void every_rank_is_what_the_events_give(void **state) {
    (void)state;
    prepare();
    options.retention_days = DAYS;
    reopen();
    while (played_count < MATCHES) {
        play_one();
        int32_t person = below(1 + below(FIRST_GUEST));
        if (below(8) == 0) transact(unrank, &played[below(played_count)]);
        if (below(16) == 0) transact(ban_or_lift, &person);
        if (played_count == MATCHES / 2) compare_everything();
    }
    compare_everything();

    /* The other node is sent the summaries as they were before the erasures. */
    transact(write_records, NULL);
    for (int32_t person = 0; person < FIRST_GUEST; person += 1 + person / 2) {
        if (person != 1) transact(erase, &person);
    }
    transact(finish_erasing, NULL);
    compare_everything();

    char other_folder[SCRATCH_PATH_BYTES];
    scratch_create(other_folder);
    options.folder = other_folder;
    reopen();
    transact(receive_shuffled, NULL);
    static struct played played_here[MATCHES];
    bool banned_here[PEOPLE];
    memcpy(played_here, played, sizeof played);
    memcpy(banned_here, is_banned, sizeof is_banned);
    clear_backlog();
    transact(finish_erasing, NULL);
    compare_everything();
    memcpy(played, played_here, sizeof played);
    memcpy(is_banned, banned_here, sizeof is_banned);
    options.folder = folder;
    reopen();
    scratch_remove(other_folder);
    while (record_count) free(records[--record_count].bytes);

    int64_t oldest_ms = FIRST_MS + INT64_C(17) * DAY_MS - 1;
    store_delete_expired(store, oldest_ms + (int64_t)DAYS * DAY_MS);
    for (int32_t i = 0; i < MATCHES; i++) played[i].is_expired = played[i].ended_ms <= oldest_ms;
    compare_everything();
    store_delete_expired(store, oldest_ms + INT64_C(3) * DAYS * DAY_MS);
    assert_int_equal(ask_sql("SELECT (SELECT count(*) FROM board_rows) + (SELECT count(*) FROM"
                             " board_marks) + (SELECT count(*) FROM board_entries)"
                             " + (SELECT count(*) FROM board_bests) + count(*)"
                             " FROM account_totals"),
                     0);
}

/* Boards of the size above have hardly a mark, so these two have thousands of rows. */
static void churn_rankings(const struct transaction *transaction, void *context) {
    (void)context;
    enum { PLACES = 6000, CHANGES = 30000 };
    struct database *database = transaction->database;
    static bool is_there[2][PLACES];
    struct rankings_edit edit;
    rankings_begin(&edit, database);
    for (int32_t i = 0; i < CHANGES; i++) {
        int32_t list = below(2), number = below(PLACES);
        struct ranking ranking = {1, list};
        struct board_place place = board_place(PLACES - number / 1000, number, "", 0);
        is_there[list][number] = below(3);
        if (is_there[list][number])
            ranking_insert(&edit, ranking, &place, &(struct dg_buffer){place.bytes, .length = 1});
        else
            ranking_remove(&edit, ranking, &place);
        if (below(i % 10000 < 5000 ? 4 : 2000) == 0) rankings_end(&edit);
    }
    rankings_end(&edit);
    assert_true(
        database_number(database, "SELECT count(*) FROM board_marks WHERE level = 2", NULL) > 3);
    for (int32_t list = 0; list < 2; list++) {
        struct ranking ranking = {1, list};
        int64_t rank = 0;
        for (int32_t number = 0; number < PLACES; number++) {
            if (!is_there[list][number]) continue;
            sqlite3_stmt *page = ranking_page(database, ranking, rank++, 1);
            assert_true(database_row(database, page));
            struct board_place place = ranking_read_place(page, 0);
            assert_int_equal(board_place_ended_ms(&place), number);
            assert_int_equal(ranking_count(database, ranking, &place), rank);
        }
        assert_int_equal(ranking_count(database, ranking, NULL), rank);
    }
}

static void marks_agree_with_counting(void **state) {
    (void)state;
    random_state = 7;
    transact(churn_rankings, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(every_rank_is_what_the_events_give),
        STORE_TEST(marks_agree_with_counting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
