/* Slurm's Fair Tree, with tied accounts merged as its manual says. Decay keeps the order of idle
 * siblings, so only those whose usage grows are moved on their ladder. */
#pragma once

#include "engine/fairshare/fairshare_factors.h"

/* For a new entry, and one whose usage has changed. Neither is the root. */
void fair_tree_enter(struct share_entry *entry);
void fair_tree_move(struct share_entry *entry);
/* For one, not the root, whose count of users has changed by so much. */
void fair_tree_recount(struct share_entry *entry, int change);

/* Sets the user's factor, and perhaps those of others. */
void fair_tree_rate(struct fairshare_factors *factors, struct share_entry *user);
