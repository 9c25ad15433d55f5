#include "tests/doubles/device.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ALLOCATIONS = 256, PAGE_BYTES = 4096 };
enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, DEVICE_TO_DEVICE = 3 };

typedef struct {
    uint64_t offset;
    uint64_t bytes; /* 0 once it is released */
} allocation;

static struct {
    int file;
    char *contents;
    char *addresses; /* what callers are given; touching it is a fault */
    allocation allocations[MOST_ALLOCATIONS];
    int count;
    uint64_t next_offset;
    uint64_t accounted_bytes;
} heap;

int memory_file(void)
{
    if (!heap.contents) {
        heap.file = memfd_create("device memory", MFD_CLOEXEC);
        if (heap.file < 0 || ftruncate(heap.file, DEVICE_BYTES) != 0) {
            g_error("double: cannot make the device's memory");
        }
        heap.contents = mmap(NULL, DEVICE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, heap.file, 0);
        heap.addresses = mmap(NULL, DEVICE_BYTES, PROT_NONE, MAP_SHARED, heap.file, 0);
        g_assert(heap.contents != MAP_FAILED && heap.addresses != MAP_FAILED);
    }
    return heap.file;
}

uint64_t memory_accounted_bytes(void)
{
    return heap.accounted_bytes;
}

uint64_t memory_free_bytes(void)
{
    uint64_t others_bytes = has_fault("busy", device_current()) ? DEVICE_BYTES / 4 : 0;
    return DEVICE_BYTES - others_bytes - heap.accounted_bytes;
}

bool memory_account(int64_t bytes)
{
    if (bytes > (int64_t)memory_free_bytes()) {
        return false;
    }
    heap.accounted_bytes += (uint64_t)bytes;
    return true;
}

void *memory_allocate(uint64_t bytes)
{
    memory_file();
    if (bytes > DEVICE_BYTES - heap.next_offset || heap.count == MOST_ALLOCATIONS ||
        !memory_account((int64_t)bytes)) {
        return NULL;
    }
    allocation made = {.offset = heap.next_offset, .bytes = bytes};
    heap.allocations[heap.count++] = made;
    heap.next_offset = MIN(made.offset + (bytes / PAGE_BYTES + 1) * PAGE_BYTES, DEVICE_BYTES);
    return heap.addresses + made.offset;
}

uint64_t memory_offset(const void *memory)
{
    return (uintptr_t)memory - (uintptr_t)heap.addresses;
}

char *memory_contents(const void *memory)
{
    return heap.contents + memory_offset(memory);
}

static allocation *find_allocation(const void *memory, uint64_t bytes)
{
    for (allocation *each = heap.allocations; each < heap.allocations + heap.count; each++) {
        uint64_t into = memory_offset(memory) - each->offset;
        if (into < each->bytes && bytes <= each->bytes - into) {
            return each;
        }
    }
    return NULL;
}

bool memory_holds(const void *memory, uint64_t bytes)
{
    return find_allocation(memory, bytes) != NULL;
}

bool memory_release(void *memory)
{
    allocation *found = find_allocation(memory, 1);
    if (!found || found->offset != memory_offset(memory)) {
        return false;
    }
    memory_fill(memory, 0, found->bytes);
    memory_account(-(int64_t)found->bytes);
    found->bytes = 0;
    return true;
}

/* Zeros are a hole in the file, so that gigabytes of them cost nothing. */
bool memory_fill(void *memory, int value, uint64_t bytes)
{
    if (!memory_holds(memory, bytes)) {
        return false;
    }
    result_forget(memory, bytes);
    if (value != 0 || fallocate(heap.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                (off_t)memory_offset(memory), (off_t)bytes) != 0) {
        memset(memory_contents(memory), value, bytes);
    }
    return true;
}

bool memory_is_blank(const void *memory, uint64_t bytes)
{
    off_t data = lseek(heap.file, (off_t)memory_offset(memory), SEEK_DATA);
    return data < 0 || (uint64_t)data >= memory_offset(memory) + bytes;
}

bool memory_copy(void *to, const void *from, uint64_t bytes, int kind)
{
    bool to_device = memory_holds(to, bytes);
    bool from_device = memory_holds(from, bytes);
    if (to_device != (kind == HOST_TO_DEVICE || kind == DEVICE_TO_DEVICE) ||
        from_device != (kind == DEVICE_TO_HOST || kind == DEVICE_TO_DEVICE)) {
        return false;
    }
    if (from_device) {
        result_settle(from, bytes);
    }
    memmove(to_device ? memory_contents(to) : to, from_device ? memory_contents(from) : from,
            bytes);
    return true;
}
