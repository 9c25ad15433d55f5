/* Loading a vendor's libraries at run time, so that the build needs none of them. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_LIBRARY_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_LIBRARY_H

#include "core/error.h"

typedef struct {
    const char *name;
    enum { LF_NEEDED, LF_OPTIONAL } need; /* an optional one stays NULL where a release lacks it */
} lf_symbol;

/* A library's calls are listed once, as CALL(NEEDED or OPTIONAL, result, name, parameters...).
 * The list gives both a struct of function pointers and the symbols that fill it, in order. */
// clang-format off
#define LF_API(type, calls) typedef struct { calls(LF_POINTER) } type
#define LF_POINTER(need, result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(*-macro-parentheses)
#define LF_SYMBOL(need, result, name, ...) {#name, LF_##need},
// clang-format on

/* Where a vendor installs its libraries, for when the loader's own path lacks them. */
typedef struct {
    const char *home_variable;  /* names a folder that has lib64/ */
    const char *const *folders; /* ends with NULL */
    const char *cure;
} lf_toolkit;

typedef struct {
    const lf_toolkit *toolkit;
    /* Ends with NULL. Releases rename and split their libraries, so files are opened in this order
     * until every symbol that is not optional has been found. */
    const char *const *files;
    const lf_symbol *symbols; /* ends with a NULL name */
} lf_library;

/* Fills the struct `functions`, which starts as zeros. The files stay loaded, since these
 * libraries keep threads running. */
bool lf_library_bind(const lf_library *library, void *functions, GError **error);

#endif
