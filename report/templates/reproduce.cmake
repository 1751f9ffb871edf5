cmake_minimum_required(VERSION 3.10)
project(reproduce C)
find_package(OpenCL REQUIRED)

add_executable(reproduce reproduce.c)
set_target_properties(reproduce PROPERTIES C_STANDARD 99)
target_compile_definitions(reproduce PRIVATE "FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
target_link_libraries(reproduce PRIVATE OpenCL::OpenCL)
