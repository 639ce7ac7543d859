# A user's project. It fetches mmbits from REPOSITORY if that is set, and otherwise finds it.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(mmbits GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(mmbits)
else()
  find_package(mmbits 0.1 REQUIRED)
endif()

add_executable(with_shared main.c)
target_link_libraries(with_shared PRIVATE mmbits::mmbits)
add_executable(with_static main.c)
target_link_libraries(with_static PRIVATE mmbits::static)
install(TARGETS with_static DESTINATION bin)
