/* Assertions that stay on in every build. They guard against our own mistakes: what a client, a
 * file or another node can get wrong is refused with an error instead. */
#ifndef DG_SERVER_ASSERTION_H
#define DG_SERVER_ASSERTION_H

#undef NDEBUG
#include <assert.h>

#endif
