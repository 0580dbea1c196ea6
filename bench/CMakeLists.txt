add_executable(time-pass pass.c)
target_link_libraries(time-pass PRIVATE mete_drivers)
set_target_properties(time-pass PROPERTIES OPTIMIZES_ENGINE ON)
