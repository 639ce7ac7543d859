# The module holds the library within it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
Python_add_library(mmbits_python MODULE ${sources})
target_compile_options(mmbits_python PRIVATE -fno-plt)
target_link_libraries(mmbits_python PRIVATE mmbits_static Threads::Threads)
target_link_options(mmbits_python PRIVATE LINKER:--exclude-libs,ALL)

# One module serves every Python from 3.11 on, but for the free-threaded ones. Those have no limited
# API, so each needs its own.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
    "from sysconfig import get_config_var as get; get('Py_GIL_DISABLED') and print(get('EXT_SUFFIX'))"
  OUTPUT_VARIABLE suffix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(NOT suffix)
  set(suffix .abi3.so)
  target_compile_definitions(mmbits_python PRIVATE Py_LIMITED_API=0x030B0000)
endif()

# With links to the Python files beside it, the package can be imported from the build folder.
set(package ${PROJECT_BINARY_DIR}/python/mmbits)
set_target_properties(mmbits_python PROPERTIES
  OUTPUT_NAME _native SUFFIX ${suffix} C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS mmbits/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

install(TARGETS mmbits_python LIBRARY DESTINATION mmbits COMPONENT python EXCLUDE_FROM_ALL)
