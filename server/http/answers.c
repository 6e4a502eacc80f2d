#include "server/http/answers.h"

#include "proto/games.h"
#include "server/base/assertion.h"
#include "server/store/accounts.h"

#define BOOL(key) .name = (key), .kind = DG_KIND_BOOL
#define INT(key) .name = (key), .kind = DG_KIND_INT
#define TEXT(key) .name = (key), .kind = DG_KIND_TEXT
#define OBJECT(key, of) .name = (key), .kind = DG_KIND_OBJECT, .schema = &(of)
#define LIST(key, of) .name = (key), .kind = DG_KIND_LIST, .schema = &(of)
#define CUSTOM(key, form) .name = (key), .kind = DG_KIND_CUSTOM, .codec = &(form)
#define FIELDS_OF(of) OBJECT("", of), .flags = DG_INLINE
#define OPTIONAL .flags = DG_QUIET
#define SHAPE(variable, title, ...)                                                                \
    variable = {.name = (title),                                                                   \
                .fields = (const struct dg_field[]){__VA_ARGS__},                                  \
                .count = sizeof((const struct dg_field[]){__VA_ARGS__}) / sizeof(struct dg_field)}
#define PART(...) static const struct dg_schema SHAPE(__VA_ARGS__)
#define ANSWER(...) const struct dg_schema SHAPE(__VA_ARGS__)

static const struct dg_custom_codec event_form, room_cursor_form, metrics_form, document_form;

const char *answers_custom_form(const struct dg_custom_codec *codec) {
    if (codec == &event_form) return "{\"$ref\":\"#/components/schemas/Event\"}";
    if (codec == &room_cursor_form) return "{\"type\":[\"integer\",\"string\"]}";
    if (codec == &document_form) return "{\"type\":\"object\"}";
    if (codec == &metrics_form)
        return "{\"type\":\"object\",\"required\":[\"version\",\"node\"],\"properties\":"
               "{\"version\":{\"type\":\"string\"},\"node\":{\"type\":\"string\"}},"
               "\"additionalProperties\":{\"type\":[\"number\",\"object\"],"
               "\"additionalProperties\":{\"type\":\"integer\"}}}";
    assert(codec == &dg_path_codec);
    return "{\"type\":[\"object\",\"null\"],\"required\":[\"start\",\"pieces\",\"marks\"]}";
}

/* clang-format off */
PART(prefix, "prefix", {TEXT(NULL)});
PART(from_all_nodes, "from all nodes",
     {LIST("silent", prefix), OPTIONAL, .doc = "In a cluster, the nodes that did not answer."},
     {INT("nodes_silent"), OPTIONAL, .doc = "How many those are."});
PART(staleness, "staleness",
     {INT("stale_ms"), OPTIONAL, .doc = "In a cluster, how old this node's copy may be; 0 if it is current."});
PART(next_page, "next page",
     {INT("cursor"), .doc = "Give it as `after` for the next page."},
     {BOOL("more"), .doc = "There is a next page."});

ANSWER(ok_answer, "ok", {BOOL("ok")}, {FIELDS_OF(from_all_nodes)});
ANSWER(failure_answer, "failure",
       {TEXT("code"), .doc = "For programs."},
       {TEXT("message"), .doc = "For people."});
ANSWER(document_answer, "document", {CUSTOM(NULL, document_form)});
ANSWER(status_answer, "status", {CUSTOM(NULL, metrics_form), .doc = "Each metric by its name."});
ANSWER(nodes_answer, "nodes", {LIST("nodes", status_answer)}, {FIELDS_OF(from_all_nodes)});

/* ---- Moderation ---- */

PART(listed_ban, "ban",
     {TEXT("address"), OPTIONAL, .doc = "Only in a ban on an address or a range."},
     {TEXT("account"), OPTIONAL, .doc = "Only in a ban on an account that has not been erased."},
     {TEXT("digest"), OPTIONAL, .doc = "A hash of the account's id, as the log has it."},
     {TEXT("reason")},
     {INT("since_s")},
     {INT("until_s"), OPTIONAL, .doc = "When it runs out, unless it is for good."});
ANSWER(bans_answer, "bans",
       {LIST("bans", listed_ban)},
       {TEXT("cursor"), OPTIONAL, .doc = "Give it as `after` for the next page."},
       {BOOL("more"), OPTIONAL, .doc = "There may be a next page."});
ANSWER(erasure_answer, "erasure",
       {BOOL("ok")},
       {BOOL("done"), .doc = "This node has finished with its own files. If not, it goes on by itself."},
       {TEXT("digest"), .doc = "A hash of the account's id, as the log has it."});

/* ---- Rooms ---- */

PART(park, "offered park", {.name = "game", .kind = DG_KIND_ENUM, .name_of = dg_game_name}, {TEXT("name")});
ANSWER(parks_answer, "parks", {LIST("parks", park)});

ANSWER(room_answer, "room",
       {FIELDS_OF(dg_listed_room_schema)},
       {INT("number"), .doc = "Its id in the log."},
       {TEXT("code"), .doc = "It gives a seat."},
       {TEXT("watch_url")}, {BOOL("public")}, {BOOL("load")});
ANSWER(room_page_answer, "room page",
       {LIST("rooms", room_answer)},
       {CUSTOM("cursor", room_cursor_form), .doc = "Give it as `after`. In a cluster it is a string."},
       {BOOL("more")}, {FIELDS_OF(from_all_nodes)});
PART(connection, "connection",
     {INT("player")},
     {TEXT("account"), .doc = "Empty without tickets."},
     {TEXT("address"), .doc = "Empty while the player is away."});
ANSWER(room_detail_answer, "room detail",
       {FIELDS_OF(room_answer)}, {OBJECT("match", dg_match_schema)},
       {LIST("connections", connection)}, {OBJECT("setup", dg_setup_schema)});

/* ---- History ---- */

ANSWER(boards_answer, "leaderboard", {FIELDS_OF(boards_schema)}, {FIELDS_OF(staleness)});
ANSWER(summary_answer, "match summary",
       {FIELDS_OF(stored_match_schema)},
       {LIST("players", stored_player_schema), .doc = "Empty while the match runs."});
ANSWER(matches_answer, "matches",
       {LIST("matches", summary_answer)},
       {INT("nodes_silent"), OPTIONAL, .doc = "In a cluster, nodes whose newest matches may be missing."},
       {FIELDS_OF(staleness)});
ANSWER(feed_answer, "feed",
       {FIELDS_OF(matches_answer)},
       {INT("cursor"), .doc = "Give it as `after` for the matches that end later."});
PART(event, "event", {CUSTOM(NULL, event_form)});
ANSWER(replay_answer, "replay",
       {FIELDS_OF(summary_answer)}, {LIST("events", event)},
       {INT("cursor"), OPTIONAL, .doc = "In a page: give it as `before` for the events ahead of these."},
       {BOOL("more"), OPTIONAL});
ANSWER(account_answer, "account",
       {TEXT("account")}, {LIST("games", account_game_schema)}, {LIST("matches", summary_answer)},
       {FIELDS_OF(next_page)}, {FIELDS_OF(staleness)});
ANSWER(perfects_answer, "perfects",
       {LIST("accounts", account_share_schema)}, {FIELDS_OF(next_page)}, {FIELDS_OF(staleness)});
/* clang-format on */
