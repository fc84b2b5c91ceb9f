add_subdirectory(peers)

install(CODE "set(worker_dir [[${PERFLANE_WORKER_DIR}]])")
install(SCRIPT install_commits.cmake)
