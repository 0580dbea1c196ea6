/* Slurm's Fair Tree, with tied accounts merged as its manual says. Decay keeps the order of idle
 * rivals, so each list stays sorted and only those whose usage grows are moved in it. */
#pragma once

#include "engine/fairshare/standings.h"

/* For a new standing, and one whose usage has changed. Neither is the root. */
void fair_tree_enter(struct standing *standing);
void fair_tree_move(struct standing *standing);

/* Sets the user's factor, and those of the users that are ranked with it. */
void fair_tree_rate(struct standings *standings, const struct standing *user);
