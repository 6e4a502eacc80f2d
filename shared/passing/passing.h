/* What passing's files share, and what they give the table of games. */
#ifndef DG_SHARED_PASSING_PASSING_H
#define DG_SHARED_PASSING_PASSING_H

#include "shared/game_fields.h"

extern const struct dg_game dg_passing;                 /* passing_game.c */
extern const struct dg_game_schemas dg_passing_schemas; /* passing_fields.c */

/* passing_checks.c gives these members of struct dg_game, which states their contracts. */
bool dg_passing_check_setup(const struct dg_setup *setup, struct dg_objection *error);
bool dg_passing_check_traits(const struct dg_setup *setup, const struct dg_traits *traits,
                             struct dg_objection *error);
bool dg_passing_check_offline_input(const union dg_input *input, struct dg_objection *error);
bool dg_passing_check_input(const struct dg_setup *setup, const union dg_input *input,
                            struct dg_objection *error);

#endif
