/* `dinger play`: bat or throw from the keyboard. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/commentary.h"
#include "client-stub/cli/connection.h"
#include "client-stub/cli/play/aim.h"
#include "client-stub/cli/play/controls.h"
#include "client-stub/cli/play/scene.h"
#include "client-stub/cli/play/screen.h"
#include "client-stub/cli/terminal.h"
#include "client-stub/cli/ticket_file.h"
#include "dinger/sim.h"
#include "server/base/memory.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

struct play {
    struct connection connection;
    struct ticket_file ticket_file;
    struct dg_client *client;
    struct dg_traits traits;
    struct commentary commentary; /* Writes the transcript. */
    char *transcript;
    size_t transcript_length;
    struct dg_match shown; /* The match as of the last ball to land. */
    int32_t aim_steps;
    struct shared_aim shared_aim;
    int64_t sweep_began_ms; /* 0 unless this player's turn is open. */
};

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
               is_up ? "▸" : "", printer_name(player).text, player->score,
               player->idle                                        ? " (idle)"
               : player->ready && match->phase != DG_PHASE_PLAYING ? " (ready)"
                                                                   : "");
    }
    screen_end_line();
}

/* The flight as the ball is drawn, which for an estimate is not quite the true one. */
static const struct dg_flight *drawn_flight(const struct dg_client *client) {
    static struct dg_flight drawn;
    if (!dg_client_flight(client)) return NULL;
    drawn = *dg_client_flight(client);
    for (int32_t step = 0; step <= drawn.steps; step++)
        dg_client_ball_at(client, (double)step / DG_STEPS_PER_SECOND, &drawn.points[step]);
    return &drawn;
}

/* Whose aiming line is drawn, or NULL. */
static const struct dg_player *find_aimer(const struct play *play, double marker, double *aim) {
    const struct dg_team *team = &dg_client_match(play->client)->team;
    if (play->commentary.printer.holding && marker < 0) return NULL;
    bool is_mine = dg_client_my_turn(play->client);
    *aim = is_mine ? (double)play->aim_steps / CONTROLS_AIM_STEPS : play->shared_aim.heard;
    if (!is_mine) return aim_batter(&play->shared_aim, play->client, connection_now_ms());
    int32_t place = dg_team_find(team, dg_client_seat(play->client)->player);
    return place < 0 ? NULL : &team->players[place];
}

static void draw_scene(const struct play *play, double marker, int rows) {
    struct scene scene = {dg_client_setup(play->client), NULL, drawn_flight(play->client),
                          dg_client_ball_seconds(play->client)};
    struct dg_preview preview;
    double aim;
    const struct dg_player *aimer = find_aimer(play, marker, &aim);
    if (aimer) {
        union dg_input input;
        struct dg_objection invalid;
        controls_of(scene.setup->game)->aiming_input(aim, marker < 0 ? 0 : marker, &input);
        if (dg_simulate_preview(scene.setup, &aimer->traits, &input, &preview, &invalid))
            scene.preview = &preview;
    }
    scene_draw(&scene, terminal_columns() - 1, rows);
}

static void draw_prompt(const struct play *play, const struct controls *controls) {
    const struct dg_match *match = dg_client_match(play->client);
    struct dg_next turn;
    struct dg_countdown countdown;
    bool is_host = match->host == dg_client_seat(play->client)->player;
    const char *start = match->phase == DG_PHASE_LOBBY ? "the match" : "a rematch";
    fputs(terminal_style(STYLE_BOLD), stdout);
    if (dg_client_state(play->client) == DG_STATE_RECONNECTING)
        fputs("Reconnecting ...", stdout);
    else if (play->sweep_began_ms && dg_client_turn(play->client, &turn))
        printf("Your turn: Space to %s (%d s left)", controls->verb, turn.closes_in_ms / 1000);
    else if (dg_client_player_is_idle(play->client))
        fputs("You are idle, so your turns are skipped. Enter brings you back.", stdout);
    else if (play->commentary.printer.holding)
        fputs("The ball is in the air ...", stdout);
    else if (dg_client_countdown(play->client, &countdown))
        printf("Starting %s in %d s.%s", start, (countdown.starts_in_ms + 999) / 1000,
               is_host ? " Enter starts it now." : "");
    else if (match->phase != DG_PHASE_PLAYING)
        printf(is_host ? "Enter starts %s. `dinger bots CODE` adds team-mates."
                       : "Enter says that you are ready. The host starts %s.",
               start);
    else if (dg_client_my_turn(play->client))
        fputs("You are up next: take aim.", stdout);
    else if (aim_batter(&play->shared_aim, play->client, connection_now_ms()))
        printf("%s is up, aiming %+.1f.",
               printer_player_name(&match->team, match->next.player).text, play->shared_aim.heard);
    else if (match->next.due)
        printf("%s is up.", printer_player_name(&match->team, match->next.player).text);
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

static void draw_frame(const struct play *play, int64_t now_ms) {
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

/* ---- Keys and events ---- */

enum { FRAME_MS = 33, KEEP_PLAYING = -1 };

static void press_enter(struct play *play) {
    const struct dg_match *match = dg_client_match(play->client);
    int32_t me = dg_client_seat(play->client)->player, place = dg_team_find(&match->team, me);
    if (dg_client_player_is_idle(play->client))
        dg_client_ready(play->client, true);
    else if (match->phase == DG_PHASE_PLAYING || place < 0)
        return;
    else if (match->host == me)
        dg_client_start(play->client, NULL);
    else
        dg_client_ready(play->client, !match->team.players[place].ready);
}

static void press_space(struct play *play, int64_t now_ms) {
    if (!play->sweep_began_ms) return;
    const struct controls *controls = controls_of(dg_client_setup(play->client)->game);
    union dg_input input;
    controls->input((double)play->aim_steps / CONTROLS_AIM_STEPS,
                    controls_marker(controls, now_ms - play->sweep_began_ms), &input);
    dg_client_input(play->client, &input, NULL);
    play->sweep_began_ms = 0;
}

/* Returns false to quit. */
static bool read_keys(struct play *play) {
    for (int key; (key = screen_key()) != KEY_NONE;) {
        if (key == 'q' || key == KEY_HUNG_UP) return false;
        if ((key == KEY_LEFT || key == 'a') && play->aim_steps > -CONTROLS_AIM_STEPS)
            play->aim_steps--;
        if ((key == KEY_RIGHT || key == 'd') && play->aim_steps < CONTROLS_AIM_STEPS)
            play->aim_steps++;
        if (key == ' ') press_space(play, connection_now_ms());
        if (key == '\n') press_enter(play);
        if (key == 'c') dg_client_emote(play->client, "Hooray!");
    }
    return true;
}

static void follow_turn(struct play *play, int64_t now_ms) {
    struct dg_next turn;
    bool is_open = dg_client_my_turn(play->client) && dg_client_turn(play->client, &turn) &&
                   turn.opens_in_ms == 0;
    if (!is_open || !play->sweep_began_ms) play->sweep_began_ms = is_open ? now_ms : 0;
    aim_share(&play->shared_aim, play->client, (double)play->aim_steps / CONTROLS_AIM_STEPS,
              now_ms);
    commentary_advance(&play->commentary, now_ms);
    if (!play->commentary.printer.holding) play->shown = *dg_client_match(play->client);
}

/* Gives the terminal back, and leaves the match's story in its scrollback. */
static void close_screen(struct play *play) {
    screen_close();
    commentary_advance(&play->commentary, INT64_MAX);
    fwrite(play->transcript, 1, play->transcript_length, stdout);
}

static int hear(struct play *play, const struct dg_client_event *event) {
    const struct dg_seat *seat = dg_client_seat(play->client);
    if (event->type == DG_CLIENT_CLOSED) {
        close_screen(play);
        return connection_explain(&play->connection, &event->as.error);
    }
    if (event->type == DG_CLIENT_JOINED && !event->after_gap) {
        if (!seat->player)
            return terminal_fail(EXIT_USAGE, "that is a watch code, which gives no seat; try "
                                             "`dinger watch`, or ask for the player code");
        connection_invite(&play->connection, seat, "dinger", play->commentary.printer.out);
        screen_open();
    }
    if (event->type == DG_CLIENT_RELAY)
        aim_hear(&play->shared_aim, play->client, &event->as.relay, connection_now_ms());
    commentary_hear(&play->commentary, play->client, event);
    return KEEP_PLAYING;
}

static int run(struct play *play) {
    struct dg_client_event event;
    while (!terminal_interrupted() && read_keys(play)) {
        while (dg_client_poll(play->client, &event)) {
            int status = hear(play, &event);
            if (status != KEEP_PLAYING) return status;
        }
        ticket_file_refresh(&play->ticket_file, play->client, connection_now_ms());
        bool is_seated = dg_client_seat(play->client)->player;
        follow_turn(play, connection_now_ms());
        if (is_seated) draw_frame(play, connection_now_ms());
        struct pollfd inputs[] = {{(int)dg_client_descriptor(play->client), POLLIN},
                                  {is_seated ? STDIN_FILENO : -1, POLLIN}};
        poll(inputs, 2, FRAME_MS);
    }
    close_screen(play);
    return EXIT_SUCCESS;
}

struct entry {
    const char *code, *room_id;
    struct room_options room;
    int32_t seats; /* 0 if not given. */
    bool quick, is_public;
};

static int32_t enter(struct dg_client *client, const struct entry *entry) {
    if (entry->code) return dg_client_join(client, entry->code);
    if (entry->quick || entry->room_id) {
        struct dg_room_query query =
            room_options_query(&entry->room, entry->seats ? entry->seats : 1);
        query.room_id = entry->room_id;
        return dg_client_find_seat(client, &query);
    }
    struct dg_room_options room;
    room_options_apply(&entry->room, &room);
    room.is_public = entry->is_public;
    if (entry->seats) room.rules.seats = entry->seats;
    return dg_client_create_room(client, &room);
}

int play_command(int argc, char **argv) {
    static const char *const sides[] = {"right", "left", NULL};
    static struct play play;
    struct entry entry = {0};
    struct dg_client_options client;
    dg_client_options_default(&client, DG_ABI_VERSION);
    client.name = "Player";
    const struct option_spec options[] = {
        {"CODE", NULL, "a player code; without one, you open a room", .text = &entry.code},
        CONNECTION_OPTIONS(play.connection),
        TICKET_OPTION(client.ticket),
        TICKET_FILE_OPTION(play.ticket_file),
        {"--name", "NAME", "that others see", .text = &client.name, .variable = "USER"},
        {"--bats", "SIDE", "of the plate", .choice = &play.traits.bats, .choices = sides},
        ROOM_OPTIONS(entry.room),
        {"--public", NULL, "list a new room", .flag = &entry.is_public},
        {"--quick", NULL, "take a seat in any public room", .flag = &entry.quick},
        {"--seats", "N", "in a new room; with --quick, free for you and friends",
         .integer = &entry.seats, .min = 1, .max = DG_SEATS_MAX},
        {"--room", "ID", "take a seat in one that `dinger rooms` lists", .text = &entry.room_id},
        {0}};
    const char *about = "Bat or throw from the keyboard: aim with the arrows, and press Space as\n"
                        "the marker crosses the timing bar.";
    options_parse("play [CODE] [options]", about, options, argc, argv);
    if (!isatty(STDIN_FILENO) || !terminal_is_live(stdout))
        return terminal_fail(EXIT_USAGE, "playing needs a terminal; `dinger bots` plays without");

    /* A frame goes out in one write, so that it does not flicker. */
    static char frame[1 << 16];
    setvbuf(stdout, frame, _IOFBF, sizeof frame);
    client.traits = play.traits;
    ticket_file_open(&play.ticket_file, &client);
    connection_trust(&play.connection, &client);
    play.client = connection_open(&client);
    FILE *transcript = must_have(open_memstream(&play.transcript, &play.transcript_length));
    play.commentary.printer = (struct printer){transcript, true};
    connection_require(play.client, enter(play.client, &entry));
    terminal_catch_interrupts();
    int status = run(&play);
    connection_leave(play.client);
    fclose(transcript);
    free(play.transcript);
    return status;
}
