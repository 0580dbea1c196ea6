/* Tells the software from the name of a job. */
#pragma once

#include "base/error.h"

typedef struct tagger Tagger;

/* Each rule is `TAG=PATTERN`, or a pattern alone, whose first group (else its whole match) is the
 * tag. A pattern is a regular expression, or a wildcard if it begins with `*`. Case is ignored. */
struct tagger *tagger_new(const char *const *rules, GError **error);
void tagger_free(struct tagger *tagger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tagger, tagger_free)

/* By the first rule that fits, or NULL. Borrowed until the next call. */
const char *tagger_tag(struct tagger *tagger, const char *job_name);
