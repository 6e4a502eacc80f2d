/* One frame of `dinger play`: score, picture, timing bar, latest lines and keys. */
#include "client-stub/cli/play/play.h"

#include "client-stub/cli/play/controls.h"
#include "client-stub/cli/play/scene.h"
#include "client-stub/cli/play/screen.h"
#include "client-stub/cli/terminal.h"
#include "dinger/sim.h"

#include <string.h>

enum { LOG_ROWS = 6, TEXT_ROWS = LOG_ROWS + 5, SCENE_ROWS_MIN = 4 };

static void draw_score(const struct play *play) {
    const struct dg_setup *setup = dg_client_setup(play->client);
    const struct dg_seat *seat = dg_client_seat(play->client);
    const struct dg_match *match = &play->shown;
    printf("%sScore %d   Outs %d/%d", terminal_style(STYLE_BOLD), match->team_score,
           match->count.outs, setup->rules.room.outs);
    if (match->count.strikes) printf("   Strikes %d", match->count.strikes);
    printf("%s   %s   code %s   watch %s", terminal_style(STYLE_PLAIN), setup->place.name,
           seat->code, seat->watch_code);
    screen_end_line();
    for (const struct dg_player *player = match->team.players;
         player < match->team.players + match->team.count; player++) {
        bool is_up = match->next.due && match->next.player == player->id;
        printf("%s%s%s %d%s  ",
               terminal_style(is_up               ? STYLE_CYAN
                              : player->connected ? STYLE_PLAIN
                                                  : STYLE_DIM),
               is_up ? "▸" : "", player->name, player->score,
               player->ready && match->phase != DG_PHASE_PLAYING ? " (ready)" : "");
    }
    screen_end_line();
}

static void draw_scene(const struct play *play, double marker, int rows) {
    struct scene scene = {dg_client_setup(play->client), NULL, dg_client_flight(play->client),
                          dg_client_ball_seconds(play->client)};
    struct dg_preview preview;
    bool is_next = dg_client_my_turn(play->client) && !play->commentary.printer.holding;
    if (is_next || marker >= 0) {
        union dg_input input;
        struct dg_objection invalid;
        controls_of(scene.setup->game)
            ->aiming_input((double)play->aim_steps / CONTROLS_AIM_STEPS, marker < 0 ? 0 : marker,
                           &input);
        if (dg_simulate_preview(scene.setup, &play->traits, &input, &preview, &invalid))
            scene.preview = &preview;
    }
    scene_draw(&scene, terminal_columns() - 1, rows);
}

static void draw_prompt(const struct play *play, const struct controls *controls) {
    const struct dg_match *match = dg_client_match(play->client);
    struct dg_next turn;
    bool is_host = match->host == dg_client_seat(play->client)->player;
    const char *start = match->phase == DG_PHASE_LOBBY ? "the match" : "a rematch";
    fputs(terminal_style(STYLE_BOLD), stdout);
    if (dg_client_state(play->client) == DG_STATE_RECONNECTING)
        fputs("Reconnecting ...", stdout);
    else if (play->sweep_began_ms && dg_client_turn(play->client, &turn))
        printf("Your turn: Space to %s (%d s left)", controls->verb, turn.closes_in_ms / 1000);
    else if (play->commentary.printer.holding)
        fputs("The ball is in the air ...", stdout);
    else if (match->phase != DG_PHASE_PLAYING)
        printf(is_host ? "Enter starts %s. `dinger bots CODE` adds team-mates."
                       : "Enter says that you are ready. The host starts %s.",
               start);
    else if (dg_client_my_turn(play->client))
        fputs("You are up next: take aim.", stdout);
    else if (match->next.due)
        printf("%s is up.", printer_player_name(&match->team, match->next.player));
    screen_end_line();
}

static void draw_log(const struct play *play) {
    const char *first = play->transcript, *end = first + play->transcript_length;
    if (end > first && end[-1] == '\n') end--;
    const char *line = end;
    for (int rows = 0; line > first && (line[-1] != '\n' || ++rows < LOG_ROWS);) line--;
    for (int row = 0; row < LOG_ROWS; row++) {
        size_t length = line < end ? strcspn(line, "\n") : 0;
        fwrite(line, 1, length, stdout);
        screen_end_line();
        line = line + length < end ? line + length + 1 : end;
    }
}

void play_draw(const struct play *play, int64_t now_ms) {
    const struct controls *controls = controls_of(dg_client_setup(play->client)->game);
    double marker =
        play->sweep_began_ms ? controls_marker(controls, now_ms - play->sweep_began_ms) : -1;
    int scene_rows = terminal_rows() - TEXT_ROWS;
    screen_begin_frame();
    draw_score(play);
    if (scene_rows >= SCENE_ROWS_MIN) draw_scene(play, marker, scene_rows);
    controls_print_bar(controls, marker);
    printf("  aim %+.1f", (double)play->aim_steps / CONTROLS_AIM_STEPS);
    screen_end_line();
    draw_prompt(play, controls);
    if (scene_rows >= 0) draw_log(play);
    printf("%s←/→ aim   Space %s   Enter start or ready   C cheer   Q quit",
           terminal_style(STYLE_DIM), controls->verb);
    screen_end_frame();
}
