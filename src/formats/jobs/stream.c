#include "formats/jobs/stream.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define BLOCK_SIZE (1 << 16)
/* Job files shrink to a tenth or a fiftieth. Far beyond that, a small file could fill the memory.
 */
#define GROWTH_MAX 500
#define GROWTH_FREE_BYTES (8 << 20)
#define GZIP_ONLY (MAX_WBITS + 16)

struct stream;
/* Moves what it can from the stream's block to `out`. */
typedef bool decoder(struct stream *stream, ZSTD_outBuffer *out, GError **error);

struct stream {
    FILE *file;
    decoder *decode;
    bool within_frame; /* the data must not end here */
    z_stream gzip;
    ZSTD_DStream *zstd;
    size_t bytes_in;
    size_t bytes_out;
    ZSTD_inBuffer in;
    unsigned char block[BLOCK_SIZE];
};

static bool refill(struct stream *stream, GError **error)
{
    if (stream->in.pos < stream->in.size)
        return true;
    size_t count = fread(stream->block, 1, sizeof stream->block, stream->file);
    stream->in = (ZSTD_inBuffer){stream->block, count, 0};
    return !ferror(stream->file) || failure(error, "cannot read it: %s", g_strerror(errno));
}

static bool decode_plain(struct stream *stream, ZSTD_outBuffer *out, G_GNUC_UNUSED GError **error)
{
    out->pos = MIN(out->size, stream->in.size - stream->in.pos);
    memcpy(out->dst, stream->block + stream->in.pos, out->pos);
    stream->in.pos += out->pos;
    return true;
}

static bool decode_gzip(struct stream *stream, ZSTD_outBuffer *out, GError **error)
{
    /* Tapes and some tools pad the end with zeros. */
    if (!stream->within_frame && stream->block[stream->in.pos] == 0) {
        stream->in.pos++;
        return true;
    }
    z_stream *gzip = &stream->gzip;
    gzip->next_in = stream->block + stream->in.pos;
    gzip->avail_in = (uInt)(stream->in.size - stream->in.pos);
    gzip->next_out = out->dst;
    gzip->avail_out = (uInt)out->size;
    int status = inflate(gzip, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return failure(error, "the gzip data is damaged (%s); fetch or compress it again",
                       gzip->msg ? gzip->msg : zError(status));
    stream->in.pos = stream->in.size - gzip->avail_in;
    out->pos = out->size - gzip->avail_out;
    stream->within_frame = status != Z_STREAM_END;
    if (!stream->within_frame)
        inflateReset(gzip);
    return true;
}

static bool decode_zstd(struct stream *stream, ZSTD_outBuffer *out, GError **error)
{
    size_t status = ZSTD_decompressStream(stream->zstd, out, &stream->in);
    if (ZSTD_isError(status))
        return failure(error, "the zstd data is damaged (%s); fetch or compress it again",
                       ZSTD_getErrorName(status));
    stream->within_frame = status != 0;
    return true;
}

static bool begins_with(const struct stream *stream, const char *magic)
{
    return stream->in.size >= strlen(magic) && memcmp(stream->block, magic, strlen(magic)) == 0;
}

static bool choose_decoder(struct stream *stream, GError **error)
{
    static const struct {
        const char *magic;
        const char *advice;
    } unreadable[] = {
        {"\3757zXZ", "xz is not read; pipe `xzcat FILE` to `-`"},
        {"BZh91AY", "bzip2 is not read; pipe `bzcat FILE` to `-`"},
        {"PK\3\4", "this is a zip archive or a workbook; unpack it, or save it as CSV"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unreadable); i++)
        if (begins_with(stream, unreadable[i].magic))
            return failure(error, "%s", unreadable[i].advice);
    stream->decode = decode_plain;
    if (begins_with(stream, "\x1f\x8b")) {
        stream->decode = decode_gzip;
        return inflateInit2(&stream->gzip, GZIP_ONLY) == Z_OK || failure(error, "out of memory");
    }
    /* The second is the skippable frame with which pzstd begins. */
    if (begins_with(stream, "\x28\xb5\x2f\xfd") || begins_with(stream, "\x50\x2a\x4d\x18")) {
        stream->decode = decode_zstd;
        stream->zstd = ZSTD_createDStream();
        return stream->zstd || failure(error, "out of memory");
    }
    return true;
}

struct stream *stream_open(const char *path, GError **error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file) {
        (void)failure(error, "cannot read it: %s", g_strerror(errno));
        return NULL;
    }
    struct stream *stream = g_new0(struct stream, 1);
    stream->file = file;
    if (refill(stream, error) && choose_decoder(stream, error))
        return stream;
    stream_close(stream);
    return NULL;
}

void stream_close(struct stream *stream)
{
    if (!stream)
        return;
    if (stream->file != stdin)
        fclose(stream->file);
    if (stream->decode == decode_gzip)
        inflateEnd(&stream->gzip);
    ZSTD_freeDStream(stream->zstd);
    g_free(stream);
}

bool stream_read(struct stream *stream, char *out, size_t size, size_t *count, GError **error)
{
    ZSTD_outBuffer buffer = {.size = size};
    buffer.dst = out;
    while (buffer.pos == 0) {
        if (!refill(stream, error))
            return false;
        bool at_end = stream->in.size == 0;
        if (at_end && !stream->within_frame)
            break;
        size_t before = stream->in.pos;
        if (!stream->decode(stream, &buffer, error))
            return false;
        stream->bytes_in += stream->in.pos - before;
        if (at_end && stream->within_frame && buffer.pos == 0)
            return failure(error,
                           "the %s data is truncated (unexpected end of file); fetch or compress "
                           "it again",
                           stream->zstd ? "zstd" : "gzip");
    }
    *count = buffer.pos;
    stream->bytes_out += buffer.pos;
    return stream->bytes_out <= MAX(GROWTH_FREE_BYTES, GROWTH_MAX * stream->bytes_in) ||
           failure(error,
                   "it unpacks to over %d times its size, which is the limit; if that is right, "
                   "unpack it and pipe it to `-`",
                   GROWTH_MAX);
}
