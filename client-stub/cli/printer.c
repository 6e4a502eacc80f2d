#include "client-stub/cli/printer.h"

#include "client-stub/cli/terminal.h"
#include "proto/messages.h"

#include <math.h>
#include <stdlib.h>

/* How one game's plays read. */
struct narrator {
    const char *successes, *miss;
    void (*launch)(FILE *out, const struct dg_play *play);
    void (*verdict)(FILE *out, const struct dg_play *play);
};

static const char *direction(double spray_deg) {
    if (fabs(spray_deg) < 9) return "centre";
    if (fabs(spray_deg) < 27) return spray_deg < 0 ? "left-centre" : "right-centre";
    return spray_deg < 0 ? "left" : "right";
}

static void hit_launch(FILE *out, const struct dg_play *play) {
    const struct dg_hit *hit = &play->detail.hit;
    fprintf(out, "%.0f mph, %.0f°, %s", hit->exit_mph, hit->launch_deg, direction(hit->spray_deg));
}

static void hit_verdict(FILE *out, const struct dg_play *play) {
    const struct dg_hit *hit = &play->detail.hit;
    fputs(hit->home_run ? "HOME RUN" : hit->fair ? "out" : "foul", out);
    fprintf(out, ", %.0f ft", floor(hit->distance_ft));
    if (hit->hit_wall) fputs(", off the wall", out);
    if (hit->smashed_scoreboard) fputs(", through the scoreboard", out);
    if (hit->has_target) fprintf(out, ", hits the %s", hit->target);
}

static void pass_launch(FILE *out, const struct dg_play *play) {
    const struct dg_pass *pass = &play->detail.pass;
    const char *side = fabs(pass->tilt) < 0.05 ? "middle" : pass->tilt < 0 ? "left" : "right";
    fprintf(out, "Throws at power %.0f to the %s", pass->power, side);
}

static void pass_verdict(FILE *out, const struct dg_play *play) {
    const struct dg_pass *pass = &play->detail.pass;
    if (pass->has_target)
        fprintf(out, "COMPLETE, hits %s", pass->target);
    else
        fprintf(out, "incomplete, %.0f yd", pass->distance_m / DG_METRES_PER_YARD);
}

static const struct narrator narrators[DG_GAME_COUNT] = {
    [DG_GAME_DERBY] = {"home runs", "Swing and a miss", hit_launch, hit_verdict},
    [DG_GAME_PASSING] = {"complete", "No throw", pass_launch, pass_verdict},
};

/* Pads by characters, where printf would pad by bytes. */
static void put_name(FILE *out, const char *name) {
    int characters = 0;
    for (const char *byte = name; *byte; byte++) characters += (*byte & 0xc0) != 0x80;
    fprintf(out, "%s%*s ", name, characters < 8 ? 8 - characters : 0, "");
}

struct shown_name printer_name(const struct dg_player *player) {
    struct shown_name name;
    dg_player_shown_name(player, name.text);
    return name;
}

struct shown_name printer_player_name(const struct dg_team *team, int32_t player_id) {
    int32_t place = dg_team_find(team, player_id);
    return place < 0 ? (struct shown_name){"someone"} : printer_name(&team->players[place]);
}

static void tell_note(struct printer *printer, const char *who, const char *what) {
    fprintf(printer->out, "%s     %s %s%s\n", terminal_style(STYLE_DIM), who, what,
            terminal_style(STYLE_PLAIN));
}

static void tell_launch(struct printer *printer, const struct dg_result *result) {
    const struct narrator *narrator = &narrators[result->game];
    fprintf(printer->out, "%3d  ", result->turn);
    put_name(printer->out, printer_player_name(&printer->match.team, result->player).text);
    if (result->play.flew)
        narrator->launch(printer->out, &result->play);
    else
        fputs(result->timed_out ? "Out of time" : narrator->miss, printer->out);
}

static void tell_verdict(struct printer *printer, const struct dg_result *result) {
    FILE *out = printer->out;
    const struct dg_play *play = &result->play;
    bool is_out = play->outcome == DG_OUT || (!play->flew && !result->count.strikes);
    enum style style = play->score > 0 ? STYLE_GREEN : is_out ? STYLE_RED : STYLE_YELLOW;
    fprintf(out, "%s%s", printer->suspense ? " " : ": ", terminal_style(style));
    if (play->flew)
        narrators[result->game].verdict(out, play);
    else if (is_out)
        fputs("out", out);
    else
        fprintf(out, "strike %d", result->count.strikes);
    if (play->score) fprintf(out, " %+d", play->score);
    fprintf(out, "%s [%d, %d out]%s\n", terminal_style(STYLE_DIM), result->team_score,
            result->count.outs, terminal_style(STYLE_PLAIN));
}

/* Tells the launch, and holds the verdict for as long as the ball is still in the air. */
static void tell_result(struct printer *printer, const struct dg_event *event, int64_t contact_ms) {
    const struct dg_result *result = &event->as.result;
    tell_launch(printer, result);
    if (!printer->suspense) {
        tell_verdict(printer, result);
        return;
    }
    fputs(" …", printer->out);
    printer->holding = true;
    printer->held = *event;
    printer->verdict_at_ms =
        contact_ms + dg_game(result->game)->summarize(&result->play).landing_ms;
}

static void tell_setup(struct printer *printer, const struct dg_setup *setup,
                       const struct dg_team *team) {
    printer->game = setup->game;
    int32_t outs = setup->rules.room.outs;
    fprintf(printer->out, "%s in %s, to %d out%s, with ", dg_game(setup->game)->name,
            setup->place.name, outs, outs == 1 ? "" : "s");
    for (int32_t i = 0; i < team->count; i++)
        fprintf(printer->out, "%s%s", i ? ", " : "", printer_name(&team->players[i]).text);
    if (!team->count) fputs("no players", printer->out);
}

static void tell_started(struct printer *printer, const struct dg_started *started) {
    static const char *const reasons[] = {
        [DG_UNRANKED_PRIVATE] = "the room is private",
        [DG_UNRANKED_LOAD] = "it is a load test's",
        [DG_UNRANKED_RULES] = "its rules are not the server's own",
        [DG_UNRANKED_CLIENT_JUDGED] = "the players judge their own hits",
        [DG_UNRANKED_TICKET_EXPIRED] = "a player's ticket has expired",
        [DG_UNRANKED_OTHER] = "the server's reason is newer than this program",
    };
    fprintf(printer->out, "%sNew match: ", terminal_style(STYLE_BOLD));
    tell_setup(printer, &started->setup, &started->team);
    fprintf(printer->out, "%s\n", terminal_style(STYLE_PLAIN));
    if (started->unranked) tell_note(printer, "Unranked:", reasons[started->unranked]);
}

static void tell_standings(struct printer *printer, const struct dg_team *rows) {
    FILE *out = printer->out;
    for (const struct dg_player *player = rows->players; player < rows->players + rows->count;
         player++) {
        char name[DG_SHOWN_NAME_BYTES + sizeof " (left)"];
        snprintf(name, sizeof name, "%s%s", printer_name(player).text,
                 player->left ? " (left)" : "");
        fputs("     ", out);
        put_name(out, name);
        fprintf(out, "%6d points, %s %d of %d", player->score, narrators[printer->game].successes,
                player->successes, player->turns);
        if (player->successes) fprintf(out, ", longest %.0f ft", floor(player->longest_ft));
        fputc('\n', out);
    }
}

static void tell_ended(struct printer *printer, const struct dg_ended *ended) {
    static const char *const reasons[] = {
        [DG_END_OUTS] = "all out",
        [DG_END_TURNS] = "no turns left",
        [DG_END_ABANDONED] = "abandoned",
        [DG_END_CLOSED] = "room closed",
    };
    FILE *out = printer->out;
    fprintf(out, "%sFinal score %d%s (%s; match %s)\n", terminal_style(STYLE_BOLD),
            ended->team_score, terminal_style(STYLE_PLAIN), reasons[ended->reason], ended->match);
    tell_standings(printer, &ended->team);
    tell_standings(printer, &ended->overflow);
}

static void tell_countdown(struct printer *printer, const struct dg_countdown *countdown) {
    if (printer->omits_countdown) return;
    char what[80] = "is not starting by itself after all";
    if (countdown->running)
        snprintf(what, sizeof what, "starts by itself in %d s, if nobody starts it sooner",
                 (countdown->starts_in_ms + 999) / 1000);
    tell_note(printer, "The match", what);
}

static const char *describe_change(const struct dg_team *before, const struct dg_player *player) {
    int32_t place = dg_team_find(before, player->id);
    if (place < 0) return "joins";
    const struct dg_player *old = &before->players[place];
    if (old->connected != player->connected) return player->connected ? "is back" : "is away";
    if (old->idle != player->idle)
        return player->idle ? "is idle, and is skipped" : "is playing again";
    return player->ready && !old->ready ? "is ready" : NULL;
}

static void tell_roster(struct printer *printer, const struct dg_roster *roster) {
    const struct dg_match *before = &printer->match;
    for (int32_t i = 0; i < before->team.count; i++)
        if (dg_team_find(&roster->team, before->team.players[i].id) < 0)
            tell_note(printer, printer_name(&before->team.players[i]).text, "leaves");
    for (int32_t i = 0; i < roster->team.count; i++) {
        const char *change = describe_change(&before->team, &roster->team.players[i]);
        if (change) tell_note(printer, printer_name(&roster->team.players[i]).text, change);
    }
    if (roster->host && roster->host != before->host)
        tell_note(printer, printer_player_name(&roster->team, roster->host).text, "is the host");
    if (roster->locked != before->locked)
        tell_note(printer, "The room is", roster->locked ? "locked" : "unlocked");
    if (roster->countdown.running != before->countdown.running ||
        abs(roster->countdown.starts_in_ms - before->countdown.starts_in_ms) >= 1000)
        tell_countdown(printer, &roster->countdown);
}

int64_t printer_advance(struct printer *printer, int64_t now_ms) {
    if (printer->holding && now_ms >= printer->verdict_at_ms) {
        printer->holding = false;
        tell_verdict(printer, &printer->held.as.result);
    }
    fflush(printer->out);
    return printer->holding ? printer->verdict_at_ms : INT64_MAX;
}

void printer_snapshot(struct printer *printer, const struct dg_setup *setup,
                      const struct dg_match *match) {
    printer_advance(printer, INT64_MAX);
    printer->match = *match;
    fputs("Room: ", printer->out);
    tell_setup(printer, setup, &match->team);
    if (match->phase == DG_PHASE_LOBBY)
        fputs(". The match has not started", printer->out);
    else
        fprintf(printer->out, ". %s %d, outs %d",
                match->phase == DG_PHASE_ENDED ? "Final score" : "Score", match->team_score,
                match->count.outs);
    fputs(".\n", printer->out);
    if (match->countdown.running) tell_countdown(printer, &match->countdown);
    fflush(printer->out);
}

void printer_event(struct printer *printer, const struct dg_event *event, int64_t now_ms) {
    printer_advance(printer, INT64_MAX);
    dg_match_set_time(&printer->match, event->at_ms);
    if (event->type == DG_EVENT_ROSTER) tell_roster(printer, &event->as.roster);
    if (event->type == DG_EVENT_STARTED) tell_started(printer, &event->as.started);
    if (event->type == DG_EVENT_RESULT) tell_result(printer, event, now_ms);
    if (event->type == DG_EVENT_ENDED) tell_ended(printer, &event->as.ended);
    /* A replay begins in the middle of its room's numbering. */
    printer->match.seq = event->seq - 1;
    dg_match_apply(&printer->match, event);
    printer_advance(printer, now_ms);
}

void printer_json(int32_t type, const void *body, FILE *out) {
    static uint8_t bytes[DG_REPLY_JSON_BYTES_MAX];
    struct dg_buffer line = DG_BUFFER_ON(bytes);
    dg_reply_write_body(type, body, DG_DIALECT_JSON, &line);
    fprintf(out, "%.*s\n", (int)line.length, bytes);
}
