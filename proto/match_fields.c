/* Describes the parts of a match that messages, files and the store have in common. */
#include "proto/games.h"
#include "proto/message_parts.h"

const char *const dg_phase_names[] = {"lobby", "playing", "ended", NULL};
const char *const dg_outcome_names[] = {"home_run", "out", "foul", "strike", "complete", NULL};
const char *const dg_end_reason_names[] = {"outs", "turns", "abandoned", "closed", NULL};
const char *const dg_period_names[] = {"all", "day", "week", "month", NULL};
const char *const dg_unranked_names[] = {"none",          "private",        "load", "rules",
                                         "client_judged", "ticket_expired", NULL};

#define RULE_FIELD(rule, low, high, meaning)                                                       \
    {DG_INT(struct dg_room_rules, rule, #rule, low, high), .flags = DG_DEFAULTED, .doc = (meaning)},
static const struct dg_field room_rules_fields[] = {DG_ROOM_RULE_RANGES(RULE_FIELD)};
const struct dg_schema dg_room_rules_schema = {DG_SCHEMA("room rules", room_rules_fields)};

static const struct dg_field rules_fields[] = {
    {DG_OBJECT(struct dg_rules, room, "room", dg_room_rules_schema), .flags = DG_INLINE},
    {DG_VARIANT(struct dg_rules, game, "game", dg_game_rules_schema), .flags = DG_INLINE},
};
const struct dg_schema dg_rules_schema = {DG_SCHEMA("rules", rules_fields)};

/* A setup that was stored before a setting existed has that setting's default. */
static void preset_setup(void *value) {
    struct dg_setup *setup = value;
    dg_setup_default(setup, setup->game);
    dg_game(setup->game)->blank_place(&setup->place);
}

static const struct dg_field setup_fields[] = {
    {DG_GAME(struct dg_setup, game), .flags = DG_SELECTOR, .then_preset = preset_setup},
    {DG_VARIANT(struct dg_setup, place, "park", dg_place_schema),
     .doc = "The whole park or field."},
    {DG_OBJECT(struct dg_setup, rules, "rules", dg_rules_schema), .doc = "Every rule in force."},
};
const struct dg_schema dg_setup_schema = {DG_SCHEMA("setup", setup_fields)};

static const struct dg_field flight_fields[] = {
    {DG_VARIANT(struct dg_play, detail, "detail", dg_detail_schema), .flags = DG_INLINE},
    {DG_WORD(struct dg_play, path_hash, "path_hash"),
     .doc = "A hash of every step of the full path."},
    {DG_CUSTOM(struct dg_play, path, "path", dg_path_codec), .doc = "The compact path."},
};
static const struct dg_schema flight_schema = {DG_SCHEMA("flight", flight_fields)};

static const struct dg_field play_fields[] = {
    {DG_ENUM(struct dg_play, outcome, "outcome", dg_outcome_names),
     .doc = "What came of the turn."},
    {DG_COUNT(struct dg_play, score, "score"), .doc = "Points for this turn."},
    {DG_GROUP("flight", flight_schema), DG_IF(struct dg_play, flew), .flags = DG_INLINE,
     .doc = "If the ball flew."},
};
const struct dg_schema dg_play_schema = {DG_SCHEMA("play", play_fields)};

static const struct dg_field player_fields[] = {
    {DG_COUNT(struct dg_player, id, "id"),
     .doc = "From 1, and never given to another person in the room."},
    {DG_TEXT(struct dg_player, name, "name"), .doc = "Show it as text, never as markup."},
    {DG_BOOL(struct dg_player, connected, "connected"),
     .doc = "False while absent: the seat is held and its turns are skipped."},
    {DG_BOOL(struct dg_player, ready, "ready"), .doc = "Cleared when a match starts."},
    {DG_COUNT(struct dg_player, score, "score"), .doc = "Points in the current or last match."},
    {DG_COUNT(struct dg_player, turns, "turns"), .doc = "Turns taken in it."},
    {DG_COUNT(struct dg_player, successes, "successes"), .doc = "Home runs or complete passes."},
    {DG_DECIMAL(struct dg_player, longest_ft, "longest_ft", 2, 0, 1e6),
     .doc = "The longest of those."},
    {DG_TEXT(struct dg_player, data, "data"), .flags = DG_DEFAULTED | DG_OPAQUE,
     .doc = "The game's own."},
    {DG_OBJECT(struct dg_player, traits, "traits", dg_traits_schema), .flags = DG_INLINE},
    {DG_BOOL(struct dg_player, idle, "idle"), .flags = DG_DEFAULTED,
     .doc = "Forfeited two turns in a row, and is skipped until they send `ready`."},
    {DG_BOOL(struct dg_player, left, "left"), .flags = DG_QUIET,
     .doc = "Only in `ended`: took a turn, and has no seat any more."},
    {DG_COUNT(struct dg_player, namesake, "namesake"), .flags = DG_QUIET,
     .doc = "From 2, if an earlier player's name looks the same. Show it after the name."},
};
const struct dg_schema dg_player_schema = {DG_SCHEMA("player", player_fields)};

static const struct dg_field team_fields[] = {
    {DG_LIST(struct dg_team, players, count, "players", dg_player_schema, 0),
     .doc = "In batting order."},
};
const struct dg_schema dg_team_schema = {DG_SCHEMA("team", team_fields)};

static const struct dg_field count_fields[] = {
    {DG_COUNT(struct dg_count, outs, "outs"), .doc = "The team's outs."},
    {DG_COUNT(struct dg_count, strikes, "strikes"), .doc = "Against the player who is up."},
};
const struct dg_schema dg_count_schema = {DG_SCHEMA("count", count_fields)};

static const struct dg_field turn_fields[] = {
    {DG_COUNT(struct dg_next, turn, "turn"), .doc = "Its number, which a swing must name."},
    {DG_COUNT(struct dg_next, player, "player"), .doc = "Who is up."},
    {DG_WORD(struct dg_next, seed, "seed"), .doc = "What the turn's contact is drawn from."},
    {DG_COUNT(struct dg_next, opens_in_ms, "opens_in_ms"), .doc = "From `at_ms` until it opens."},
    {DG_COUNT(struct dg_next, closes_in_ms, "closes_in_ms"),
     .doc = "From `at_ms` until it is forfeited."},
    {DG_BOOL(struct dg_next, sealed, "sealed"), .flags = DG_DEFAULTED,
     .doc = "True in a ranked match, where `seed` is only a commitment to the turn's seed."},
};
static const struct dg_schema turn_schema = {DG_SCHEMA("turn", turn_fields)};

static const struct dg_field next_fields[] = {
    {DG_GROUP("next", turn_schema), DG_IF(struct dg_next, due), .flags = DG_NULLABLE,
     .doc = "The turn that is due, or null."},
};
const struct dg_schema dg_next_schema = {DG_SCHEMA("next", next_fields)};

static const struct dg_field match_fields[] = {
    {DG_LARGE(struct dg_match, seq, "seq"), .doc = "The last event that this includes."},
    {DG_LARGE(struct dg_match, at_ms, "at_ms"), .doc = "The server's time now."},
    {DG_ENUM(struct dg_match, phase, "phase", dg_phase_names), .doc = "Where the room stands."},
    {DG_TEXT(struct dg_match, id, "match"), .flags = DG_QUIET,
     .doc = "The id of the current or last match."},
    {DG_HOST(struct dg_match)},
    {DG_LOCKED(struct dg_match)},
    {DG_TEAM_SCORE(struct dg_match)},
    {DG_COUNT(struct dg_match, turns, "turns"), .doc = "Turns played in the match."},
    {DG_OBJECT(struct dg_match, count, "count", dg_count_schema), .flags = DG_INLINE},
    {DG_OBJECT(struct dg_match, next, "next", dg_next_schema), .flags = DG_INLINE},
    {DG_OBJECT(struct dg_match, team, "team", dg_team_schema), .flags = DG_INLINE},
    {DG_COUNTDOWN(struct dg_match)},
};
const struct dg_schema dg_match_schema = {DG_SCHEMA("match", match_fields)};
