/* The history thread's two queues. */
#include "server/store/history.h"
#include "server/store/store.h"
#include "tests/support/scratch.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <semaphore.h>

static sem_t answered, may_go_on;

/* Holds the reader after each answer. */
static void wake(void *context) {
    (void)context;
    sem_post(&answered);
    sem_wait(&may_go_on);
}

static void count(void *context, struct history_answer *answer) {
    *(int *)context += answer->status == HISTORY_OK;
}

static void the_admin_goes_next_though_the_public_queue_is_full(void **state) {
    (void)state;
    char folder[SCRATCH_PATH_BYTES];
    scratch_create(folder);
    sem_init(&answered, 0, 0);
    sem_init(&may_go_on, 0, 0);
    struct dg_problem problem;
    struct store *store = store_open(&(struct store_options){.folder = folder}, &problem);
    struct history *history = history_open(folder, wake, NULL, &problem);

    int public_answers = 0, admin_answers = 0;
    struct history_query query = {HISTORY_RECENT};
    for (int i = 0; i < HISTORY_QUEUE_MAX; i++)
        assert_true(history_ask(history, &query, count, &public_answers));
    assert_false(history_ask(history, &query, count, &public_answers));
    sem_wait(&answered);
    query.is_admin = true;
    assert_true(history_ask(history, &query, count, &admin_answers));
    sem_post(&may_go_on);
    sem_wait(&answered);
    history_collect(history);
    assert_int_equal(public_answers, 1);
    assert_int_equal(admin_answers, 1);

    for (int i = 0; i < HISTORY_QUEUE_MAX; i++) sem_post(&may_go_on);
    history_close(history);
    store_close(store);
    scratch_remove(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_admin_goes_next_though_the_public_queue_is_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
