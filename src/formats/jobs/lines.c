#include "formats/jobs/lines.h"

#include "formats/jobs/stream.h"

#include <inttypes.h>
#include <string.h>

#define READ_SIZE (1 << 16)
#define LINE_LENGTH_MAX (1 << 24)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct lines {
    struct stream *stream;
    GString *buffer;
    size_t taken;
    bool at_end;
    char ending;
    int64_t count;
};

static bool read_more(struct lines *lines, GError **error)
{
    GString *buffer = g_string_erase(lines->buffer, 0, (gssize)lines->taken);
    size_t kept = buffer->len;
    size_t count = 0;
    lines->taken = 0;
    if (kept > LINE_LENGTH_MAX)
        return failure(error, "line %" PRId64 " is over 16 MiB long; is this a job file?",
                       lines->count + 1);
    g_string_set_size(buffer, kept + READ_SIZE);
    bool ok = stream_read(lines->stream, buffer->str + kept, READ_SIZE, &count, error);
    g_string_truncate(buffer, kept + count);
    lines->at_end = count == 0;
    return ok;
}

struct lines *lines_open(const char *path, GError **error)
{
    struct lines *lines = g_new0(struct lines, 1);
    lines->buffer = g_string_new(NULL);
    lines->stream = stream_open(path, error);
    bool ok = lines->stream != NULL;
    while (ok && !lines->at_end && lines->buffer->len < READ_SIZE)
        ok = read_more(lines, error);
    if (!ok) {
        lines_close(lines);
        return NULL;
    }
    const char *head = lines->buffer->str;
    lines->ending = strchr(head, '\r') && !strchr(head, '\n') ? '\r' : '\n';
    return lines;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    stream_close(lines->stream);
    g_string_free(lines->buffer, true);
    g_free(lines);
}

/* On any line, as files may have been joined. */
static size_t mark_length(const char *text)
{
    size_t length = strlen(BYTE_ORDER_MARK);
    return *text == *BYTE_ORDER_MARK && strncmp(text, BYTE_ORDER_MARK, length) == 0 ? length : 0;
}

GStrv lines_peek(const struct lines *lines)
{
    const char *head = lines->buffer->str;
    return g_strsplit(head + mark_length(head), (char[]){lines->ending, '\0'}, -1);
}

bool lines_next(struct lines *lines, struct line *line, GError **error)
{
    GString *buffer = lines->buffer;
    char *end = NULL;
    while (!(end = memchr(buffer->str + lines->taken, lines->ending, buffer->len - lines->taken)) &&
           !lines->at_end)
        if (!read_more(lines, error))
            return false;
    if (lines->taken == buffer->len)
        return false;

    char *start = buffer->str + lines->taken;
    lines->taken = end ? (size_t)(end + 1 - buffer->str) : buffer->len;
    if (!end)
        end = buffer->str + buffer->len;
    while (end > start && end[-1] == '\r')
        end--;
    *end = '\0';
    start += mark_length(start);
    *line = (struct line){start, (size_t)(end - start), ++lines->count};
    return true;
}
