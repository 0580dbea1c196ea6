/* Fair Tree: every user of a better-placed account ranks above every user of a worse-placed one. */
#pragma once

#include "engine/share_tree.h"

/* Sets each user's factor from the levels in `standings`. */
void fair_tree_rank(const struct share_tree *tree, struct standing *standings);
