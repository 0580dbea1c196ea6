add_executable(time-pass pass.c)
target_link_libraries(time-pass PRIVATE mete_drivers)
