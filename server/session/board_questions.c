#include "server/session/board_questions.h"

#include "proto/text.h"
#include "server/base/memory.h"
#include "server/store/history.h"

/* The rest of the queue is left for the web port. */
enum { QUESTIONS_OPEN_MAX = HISTORY_QUEUE_MAX / 2 };

struct board_question {
    struct board_questions *questions;
    struct subscriber *subscriber; /* NULL once it has gone. */
    struct board_question **awaited;
};

static struct dg_board_player player_of(const char *name, int32_t namesake) {
    struct dg_board_player player = {.namesake = namesake};
    DG_TEXT_COPY(player.name, name);
    return player;
}

static void copy_team(const struct board_team *from, struct dg_board_team *to) {
    *to = (struct dg_board_team){from->rank, from->match.ended_ms, .team_score = from->team_score,
                                 from->name_count};
    DG_TEXT_COPY(to->match_id, from->match.id);
    DG_TEXT_COPY(to->park, from->match.park);
    for (int32_t i = 0; i < from->name_count; i++)
        to->players[i] = player_of(from->names[i], from->namesakes[i]);
}

static void copy_longest(const struct board_longest *from, struct dg_board_longest *to) {
    *to = (struct dg_board_longest){from->rank, from->match.ended_ms,
                                    .distance_ft = from->distance_ft,
                                    player_of(from->name, from->namesake)};
    DG_TEXT_COPY(to->match_id, from->match.id);
    DG_TEXT_COPY(to->park, from->match.park);
}

static void send_board(struct subscriber *subscriber, const struct boards *from) {
    struct dg_board board = {from->team_rank,     from->longest_rank, from->team_total,
                             from->longest_total, from->until_ms,     from->cursor,
                             from->more,          from->team_count,   from->longest_count};
    for (int32_t i = 0; i < board.team_count; i++) copy_team(&from->teams[i], &board.teams[i]);
    for (int32_t i = 0; i < board.longest_count; i++)
        copy_longest(&from->longest[i], &board.longest[i]);
    struct message *message = message_create(DG_REPLY_BOARD, &board);
    if (!subscriber->kind->deliver(subscriber, message))
        subscriber->kind->dismiss(subscriber, DG_TOO_SLOW);
    free(message);
}

static void on_answer(void *context, struct history_answer *answer) {
    struct board_question question = *(struct board_question *)context;
    struct subscriber *subscriber = question.subscriber;
    free(context);
    question.questions->open--;
    if (!subscriber) return;
    *question.awaited = NULL;
    if (answer->status == HISTORY_OK) {
        send_board(subscriber, answer->boards);
    } else {
        subscriber->kind->answer(subscriber,
                                 &(struct room_answer){DG_STORAGE_FAILED, "", DG_REQUEST_BOARD});
    }
}

/* A seat's account comes first, since its ticket may have expired since it was taken. */
static bool identify(const struct admission *admission, const struct subscriber *subscriber,
                     const struct dg_board_request *request, struct board_query *query,
                     struct dg_problem *problem) {
    DG_TEXT_COPY(query->name, request->name);
    if (subscriber->seat && subscriber->player) {
        const struct address *address;
        DG_TEXT_COPY(query->account, room_player_account(room_of_seat(subscriber->seat),
                                                         subscriber->player, &address));
    } else if (admission->ticket_secret && *request->ticket) {
        struct dg_ticket ticket;
        if (!admission_verify_ticket(admission, request->ticket, &ticket, problem)) return false;
        DG_TEXT_COPY(query->account, ticket.subject);
    }
    return true;
}

enum dg_error board_question_ask(struct board_questions *questions,
                                 const struct admission *admission, struct subscriber *subscriber,
                                 const struct dg_board_request *request,
                                 struct board_question **awaited, struct dg_problem *problem) {
    if (!questions->history) return DG_STORAGE_FAILED;
    if (*awaited || questions->open == QUESTIONS_OPEN_MAX) return DG_RATE_LIMITED;
    const struct dg_board_filter *filter = &request->filter;
    struct history_query query = {HISTORY_BOARD_ROWS,
                                  .board = {filter->game, .period = filter->period,
                                            runtime_unix_ms(admission->runtime), DG_BOARD_ROWS_MAX,
                                            filter->after, .is_around = filter->around}};
    DG_TEXT_COPY(query.board.park, filter->park);
    DG_TEXT_COPY(query.board.board, filter->board);
    if (!board_query_finish(&query.board, filter->date, problem)) return DG_BAD_MESSAGE;
    if (!identify(admission, subscriber, request, &query.board, problem)) return DG_BAD_TICKET;

    struct board_question *question = must_allocate(sizeof *question);
    *question = (struct board_question){questions, subscriber, awaited};
    if (!history_ask(questions->history, &query, on_answer, question)) {
        free(question);
        return DG_RATE_LIMITED;
    }
    questions->open++;
    *awaited = question;
    return DG_OK;
}

void board_question_abandon(struct board_question *question) {
    if (question) question->subscriber = NULL;
}
