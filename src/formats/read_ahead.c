#include "formats/read_ahead.h"

/* Together the batches stay within a core's cache, and handing one over costs next to nothing. */
#define BATCH_COUNT 8
#define BATCH_RECORDS 256
#define BATCH_TEXT_BYTES 65536

#define RECORDS_FETCHED_AHEAD 4
#define TEXT_BYTES_FETCHED_AHEAD 256

struct batch {
    struct job_record records[BATCH_RECORDS];
    size_t count;
    GStringChunk *overflow;
    bool is_last;
    char texts[BATCH_TEXT_BYTES];
};

struct read_ahead {
    struct job_reader *reader;
    bool (*next)(const void *context, struct job_reader *reader, struct job_record *record,
                 GError **error);
    const void *context;
    GAsyncQueue *empty;
    GAsyncQueue *full;
    GError *error; /* the reading thread's, until it has ended */
};

static const struct job_record *record_ahead(const struct batch *batch, size_t index)
{
    return &batch->records[MIN(index + RECORDS_FETCHED_AHEAD, BATCH_RECORDS - 1)];
}

/* A plain prefetch would leave the other core its copy, and each write would then wait for that to
 * go. x86-64's baseline lacks the instruction, but its older processors pass over it. */
#ifdef __x86_64__
__attribute__((target("prfchw")))
#endif
static void
fetch_ahead_to_write(struct batch *batch, const struct text_room *room)
{
    char *record = (char *)record_ahead(batch, batch->count);
    for (size_t at = 0; at < sizeof(struct job_record); at += CACHE_LINE_BYTES)
        __builtin_prefetch(record + at, 1);
    __builtin_prefetch(room->next + MIN(TEXT_BYTES_FETCHED_AHEAD, room->end - room->next), 1);
    __asm__ volatile(""); /* or GCC takes the function for one without effect */
}

static void fill(struct read_ahead *ahead, struct batch *batch)
{
    struct text_room room = {batch->texts, batch->texts + sizeof batch->texts, batch->overflow};
    g_string_chunk_clear(batch->overflow);
    batch->count = 0;
    while (batch->count < BATCH_RECORDS && room.next < room.end) {
        struct job_record *record = &batch->records[batch->count];
        fetch_ahead_to_write(batch, &room);
        batch->is_last = !ahead->next(ahead->context, ahead->reader, record, &ahead->error);
        if (batch->is_last)
            return;
        job_record_copy_texts(record, &room);
        batch->count++;
    }
}

static bool read_batch(struct read_ahead *ahead)
{
    struct batch *batch = g_async_queue_pop(ahead->empty);
    fill(ahead, batch);
    bool goes_on = !batch->is_last;
    g_async_queue_push(ahead->full, batch);
    return goes_on;
}

static void *read_all(void *ahead)
{
    while (read_batch(ahead))
        continue;
    return NULL;
}

static void batch_free(void *data)
{
    struct batch *batch = data;
    g_string_chunk_free(batch->overflow);
    g_free(batch);
}

bool job_reader_each_by(struct job_reader *reader,
                        bool (*next)(const void *context, struct job_reader *reader,
                                     struct job_record *record, GError **error),
                        void (*take)(void *context, const struct job_record *record), void *context,
                        GError **error)
{
    g_autoptr(GAsyncQueue) empty = g_async_queue_new_full(batch_free);
    g_autoptr(GAsyncQueue) full = g_async_queue_new();
    for (int i = 0; i < BATCH_COUNT; i++) {
        struct batch *batch = g_new(struct batch, 1);
        batch->overflow = g_string_chunk_new(BATCH_TEXT_BYTES);
        g_async_queue_push(empty, batch);
    }
    struct read_ahead ahead = {reader, next, context, empty, full};
    /* A thread that cannot be made only costs time. */
    GThread *thread = g_thread_try_new("read", read_all, &ahead, NULL);
    for (bool is_done = false; !is_done;) {
        if (!thread)
            read_batch(&ahead);
        struct batch *batch = g_async_queue_pop(full);
        for (size_t i = 0; i < batch->count; i++) {
            job_record_prefetch(record_ahead(batch, i)); /* from the other core's cache */
            take(context, &batch->records[i]);
        }
        is_done = batch->is_last;
        g_async_queue_push(empty, batch);
    }
    if (thread)
        g_thread_join(thread);
    if (ahead.error)
        g_propagate_error(error, ahead.error);
    return !ahead.error;
}

static bool next_as_read(const void *context G_GNUC_UNUSED, struct job_reader *reader,
                         struct job_record *record, GError **error)
{
    return job_reader_next(reader, record, error);
}

bool job_reader_each(struct job_reader *reader,
                     void (*take)(void *context, const struct job_record *record), void *context,
                     GError **error)
{
    return job_reader_each_by(reader, next_as_read, take, context, error);
}
