/* Answers a game client's `board`, from the thread that reads history. */
#ifndef DG_SERVER_BOARD_QUESTIONS_H
#define DG_SERVER_BOARD_QUESTIONS_H

#include "server/session/admission.h"

struct board_question;
struct history;

/* All zero refuses every question, as on a simulated network. */
struct board_questions {
    struct history *history; /* It must be closed before this goes. */
    int32_t open;
};

/* Anything but DG_OK means that no answer will come. Otherwise `*awaited` is set until it does. */
enum dg_error board_question_ask(struct board_questions *questions,
                                 const struct admission *admission, struct subscriber *subscriber,
                                 const struct dg_board_request *request,
                                 struct board_question **awaited, struct dg_problem *problem);
/* For a subscriber that is going away. NULL is allowed. */
void board_question_abandon(struct board_question *question);

#endif
