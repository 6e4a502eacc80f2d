/* What passing gives the table of games. */
#ifndef DG_SHARED_PASSING_PASSING_H
#define DG_SHARED_PASSING_PASSING_H

#include "shared/game_fields.h"

extern const struct dg_game dg_passing;                 /* passing_game.c */
extern const struct dg_game_schemas dg_passing_schemas; /* passing_fields.c */

#endif
