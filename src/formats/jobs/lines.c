#include "formats/jobs/lines.h"

#include "formats/jobs/stream.h"

#include <errno.h>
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
    struct line put_back; /* its text is NULL if there is none */
    GError *error;        /* once met, it is given to every caller */
    GIConv from_utf16;
    GString *unconverted; /* NULL unless the text is UTF-16 */
};

/* Converts the buffer from `start` on. Half a character waits for the rest. */
static bool convert(struct lines *lines, size_t start, GError **error)
{
    GString *raw = lines->unconverted;
    GString *buffer = lines->buffer;
    g_string_append_len(raw, buffer->str + start, (gssize)(buffer->len - start));
    gsize raw_left = raw->len;
    gsize room = 2 * raw->len;
    char *in = raw->str;
    char *out = g_string_set_size(buffer, start + room)->str + start;
    bool ok = g_iconv(lines->from_utf16, &in, &raw_left, &out, &room) != (gsize)-1 ||
              (errno == EINVAL && !lines->at_end);
    g_string_truncate(buffer, (gsize)(out - buffer->str));
    g_string_erase(raw, 0, in - raw->str);
    return ok || failure(error, "the UTF-16 text is damaged or truncated");
}

static bool read_more(struct lines *lines, GError **error)
{
    GString *buffer = g_string_erase(lines->buffer, 0, (gssize)lines->taken);
    size_t kept = buffer->len;
    size_t count = 0;
    lines->taken = 0;
    if (kept > LINE_LENGTH_MAX)
        return failure(error, "line %" PRId64 " is over 16 MiB long; is this the right file?",
                       lines->count + 1);
    g_string_set_size(buffer, kept + READ_SIZE);
    bool ok = stream_read(lines->stream, buffer->str + kept, READ_SIZE, &count, error);
    g_string_truncate(buffer, kept + count);
    lines->at_end = count == 0;
    return ok && (!lines->unconverted || convert(lines, kept, error));
}

static bool refill(struct lines *lines, GError **error)
{
    if (!lines->error && read_more(lines, &lines->error))
        return true;
    lines->at_end = false;
    g_propagate_error(error, g_error_copy(lines->error));
    return false;
}

static bool notice_utf16(struct lines *lines, GError **error)
{
    const char *head = lines->buffer->str;
    if (!g_str_has_prefix(head, "\377\376") && !g_str_has_prefix(head, "\376\377"))
        return true;
    lines->from_utf16 = g_iconv_open("UTF-8", "UTF-16");
    if (lines->from_utf16 == (GIConv)-1)
        return failure(error, "this system cannot convert UTF-16; save the file as UTF-8");
    lines->unconverted = g_string_new(NULL);
    return convert(lines, 0, error);
}

struct lines *lines_open(const char *path, GError **error)
{
    struct lines *lines = g_new0(struct lines, 1);
    lines->buffer = g_string_new(NULL);
    lines->stream = stream_open(path, error);
    bool ok = lines->stream != NULL;
    while (ok && !lines->at_end && lines->buffer->len < READ_SIZE)
        ok = read_more(lines, error);
    if (!ok || !notice_utf16(lines, error)) {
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
    g_clear_error(&lines->error);
    if (lines->unconverted) {
        g_string_free(lines->unconverted, true);
        g_iconv_close(lines->from_utf16);
    }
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

void lines_put_back(struct lines *lines, const struct line *line)
{
    lines->put_back = *line;
}

bool lines_next_block(struct lines *lines, struct line *block, GError **error)
{
    GString *buffer = lines->buffer;
    while (lines->taken == buffer->len)
        if (lines->at_end || !refill(lines, error))
            return false;
    *block = (struct line){buffer->str + lines->taken, buffer->len - lines->taken};
    lines->taken = buffer->len;
    return true;
}

bool lines_next(struct lines *lines, struct line *line, GError **error)
{
    if (lines->put_back.text) {
        *line = lines->put_back;
        lines->put_back.text = NULL;
        return true;
    }
    GString *buffer = lines->buffer;
    char *end = NULL;
    while (!(end = memchr(buffer->str + lines->taken, lines->ending, buffer->len - lines->taken)) &&
           !lines->at_end)
        if (!refill(lines, error))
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
