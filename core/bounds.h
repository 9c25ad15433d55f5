/* Limits on input, well above real use. docs/formats.md states them to users. */
#ifndef LINKFIT_CORE_BOUNDS_H
#define LINKFIT_CORE_BOUNDS_H

#include <stdint.h>

#define LF_MAX_LOG_FILE_BYTES (UINT64_C(256) << 20)
#define LF_MAX_JSON_FILE_BYTES (UINT64_C(64) << 20)
#define LF_MAX_LINE_BYTES (UINT64_C(1) << 20)
#define LF_MAX_MESSAGE_BYTES (UINT64_C(1) << 40)
#define LF_MAX_SECONDS 1e6

enum {
    LF_MAX_NESTING = 64,
    LF_MAX_NAME_BYTES = 128,
};

#endif
