include(GNUInstallDirs)

# A package keeps the libraries that distributions name differently in this private folder.
set_target_properties(throttlewatch PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib/throttlewatch" INSTALL_RPATH_USE_LINK_PATH ON)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME agent)
install(TARGETS throttlewatch)
install(DIRECTORY alert-rules dashboards DESTINATION ${CMAKE_INSTALL_DATADIR}/throttlewatch)
# `exec` finds the hooks in this folder, and before the program is installed, beside it.
install(DIRECTORY client/python client/node DESTINATION ${CMAKE_INSTALL_DATADIR}/throttlewatch/hooks
        FILES_MATCHING PATTERN "*.py" PATTERN "*.cjs" REGEX "/(__pycache__|\\.[a-z]+_cache)$" EXCLUDE)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client ${PROJECT_BINARY_DIR}/hooks SYMBOLIC)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES packaging/throttlewatch.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/throttlewatch)
install(FILES packaging/throttlewatch.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME throttlewatch
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
