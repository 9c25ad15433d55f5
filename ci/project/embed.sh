#!/bin/bash
# Prints the C table of core/embedded.h for the files given.
set -euo pipefail

printf '#include "core/embedded.h"\n\nconst lf_embedded_file lf_embedded_files[] = {\n'
for file; do
    printf '{"%s",\n' "$file"
    # A question mark is escaped so that no trigraph forms.
    LC_ALL=C sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$file"
    printf '},\n'
done
printf '{0, 0}};\n'
