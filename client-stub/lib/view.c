#include "client-stub/lib/view.h"

#include <string.h>

bool dg_view_player_is_idle(const struct dg_view *view) {
    int32_t place = dg_team_find(&view->match.team, view->seat.player);
    return place >= 0 && view->match.team.players[place].idle;
}

void dg_view_turn_to(struct dg_view *view, struct dg_bookmark *reader) {
    struct dg_bookmark *last = view->reader;
    if (last == reader) return;
    if (last) {
        memcpy(last->seat, &view->seat, sizeof last->seat);
        memcpy(last->match, &view->match, sizeof last->match);
        last->is_idle = dg_view_player_is_idle(view);
    }
    view->reader = reader;
    memcpy(&view->seat, reader->seat, sizeof reader->seat);
    memcpy(&view->match, reader->match, sizeof reader->match);
    view->match.team.count = view->seat.player != 0;
    view->match.team.players[0] =
        (struct dg_player){.id = view->seat.player, .idle = reader->is_idle};
}
