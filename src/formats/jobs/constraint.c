#include "formats/jobs/constraint.h"

#include "model/job.h"

#include <string.h>

#define DEPTH_MAX 8

struct parser {
    const char *at;
    bool has_counts;
    int depth;
};

static char *parse_choices(struct parser *parser);

/* Each function gives a list in the form of `features`, or NULL. Free it with g_free. */
static char *parse_term(struct parser *parser)
{
    char *term = NULL;
    if (*parser->at == '(' || *parser->at == '[') {
        char closer = *parser->at++ == '(' ? ')' : ']';
        term = ++parser->depth <= DEPTH_MAX ? parse_choices(parser) : NULL;
        parser->depth--;
        if (*parser->at == closer)
            parser->at++;
        else
            g_clear_pointer(&term, g_free);
    } else {
        size_t length = strcspn(parser->at, "&,|*()[]");
        term = length ? g_strndup(parser->at, length) : NULL;
        parser->at += length;
    }
    if (*parser->at == '*')
        parser->at += 1 + strspn(parser->at + 1, "0123456789");
    return term;
}

static char *both_of(const char *left, const char *right)
{
    g_auto(GStrv) lefts = g_strsplit(left, "|", -1);
    g_auto(GStrv) rights = g_strsplit(right, "|", -1);
    GString *out = g_string_new(NULL);
    for (char **a = lefts; *a && out->len <= JOB_TEXT_MAX; a++)
        for (char **b = rights; *b; b++)
            g_string_append_printf(out, "%s%s&%s", out->len ? "|" : "", *a, *b);
    return g_string_free(out, out->len > JOB_TEXT_MAX);
}

/* Slurm gives neither operator precedence, and reads from the left. */
static char *parse_choices(struct parser *parser)
{
    char *all = parse_term(parser);
    while (all && *parser->at && strchr("&,|", *parser->at)) {
        bool is_choice = *parser->at++ == '|' || (parser->has_counts && parser->depth <= 1);
        g_autofree char *left = all;
        g_autofree char *right = parse_term(parser);
        if (!right)
            return NULL;
        all = is_choice ? g_strconcat(left, "|", right, NULL) : both_of(left, right);
    }
    return all;
}

const char *features_of_constraint(const char *text, GError **error)
{
    if (!strpbrk(text, "*()[]") && !(strchr(text, '|') && strpbrk(text, "&,")))
        return text;
    struct parser parser = {text, strchr(text, '*') != NULL};
    g_autofree char *features = strlen(text) <= JOB_TEXT_MAX ? parse_choices(&parser) : NULL;
    if (features && !*parser.at)
        return g_intern_string(features);
    (void)failure(error, "`%.80s` is not a constraint such as a&(b|c), or is too long", text);
    return NULL;
}
