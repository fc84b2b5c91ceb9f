# shellcheck shell=bash
# The folder for tools, downloads and clang-tidy's results, which all checkouts on a machine share.
# cmake/cudnn_search.cmake names it too. It may be deleted at any time.

# shellcheck disable=SC2034 # For the scripts that source this one.
shared_cache=${XDG_CACHE_HOME:-$HOME/.cache}/perflane-build
