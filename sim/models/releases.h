/* The models that are known by name. Each file in builtin/ is a tree of configs: an entry has the
 * keys of the entries around it, its "releases" are the entries inside it, and "names" lists what
 * it was published as, and usual short forms. */
#ifndef LINKFIT_SIM_MODELS_RELEASES_H
#define LINKFIT_SIM_MODELS_RELEASES_H

#include "core/bounds.h"
#include "core/fields.h"

/* Each release's config under its full name, from the files that contain `text`: "" for all. */
json_t *lf_known_releases(const char *text);
/* The config of one, and its full name. `wanted` may leave out the publisher: "qwen3-32b". */
lf_document *lf_find_release(const char *wanted, char name[LF_MAX_NAME_BYTES], GError **error);

#endif
