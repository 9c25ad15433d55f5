/* Results that are worked out only where they are read, since a host would take minutes over a
 * product that takes a device milliseconds. */
#include "tests/doubles/device.h"

#include <string.h>

enum { MOST_RESULTS = 4, MOST_ARGUMENT_BYTES = 256 };

typedef struct {
    uint64_t offset;
    uint64_t bytes; /* 0 in a free place */
    uint64_t unit_bytes;
    result_filler *fill;
    uint64_t arguments[MOST_ARGUMENT_BYTES / sizeof(uint64_t)];
} result;

static result results[MOST_RESULTS];

static bool overlaps(const result *each, const void *memory, uint64_t bytes)
{
    uint64_t offset = memory_offset(memory);
    return each->bytes > 0 && offset < each->offset + each->bytes && each->offset < offset + bytes;
}

void result_forget(const void *memory, uint64_t bytes)
{
    for (result *each = results; each < results + MOST_RESULTS; each++) {
        each->bytes = overlaps(each, memory, bytes) ? 0 : each->bytes;
    }
}

void result_defer(const void *memory, uint64_t bytes, uint64_t unit_bytes, result_filler *fill,
                  const void *arguments, size_t argument_bytes)
{
    static int next;
    result_forget(memory, bytes);
    result *place = &results[next++ % MOST_RESULTS];
    *place = (result){
        .offset = memory_offset(memory), .bytes = bytes, .unit_bytes = unit_bytes, .fill = fill};
    g_assert(argument_bytes <= sizeof place->arguments);
    memcpy(place->arguments, arguments, argument_bytes);
}

void result_settle(const void *memory, uint64_t bytes)
{
    for (const result *each = results; each < results + MOST_RESULTS; each++) {
        if (!overlaps(each, memory, bytes)) {
            continue;
        }
        uint64_t first = MAX(memory_offset(memory), each->offset) - each->offset;
        uint64_t end = MIN(memory_offset(memory) + bytes - each->offset, each->bytes);
        for (uint64_t unit = first / each->unit_bytes; unit * each->unit_bytes < end; unit++) {
            each->fill(each->arguments, unit);
        }
    }
}
