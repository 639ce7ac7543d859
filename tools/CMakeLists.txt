pkg_check_modules(MMBITS_COMMAND_DEPENDENCIES REQUIRED IMPORTED_TARGET jansson zlib libzstd liblzma)
pkg_check_modules(MMBITS_TEXT_DEPENDENCIES REQUIRED IMPORTED_TARGET libidn2 yajl)

# Pure functions over buffers and strings, which tests can link without the command around them.
add_library(mmbits_text STATIC
  src/input/advice.c
  src/input/csv/cells.c
  src/input/csv/header.c
  src/input/csv/records.c
  src/input/hosts.c
  src/input/json/parser.c
  src/input/json/paths.c
  src/input/json/split.c
  src/input/lines/addresses.c
  src/input/lines/candidates.c
  src/input/lines/escapes.c
  src/input/lines/fields.c
  src/input/lines/host_lists.c
  src/input/lines/newlines.c
  src/input/lines/sample.c
  src/input/lines/split.c
  src/input/sniff.c
  src/input/syntax.c
  src/options/numbers.c
  src/output/format.c
  src/output/terminal.c)
target_include_directories(mmbits_text PUBLIC src)
target_link_libraries(mmbits_text PUBLIC mmbits PRIVATE PkgConfig::MMBITS_TEXT_DEPENDENCIES)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.c)
get_target_property(text_sources mmbits_text SOURCES)
list(REMOVE_ITEM sources ${text_sources})
add_executable(mmbits_command ${sources})
target_link_libraries(mmbits_command PRIVATE mmbits_text mmbits PkgConfig::MMBITS_COMMAND_DEPENDENCIES
                      Threads::Threads)
set_target_properties(mmbits_command PROPERTIES OUTPUT_NAME mmbits)

if(MMBITS_INSTALL)
  # An installed command finds its library under any prefix.
  file(RELATIVE_PATH library_path ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(mmbits_command PROPERTIES INSTALL_RPATH "$ORIGIN/${library_path}")

  # Under /usr, Debian's zsh looks only in vendor-completions; under /usr/local, in site-functions.
  foreach(folder site-functions vendor-completions)
    install(FILES completion/mmbits.zsh RENAME _mmbits COMPONENT mmbits_command
            DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
  endforeach()
  install(TARGETS mmbits_command COMPONENT mmbits_command)
  install(FILES mmbits.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT mmbits_command)
  install(FILES completion/mmbits.bash RENAME mmbits COMPONENT mmbits_command
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
