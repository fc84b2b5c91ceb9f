# Notes in an install which commit each worker was built from, for tools/peers/figures.py. That is
# a worker's stamp without its last line, which is the path of the builder's checkout.

set(commits "${CMAKE_INSTALL_PREFIX}/share/perflane/commits")
file(REMOVE_RECURSE "$ENV{DESTDIR}${commits}")
file(GLOB stamps "${worker_dir}/.perflane-*.commit")
foreach(stamp IN LISTS stamps)
  string(REGEX REPLACE "^.*/\\.(.*)\\.commit$" "\\1" worker "${stamp}")
  file(STRINGS "${stamp}" lines LIMIT_COUNT 2)
  list(JOIN lines "\n" text)
  file(WRITE "$ENV{DESTDIR}${commits}/${worker}" "${text}\n")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${commits}/${worker}")
endforeach()
