add_executable(trainlint lint_command.cpp main.cpp options.cpp rule_commands.cpp terminal.cpp)
target_link_libraries(trainlint PRIVATE trainlint_pipeline)
add_dependencies(trainlint trainlint-worker)
